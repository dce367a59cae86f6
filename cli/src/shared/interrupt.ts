import { constants } from "node:os";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** What a shell reports for a program that a signal ended. */
export function exitCodeOf(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

/**
 * Runs `work` with a signal that Ctrl-C and its like abort, so that it can clean up first. If the
 * work then throws that signal's reason, the command ends quietly, with a shell's exit code.
 */
export async function interruptible(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  let received: NodeJS.Signals | undefined;
  const interrupt = (name: NodeJS.Signals) => {
    received ??= name;
    controller.abort();
  };
  for (const name of STOP_SIGNALS) process.on(name, interrupt);
  try {
    await work(controller.signal);
  } catch (error) {
    if (!received || error !== controller.signal.reason) throw error;
    process.exitCode = exitCodeOf(received);
  } finally {
    for (const name of STOP_SIGNALS) process.off(name, interrupt);
  }
}
