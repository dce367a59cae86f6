import { readInput } from "@paddock/documents";
import { parseConfig } from "@paddock/leasing/config";
import type { OutputOptions } from "../shared/options.ts";
import { fields } from "../shared/output.ts";
import { summarize, type Summary } from "./leasing-summary.ts";
import { reportCheck } from "./report.ts";

const MOST_TYPES_NAMED = 4;

export async function checkLeasing(path: string, { output }: OutputOptions): Promise<void> {
  const { file, bytes } = await readInput(path);
  const parsed = parseConfig(bytes, file, { checkFiles: true });
  reportCheck(output, file, parsed, parsed.config && summarize(parsed.config), describe);
}

function describe(summary: Summary): string {
  const { helpers, dynamicTypes, maxDynamicResources, needJanitor } = summary;
  const forDynamic = (types: readonly string[]) => (dynamicTypes > 0 ? onFor(types) : undefined);
  const poolTypes = Object.keys(summary.pools);
  return fields({
    Types: summary.types,
    "Static resources": summary.staticResources,
    "Dynamic types":
      dynamicTypes && `${dynamicTypes} (max-counts add up to ${maxDynamicResources})`,
    "Pool types":
      poolTypes.length === 0 ? undefined : `${named(poolTypes)} (served only beside capacity)`,
    "Reaping HTTP holders": onFor(helpers.reap),
    Cleaning: onFor(helpers.clean),
    "Set-up": dynamicTypes + poolTypes.length > 0 ? onFor(helpers.setup) : undefined,
    "Tear-down": forDynamic(helpers.teardown),
    Retiring: forDynamic(helpers.retire),
    "Outside janitor":
      needJanitor.length === 0
        ? undefined
        : `needed for ${named(needJanitor)}, whose resources start dirty and have no clean step`,
  });
}

function onFor(types: readonly string[]): string {
  return types.length === 0 ? "off" : `on for ${named(types)}`;
}

function named(types: readonly string[]): string {
  return types.length > MOST_TYPES_NAMED ? `${types.length} types` : types.join(", ");
}
