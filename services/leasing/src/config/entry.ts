import type { Field } from "@paddock/documents";
import type { Labels, LifeCycle, Mirror, StaticResource } from "../domain/config.ts";
import { LIMITS } from "../domain/limits.ts";
import { STATE } from "../domain/states.ts";
import { countsOf, type Need, readNeeds } from "./needs.ts";
import { POLICY_KEYS, readSettings, type Settings } from "./policy.ts";
import type { Paths } from "./step.ts";
import {
  readContent,
  readCount,
  readLifespanMs,
  readResourceName,
  readState,
  readWord,
  required,
} from "./values.ts";

/** One item of `resources`. */
export interface Entry {
  readonly field: Field;
  readonly type: string;
  /** The resources that it stands for at most, counting names that were refused. */
  readonly size: number;
  readonly resources: readonly StaticResource[];
  readonly lifeCycle?: LifeCycle;
  readonly mirror?: Mirror;
  readonly needs: readonly Need[];
  readonly settings: Settings;
}

export interface FileState {
  readonly paths: Paths;
  /** The line of each name read so far. */
  readonly nameLines: Map<string, number>;
  /** The same for pools. */
  readonly poolLines: Map<string, number>;
}

const KEYS = [
  "type",
  "state",
  "names",
  "min-count",
  "max-count",
  "lifespan",
  "needs",
  "config",
  "paddock",
] as const;
type Keys = (key: (typeof KEYS)[number]) => Field;

/** Boskos ignores a key that it does not know, so a file with one must still load. */
export function warnOfKey(field: Field, message: string, key: string): void {
  const misplaced = POLICY_KEYS.some((known) => known === key.toLowerCase());
  field.warn(misplaced ? 'is ignored here: it belongs under "paddock"' : message);
}

export function readEntry(field: Field, file: FileState): Entry | undefined {
  if (!field.expectMap()) return undefined;
  const key = field.keys(KEYS, warnOfKey);
  const type = readWord(required(key("type")));
  const state = readState(key("state")) ?? STATE.free;
  const scope = { type: type ?? field.path, ...file.paths };
  const { settings, labels, pool } = readSettings(key("paddock"), scope);

  if (pool) {
    const mirror = { pool: pool.value, initialState: state, labels };
    checkMirror(key, pool.field, mirror, file);
    return type === undefined
      ? undefined
      : { field, type, settings, mirror, size: 0, resources: [], needs: [] };
  }
  const names = key("names");
  const isStatic = names.node?.kind === "list" ? names.node.items.length > 0 : names.present;
  const content = isStatic ? readStatic(key, state, labels, file) : readDynamic(key, state, labels);
  return type === undefined ? undefined : { field, type, settings, ...content };
}

function checkMirror(key: Keys, field: Field, { pool }: Mirror, { poolLines }: FileState): void {
  for (const name of ["names", "min-count", "max-count", "lifespan", "needs", "config"] as const) {
    if (key(name).present)
      key(name).error("must be unset, since the pool's nodes are the resources");
  }
  const firstLine = poolLines.get(pool);
  if (firstLine === undefined) poolLines.set(pool, field.line);
  else field.error(`"${pool}" is already leased by the entry on line ${firstLine}`);
}

type Content = Pick<Entry, "size" | "resources" | "lifeCycle" | "needs">;

function readStatic(key: Keys, state: string, labels: Labels, { nameLines }: FileState): Content {
  for (const count of [key("min-count"), key("max-count")]) {
    if (readCount(count)) count.error("must be unset when names is set");
  }
  for (const unused of [key("lifespan"), key("needs"), key("config")]) {
    if (unused.present) unused.warn("is ignored, since an entry with names is not dynamic");
  }

  const items = key("names").items();
  const resources: StaticResource[] = [];
  for (const item of items) {
    const name = readResourceName(item);
    if (name === undefined) continue;
    const firstLine = nameLines.get(name);
    if (firstLine === undefined) nameLines.set(name, item.line);
    else item.error(`"${name}" is already listed on line ${firstLine}`);
    resources.push({ name, state, labels });
  }
  return { size: items.length, resources, needs: [] };
}

function readDynamic(key: Keys, initialState: string, labels: Labels): Content {
  const minCount = readCount(key("min-count")) ?? 0;
  const maxCount = key("max-count").present ? readCount(key("max-count")) : 0;
  if (maxCount === 0) {
    key("max-count").error("must be at least 1, since an entry with no names is dynamic");
  } else if (maxCount !== undefined && minCount > maxCount) {
    key("min-count").error(`must be at most max-count, which is ${maxCount}`);
  }

  const lifespanMs = readLifespanMs(key("lifespan"));
  const needs = readNeeds(key("needs"));
  const config = key("config").keys(["type", "content"], warnOfKey);
  const lifeCycle: LifeCycle = {
    initialState,
    minCount,
    maxCount: maxCount ?? 0,
    ...(lifespanMs !== undefined && { lifespanMs }),
    needs: countsOf(needs),
    configType: readWord(config("type")) ?? "",
    configContent: readContent(config("content"), LIMITS.userDataBytes),
    labels,
  };
  return { size: lifeCycle.maxCount, resources: [], lifeCycle, needs };
}
