import { describeExit, type Program, startProgram } from "@paddock/process";
import { cleanUp, eventually } from "@paddock/testing";
import type { Container } from "./chart/container.ts";
import type { HttpClient } from "./http.ts";

/** Long enough for a machine that is busy with other work. */
export const PATIENT = { timeoutMs: 60_000, intervalMs: 100 };

export interface ServiceProcess {
  /** Its working directory, under which its volumes are. */
  readonly dir: string;
  /** Where its probes and `/metrics` are. */
  readonly adminUrl: string;
  /** It throws unless it is running. */
  pid(this: void): number;
  /** From the moment that it is first ready until it ends. */
  isServing(this: void): boolean;
  /** What all its lives have logged. */
  log(this: void): string;
  signal(this: void, name: NodeJS.Signals): void;
  /** SIGKILL. */
  kill(this: void): Promise<void>;
  /** SIGTERM. */
  stop(this: void): Promise<void>;
  /** On the same ports and data. Resolves once it is ready; does nothing more if it is running. */
  start(this: void): Promise<void>;
}

/** From `start`, until the process has been killed or stopped. */
export class ExitedError extends Error {}

/** A container's process, not yet started. It lasts as long as its fleet, whoever restarts it. */
export function serviceProcess(
  container: Container,
  request: HttpClient,
  readyWithinMs = PATIENT.timeoutMs,
): ServiceProcess {
  const { name, command, env, cwd, readinessUrl } = container;
  let running: Program | undefined;
  let serving = false;
  let log = "";
  const lastWords = () => log.slice(-4000);

  async function end(signal: NodeJS.Signals): Promise<void> {
    serving = false;
    running?.signal(signal);
    await running?.exited;
    running = undefined;
  }

  async function start(): Promise<void> {
    if (!running) {
      running = await startProgram(command, { env, cwd, stdio: ["ignore", "ignore", "pipe"] });
      running.child.stderr?.setEncoding("utf8").on("data", (text: string) => (log += text));
    }
    const { child, exited } = running;
    const hasExited = () => child.exitCode !== null || child.signalCode !== null;
    await eventually(
      async () => {
        if (hasExited()) return;
        const { status, text } = await request(readinessUrl);
        if (status !== 200) throw new Error(`${name} is not ready: ${text}\n${lastWords()}`);
      },
      { ...PATIENT, timeoutMs: readyWithinMs },
    );
    serving = !hasExited();
    if (!serving) throw new ExitedError(`${name} ${describeExit(await exited)}:\n${lastWords()}`);
  }

  const kill = () => end("SIGKILL");
  cleanUp(kill);
  return {
    dir: cwd,
    adminUrl: new URL(readinessUrl).origin,
    pid() {
      if (!running) throw new Error(`${name} is not running`);
      return running.pid;
    },
    isServing: () => serving,
    log: () => log,
    signal: (signal) => running?.signal(signal),
    kill,
    stop: () => end("SIGTERM"),
    start,
  };
}
