import { join } from "node:path";
import type { ProgramName } from "@paddock/sandbox";

export interface TestProgram {
  readonly path: string;
  /** Add it to the program's environment: it finds libraries that were unpacked beside it. */
  readonly env: Readonly<Record<string, string>>;
}

/** An outside program whose executable has its name. Rejects with the command that installs it. */
export async function testProgram(name: ProgramName): Promise<TestProgram> {
  const { environmentFor, obtainProgram } = await import("@paddock/sandbox");
  const installation = await obtainProgram(name);
  const { LD_LIBRARY_PATH } = environmentFor(installation);
  return { path: join(installation.binDir, name), env: LD_LIBRARY_PATH ? { LD_LIBRARY_PATH } : {} };
}
