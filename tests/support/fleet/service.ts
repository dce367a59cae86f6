import { type Program, startProgram } from "@paddock/process";
import { cleanUp, eventually } from "@paddock/testing";
import type { Container } from "./chart/container.ts";
import type { HttpClient } from "./http.ts";

/** Long enough for a machine that is busy with other work. */
export const PATIENT = { timeoutMs: 60_000, intervalMs: 100 };

export interface ServiceProcess {
  /** What all its lives have logged. */
  log(this: void): string;
  /** SIGKILL. */
  kill(this: void): Promise<void>;
  /** SIGTERM. */
  stop(this: void): Promise<void>;
  /** On the same ports and data. Resolves once it is ready; does nothing more if it is running. */
  start(this: void): Promise<void>;
}

/** A container's process, not yet started. It lasts as long as its fleet, whoever restarts it. */
export function serviceProcess(container: Container, request: HttpClient): ServiceProcess {
  const { name, command, env, cwd, readinessUrl } = container;
  let running: Program | undefined;
  let log = "";

  async function end(signal: NodeJS.Signals): Promise<void> {
    running?.signal(signal);
    await running?.exited;
    running = undefined;
  }

  async function start(): Promise<void> {
    if (!running) {
      running = await startProgram(command, { env, cwd, stdio: ["ignore", "ignore", "pipe"] });
      running.child.stderr?.setEncoding("utf8").on("data", (text: string) => (log += text));
    }
    const { child } = running;
    await eventually(async () => {
      if (child.exitCode !== null) return;
      const { status, text } = await request(readinessUrl);
      if (status !== 200) throw new Error(`${name} is not ready: ${text}\n${log}`);
    }, PATIENT);
    if (child.exitCode !== null) throw new Error(`${name} exited:\n${log}`);
  }

  const kill = () => end("SIGKILL");
  cleanUp(kill);
  return { log: () => log, kill, stop: () => end("SIGTERM"), start };
}
