import { spawn, type ChildProcess, type StdioOptions } from "node:child_process";
import { once } from "node:events";
import { codeOf } from "@paddock/runtime/errors";
import { ProgramStartError } from "./start-error.ts";
import { startWatchdog, type Watchdog } from "./watchdog.ts";

export interface ProgramOptions {
  /** The whole environment; by default, ours. */
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
  /** By default `"ignore"`, since a pipe that nobody reads blocks the program. */
  readonly stdio?: StdioOptions;
  readonly uid?: number;
  readonly gid?: number;
  /**
   * By default the program leads a new process group, which is signalled as a whole. With false
   * it stays in ours, where it can use the terminal, and it alone is signalled.
   */
  readonly ownGroup?: boolean;
}

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

export interface Program {
  readonly pid: number;
  readonly child: ChildProcess;
  /** Never rejects. Its pipes may still hold output: the child's `close` event follows the last. */
  readonly exited: Promise<Exit>;
  /** Does nothing once the program has exited. */
  signal(name: NodeJS.Signals): void;
  /** SIGTERM, then SIGKILL after the grace period. Resolves once the program has exited. */
  stop(graceMs: number): Promise<void>;
}

/**
 * Runs a program, with no shell. What is left of its group is killed when it exits, and it is
 * killed when this process dies. Rejects with a {@link ProgramStartError}.
 */
export async function startProgram(
  command: readonly string[],
  options: ProgramOptions = {},
): Promise<Program> {
  const [file = "", ...args] = command;
  const { env, cwd, stdio = "ignore", uid, gid, ownGroup = true } = options;
  let watchdog: Watchdog | undefined;
  try {
    watchdog = startWatchdog();
    const child = spawn(file, args, { env, cwd, stdio, uid, gid, detached: ownGroup });
    if (child.pid !== undefined) return supervise(child, child.pid, ownGroup, watchdog);
    const failure: unknown[] = await once(child, "error");
    throw failure[0];
  } catch (error) {
    watchdog?.dismiss();
    throw new ProgramStartError({ file, cwd, path: (env ?? process.env)["PATH"] }, error);
  }
}

/** Such as "exited with code 3" or "was killed by SIGKILL". */
export function describeExit({ code, signal }: Exit): string {
  return signal === null ? `exited with code ${code}` : `was killed by ${signal}`;
}

function supervise(
  child: ChildProcess,
  pid: number,
  ownGroup: boolean,
  watchdog: Watchdog,
): Program {
  const target = ownGroup ? -pid : pid;
  watchdog.watch(target);

  let running = true;
  const exited = new Promise<Exit>((resolve) => {
    child.once("exit", (code, signal) => {
      running = false;
      if (ownGroup) send(target, "SIGKILL");
      watchdog.dismiss();
      resolve({ code, signal });
    });
  });
  // After the exit its id may come to belong to another process.
  const signal = (name: NodeJS.Signals): void => {
    if (running) send(target, name);
  };
  const stop = async (graceMs: number): Promise<void> => {
    signal("SIGTERM");
    const timer = setTimeout(() => signal("SIGKILL"), graceMs);
    await exited;
    clearTimeout(timer);
  };
  return { pid, child, exited, signal, stop };
}

function send(target: number, name: NodeJS.Signals): void {
  try {
    process.kill(target, name);
  } catch (error) {
    // Nobody is left, or only processes that we may not signal: on macOS, zombies too.
    if (codeOf(error) !== "ESRCH" && codeOf(error) !== "EPERM") throw error;
  }
}
