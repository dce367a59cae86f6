import { formatProblem, type Problem, readInput } from "@paddock/documents";
import { parseConfig } from "@paddock/leasing/config";
import { UsageError } from "@paddock/runtime/errors";
import type { OutputOptions } from "../shared/options.ts";
import { fields, note, print, printable } from "../shared/output.ts";
import { summarize, type Summary } from "./summary.ts";

const MOST_TYPES_NAMED = 4;

export async function checkLeasing(path: string, { output }: OutputOptions): Promise<void> {
  const { file, bytes } = await readInput(path);
  const { config, errors, warnings } = parseConfig(bytes, file, { checkFiles: true });
  const summary = config && summarize(config);

  if (output === "table") {
    const all = [...errors, ...warnings.map(asWarning)].sort((a, b) => a.line - b.line);
    for (const problem of all) note(formatProblem(problem));
  }
  if (summary || output !== "table") {
    const report = { file, valid: summary !== undefined, errors, warnings, ...summary };
    print(output, report, () => (summary ? describe(file, summary) : ""));
  }
  if (!summary) {
    const count = errors.length === 1 ? "an error" : "errors";
    throw new UsageError(`${printable(file)} has ${count}, and would not be loaded`);
  }
}

function asWarning(problem: Problem): Problem {
  return { ...problem, message: `warning: ${problem.message}` };
}

function describe(file: string, summary: Summary): string {
  const { helpers, dynamicTypes, maxDynamicResources, needJanitor } = summary;
  const forDynamic = (types: readonly string[]) => (dynamicTypes > 0 ? onFor(types) : undefined);
  const lines = fields({
    Types: summary.types,
    "Static resources": summary.staticResources,
    "Dynamic types":
      dynamicTypes && `${dynamicTypes} (max-counts add up to ${maxDynamicResources})`,
    "Reaping HTTP holders": onFor(helpers.reap),
    Cleaning: onFor(helpers.clean),
    "Set-up": forDynamic(helpers.setup),
    "Tear-down": forDynamic(helpers.teardown),
    Retiring: forDynamic(helpers.retire),
    "Outside janitor":
      needJanitor.length === 0
        ? undefined
        : `needed for ${named(needJanitor)}, whose resources start dirty and have no clean step`,
  });
  return `${printable(file)} is valid.\n${lines}`;
}

function onFor(types: readonly string[]): string {
  return types.length === 0 ? "off" : `on for ${named(types)}`;
}

function named(types: readonly string[]): string {
  return types.length > MOST_TYPES_NAMED ? `${types.length} types` : types.join(", ");
}
