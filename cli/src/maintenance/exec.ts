// Runs the user's command for one node.
import { once } from "node:events";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { describeExit, startProgram } from "@paddock/process";
import { formatDuration } from "@paddock/runtime/duration";
import { systemClock } from "@paddock/runtime/time";

const KILL_AFTER_MS = 10_000;
/** A process that left the command's group can keep its pipes open for ever. */
const LAST_OUTPUT_MS = 1000;
const LONGEST_LINE = 16_384;
/** A program's name or path, and nothing else. */
const BARE_PROGRAM = /^[\w./~+-]+$/;

export interface Job {
  readonly command: string;
  readonly node: string;
  readonly env: NodeJS.ProcessEnv;
  readonly timeoutMs?: number | undefined;
  readonly onLine: (line: string, from: "stdout" | "stderr") => void;
}

/** Rejects unless the command succeeds. The error leaves out its text and output, as it is stored. */
export async function runFor(job: Job, signal: AbortSignal): Promise<void> {
  const { command, node, timeoutMs, onLine } = job;
  // The node is an argument and a variable: the shell never reads it as code.
  const script = BARE_PROGRAM.test(command) ? `${command} "$1"` : command;
  const program = await startProgram(["/bin/sh", "-c", script, "paddock-exec", node], {
    env: { ...job.env, PADDOCK_NODE: node },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const { child } = program;
  const closed = once(child, "close");
  for (const from of ["stdout", "stderr"] as const) {
    readLines(child[from], (line) => onLine(line, from));
  }

  const stop = () => void program.stop(KILL_AFTER_MS);
  let overdue: Error | undefined;
  const cancelTimeout =
    timeoutMs === undefined
      ? undefined
      : systemClock.after(timeoutMs, () => {
          overdue = new Error(`the command took longer than ${formatDuration(timeoutMs)}`);
          stop();
        });
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  const exit = await program.exited;
  const interrupted = signal.aborted;
  cancelTimeout?.();
  signal.removeEventListener("abort", stop);
  await Promise.race([closed, sleep(LAST_OUTPUT_MS, undefined, { ref: false })]);
  child.stdout?.destroy();
  child.stderr?.destroy();

  // A command that was told to stop has not done its work, even if it exits with 0.
  if (interrupted) throw new Error("the command was interrupted");
  if (overdue) throw overdue;
  if (exit.code !== 0) throw new Error(`the command ${describeExit(exit)}`);
}

/** A progress bar ends its lines with a carriage return alone, and some output has no lines. */
function readLines(stream: Readable | null, onLine: (line: string) => void): void {
  let rest = "";
  const flush = () => {
    if (rest !== "") onLine(rest);
    rest = "";
  };
  stream
    ?.setEncoding("utf8")
    .on("data", (text: string) => {
      const lines = (rest + text).split(/[\r\n]+/);
      rest = lines.pop() ?? "";
      for (const line of lines) if (line !== "") onLine(line);
      if (rest.length > LONGEST_LINE) flush();
    })
    .on("close", flush);
}
