import { codeOf, OperatorError, UsageError } from "@paddock/runtime/errors";
import { CommanderError } from "commander";
import { createProgram } from "./program.ts";

/** Prints what went wrong, and gives the exit code. Only a bug of ours gets a stack. */
function report(error: unknown): number {
  // Commander has printed already. It also throws to end --help and --version.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const expected = error instanceof OperatorError || (error instanceof Error && "syscall" in error);
  console.error("paddock:", expected ? error.message : error);
  return error instanceof UsageError ? 2 : 1;
}

process.stdout.on("error", (error) => {
  // A reader such as `head` has had enough.
  if (codeOf(error) === "EPIPE") process.exit();
  process.exit(report(error));
});
// There is nowhere left to say so, and a held lease must still be released.
process.stderr.on("error", () => {});

try {
  await createProgram().parseAsync();
} catch (error) {
  process.exitCode = report(error);
}
