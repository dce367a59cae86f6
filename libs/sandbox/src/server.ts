import { basename } from "node:path";
import { describeExit, startProgram, type ProgramOptions } from "@paddock/process";
import { OperatorError } from "@paddock/runtime/errors";
import { lastWords, tailOf } from "./output.ts";

export const LOOPBACK = "127.0.0.1";

const START_TIMEOUT_MS = 60_000;
const GRACE_MS = 5000;

/** A program that listens on loopback. It never outlives this process. */
export interface Server {
  readonly url: string;
  readonly pid: number;
  /** Resolves, whenever and however the server ends, to a line that says how. */
  readonly ended: Promise<string>;
  stop(): Promise<void>;
}

interface ServerOptions extends ProgramOptions {
  readonly url: string;
  /** What it logs once it serves. A probe of the port could be answered by another program. */
  readonly readyLine: string;
  /** For a server that takes SIGTERM to mean waiting for its clients. */
  readonly stopSignal?: NodeJS.Signals;
}

export async function startServer(
  command: readonly string[],
  { url, readyLine, stopSignal, ...options }: ServerOptions,
): Promise<Server> {
  const name = basename(command[0] ?? "");
  const program = await startProgram(command, { ...options, stdio: ["ignore", "ignore", "pipe"] });
  const log = tailOf(program.child.stderr);
  const ended = new Promise<string>((resolve) => {
    program.child.once("close", (code, signal) => {
      resolve(`${name} ${describeExit({ code, signal })}: ${lastWords(log())}`);
    });
  });
  const stop = async (): Promise<void> => {
    if (stopSignal) program.signal(stopSignal);
    await program.stop(GRACE_MS);
  };

  let timer: NodeJS.Timeout | undefined;
  const failure = await new Promise<string | undefined>((resolve) => {
    const look = (): void => {
      if (!log().includes(readyLine)) return;
      program.child.stderr?.off("data", look);
      resolve(undefined);
    };
    program.child.stderr?.on("data", look);
    void ended.then(resolve);
    timer = setTimeout(
      () => resolve(`${name} did not start: ${lastWords(log())}`),
      START_TIMEOUT_MS,
    );
  });
  clearTimeout(timer);
  if (failure === undefined) return { url, pid: program.pid, ended, stop };

  await stop();
  const taken = /address already in use/i.test(log());
  throw new OperatorError(taken ? portTaken(name, Number(new URL(url).port)) : failure);
}

export function portTaken(listener: string, port: number): string {
  return `port ${port} (${listener}) is in use: stop what is listening there, or choose another --port-base`;
}
