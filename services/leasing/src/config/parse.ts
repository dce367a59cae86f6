import { dirname, resolve } from "node:path";
import { type Field, type Problem, Problems, readConfig } from "@paddock/documents";
import { sizeProblem } from "@paddock/runtime/limits";
import type { FleetConfig, TypeConfig } from "../domain/config.ts";
import { LIMITS } from "../domain/limits.ts";
import { type Entry, type FileState, readEntry, warnOfKey } from "./entry.ts";
import { checkNeeds } from "./needs.ts";
import { defaultPolicy, mergeSettings, readSettings, type Settings, typePolicy } from "./policy.ts";
import type { Paths } from "./step.ts";

export interface ParsedConfig {
  /** Set when there are no errors. */
  readonly config?: FleetConfig;
  readonly errors: Problem[];
  readonly warnings: Problem[];
}

const KEYS = ["resources", "paddock"] as const;

/**
 * Reads a Boskos config, bare or in its ConfigMap. `file` names it in problems, and relative paths
 * in it start from that file's folder. `checkFiles` also warns of programs and token files that this
 * machine lacks.
 */
export function parseConfig(
  bytes: Uint8Array,
  file: string,
  { checkFiles = false } = {},
): ParsedConfig {
  const problems = new Problems(file);
  const root = readConfig(bytes, problems, ["resources"]);
  const paths = { folder: dirname(resolve(file)), checkFiles };
  const config = root?.expectMap() ? readFleet(root, paths) : undefined;
  const { errors, warnings } = problems;
  return problems.failed ? { errors, warnings } : { config, errors, warnings };
}

function readFleet(root: Field, paths: Paths): FleetConfig {
  const key = root.keys(KEYS, warnOfKey);
  const top = readSettings(key("paddock"), { type: "", ...paths }).settings;
  const entriesByType = readEntries(key("resources"), {
    paths,
    nameLines: new Map(),
    poolLines: new Map(),
  });
  const types = [...entriesByType].map(([name, entries]) => toType(name, entries, top));
  checkNeeds(entriesByType);
  return { defaults: defaultPolicy(top), types };
}

function readEntries(list: Field, file: FileState): Map<string, Entry[]> {
  const items = list.items();
  if (items.length === 0 && (!list.present || list.node?.kind === "list")) {
    list.error("must list at least one entry");
  }

  const entriesByType = new Map<string, Entry[]>();
  let size = 0;
  let dynamicTypes = 0;
  for (const item of items) {
    const entry = readEntry(item, file);
    if (!entry) continue;
    size += entry.size;
    if (entry.lifeCycle) dynamicTypes += 1;
    const earlier = entriesByType.get(entry.type);
    if (earlier) earlier.push(entry);
    else entriesByType.set(entry.type, [entry]);
  }
  const problem =
    sizeProblem(size, LIMITS.resources, "resources, counting each max-count") ??
    sizeProblem(dynamicTypes, LIMITS.dynamicTypes, "dynamic types");
  if (problem) list.error(problem);
  return entriesByType;
}

function toType(name: string, entries: readonly Entry[], top: Settings): TypeConfig {
  const [dynamic, ...repeats] = entries.filter((entry) => entry.lifeCycle);
  for (const { field } of repeats) {
    field.error(`is a second dynamic entry for its type, after line ${dynamic?.field.line}`);
  }
  const lifeCycle = dynamic?.lifeCycle;
  const mirror = entries.find((entry) => entry.mirror)?.mirror;
  for (const { field } of mirror ? entries.slice(1) : []) {
    field.error(
      `repeats the type of line ${entries[0]?.field.line}, but a type with a pool has one entry`,
    );
  }
  const own = mergeSettings(entries.map((entry) => entry.settings));
  const policy = typePolicy(top, own, { lifeCycle, mirror });
  if (!policy.setup) {
    dynamic?.needs[0]?.field.warn(
      "nothing will take the needs: the type has no paddock.setup step",
    );
  }
  const resources = entries.flatMap((entry) => entry.resources);
  return { name, policy, resources, ...(lifeCycle && { lifeCycle }), ...(mirror && { mirror }) };
}
