import { formatProblem, type Parsed, type Problem } from "@paddock/documents";
import { UsageError } from "@paddock/runtime/errors";
import type { OutputFormat } from "../shared/options.ts";
import { note, print, printable } from "../shared/output.ts";

/** Prints a config's problems and its summary, and fails if there is no summary. */
export function reportCheck<Summary extends object>(
  output: OutputFormat,
  file: string,
  { errors, warnings }: Parsed<unknown>,
  summary: Summary | undefined,
  asText: (summary: Summary) => string,
): void {
  if (output === "table") {
    const all = [...errors, ...warnings.map(asWarning)].sort((a, b) => a.line - b.line);
    for (const problem of all) note(formatProblem(problem));
  }
  if (summary || output !== "table") {
    const report = { file, valid: summary !== undefined, errors, warnings, ...summary };
    print(output, report, () =>
      summary ? `${printable(file)} is valid.\n${asText(summary)}` : "",
    );
  }
  if (!summary) {
    const count = errors.length === 1 ? "an error" : "errors";
    throw new UsageError(`${printable(file)} has ${count}, and would not be loaded`);
  }
}

function asWarning(problem: Problem): Problem {
  return { ...problem, message: `warning: ${problem.message}` };
}
