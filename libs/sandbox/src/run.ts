import { once } from "node:events";
import { basename } from "node:path";
import { describeExit, startProgram, type ProgramOptions } from "@paddock/process";
import { OperatorError } from "@paddock/runtime/errors";
import { lastWords, tailOf } from "./output.ts";

const TIMEOUT_MS = 600_000;
const GRACE_MS = 2000;

/** Runs a command and resolves to the end of its standard output. Rejects unless it succeeds. */
export async function runToEnd(
  command: readonly string[],
  { signal, ...options }: ProgramOptions & { readonly signal?: AbortSignal },
): Promise<string> {
  signal?.throwIfAborted();
  const program = await startProgram(command, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const [stdout, stderr] = [tailOf(program.child.stdout), tailOf(program.child.stderr)];
  const stop = (): void => void program.stop(GRACE_MS);
  const timer = setTimeout(stop, TIMEOUT_MS);
  signal?.addEventListener("abort", stop);
  await once(program.child, "close");
  signal?.removeEventListener("abort", stop);
  clearTimeout(timer);

  signal?.throwIfAborted();
  const exit = await program.exited;
  if (exit.code === 0) return stdout();
  const name = basename(command[0] ?? "");
  throw new OperatorError(`${name} ${describeExit(exit)}: ${lastWords(stderr() || stdout())}`);
}
