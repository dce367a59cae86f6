import { basename } from "node:path";
import type { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { describeExit, startProgram, type ProgramOptions } from "@paddock/process";
import { OperatorError } from "@paddock/runtime/errors";
import { lastWords, tailOf } from "./output.ts";

export const LOOPBACK = "127.0.0.1";

const START_TIMEOUT_MS = 60_000;
const LONGEST_PAUSE_MS = 100;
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
  /** Where it listens or, if it does not, what it works for. */
  readonly url: string;
  /**
   * What it logs once it serves, or a probe that only this server can pass: a bare connection to
   * the port could be answered by another program.
   */
  readonly ready: string | (() => Promise<boolean>);
  /** For a server that takes SIGTERM to mean waiting for its clients. */
  readonly stopSignal?: NodeJS.Signals;
  /** Ends the wait for it to start. */
  readonly signal?: AbortSignal | undefined;
}

export async function startServer(
  command: readonly string[],
  { url, ready, stopSignal, signal, ...options }: ServerOptions,
): Promise<Server> {
  signal?.throwIfAborted();
  const name = basename(command[0] ?? "");
  const program = await startProgram(command, { ...options, stdio: ["ignore", "ignore", "pipe"] });
  const log = tailOf(program.child.stderr);
  let failure: string | undefined;
  const ended = new Promise<string>((resolve) => {
    program.child.once("close", (code, killedBy) => {
      failure = `${name} ${describeExit({ code, signal: killedBy })}: ${lastWords(log())}`;
      resolve(failure);
    });
  });
  const stop = async (): Promise<void> => {
    if (stopSignal) program.signal(stopSignal);
    await program.stop(GRACE_MS);
  };

  const isReady = typeof ready === "string" ? logs(program.child.stderr, log, ready) : ready;
  const deadlineMs = performance.now() + START_TIMEOUT_MS;
  for (let pauseMs = 5; failure === undefined; pauseMs = Math.min(pauseMs + 5, LONGEST_PAUSE_MS)) {
    if (await isReady()) return { url, pid: program.pid, ended, stop };
    if (signal?.aborted || performance.now() > deadlineMs) break;
    await delay(pauseMs);
  }

  const problem = failure ?? `${name} did not start: ${lastWords(log())}`;
  await stop();
  signal?.throwIfAborted();
  const taken = /(?::(\d+): bind: )?address already in use/i.exec(log());
  if (taken) throw new PortTakenError(name, Number(taken[1] ?? new URL(url).port));
  throw new OperatorError(problem);
}

/** Looks as each piece arrives, since a talkative server soon pushes the line out of the tail. */
function logs(stream: Readable | null, tail: () => string, line: string): () => boolean {
  let seen = false;
  stream?.on("data", (chunk: string) => {
    seen ||= chunk.includes(line) || tail().includes(line);
  });
  return () => seen;
}

export class PortTakenError extends OperatorError {
  constructor(listener: string, port: number) {
    const remedy = "stop what is listening there, or choose another --port-base";
    super(`port ${port} (${listener}) is in use: ${remedy}`);
  }
}
