import { type Program, startProgram } from "@paddock/process";
import { cleanUp, eventually } from "@paddock/testing";
import { inject } from "vitest";

/** Long enough for a machine that is busy with other work. */
export const PATIENT = { timeoutMs: 60_000, intervalMs: 100 };

export interface ServiceProcess {
  /** gRPC. Boskos HTTP is on the next port, and `/metrics` on the one after. */
  readonly port: number;
  /** What all its lives have logged. */
  log(this: void): string;
  /** SIGKILL. */
  kill(this: void): Promise<void>;
  /** On the same ports and data. Resolves once it is ready; does nothing more if it is running. */
  start(this: void): Promise<void>;
}

/** A `paddock serve`, not yet started. It lasts as long as its fleet, whichever test restarts it. */
export function serviceProcess(
  port: number,
  args: readonly string[],
  env: NodeJS.ProcessEnv,
): ServiceProcess {
  const bundle = inject("paddockBundle");
  if (!bundle || "failure" in bundle) throw new Error(bundle?.failure ?? "no paddock was built");
  const command = [process.execPath, bundle.value, "serve", ...args, `--port-base=${port}`];
  let running: Program | undefined;
  let log = "";

  async function kill(): Promise<void> {
    running?.signal("SIGKILL");
    await running?.exited;
    running = undefined;
  }

  async function start(): Promise<void> {
    if (!running) {
      running = await startProgram(command, {
        env: { PATH: process.env.PATH, ...env },
        stdio: ["ignore", "ignore", "pipe"],
      });
      running.child.stderr?.setEncoding("utf8").on("data", (text: string) => (log += text));
    }
    const { child } = running;
    await eventually(async () => {
      if (child.exitCode !== null) return;
      const reply = await fetch(`http://127.0.0.1:${port + 2}/readyz`);
      const problems = await reply.text();
      if (!reply.ok) throw new Error(`${args[0]} is not ready: ${problems}\n${log}`);
    }, PATIENT);
    if (child.exitCode !== null) throw new Error(`${args[0]} exited:\n${log}`);
  }

  cleanUp(kill);
  return { port, log: () => log, kill, start };
}
