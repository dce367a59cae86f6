import {
  type Field,
  likelyWord,
  type Parsed,
  Problems,
  quote,
  readConfig,
} from "@paddock/documents";
import { TimeZone } from "../domain/calendar.ts";
import type { MaintenanceConfig } from "../domain/config.ts";
import { type Extension, readInstances } from "./instances.ts";
import { PADDOCK_KEYS, readBudgets, readDrainPolicies } from "./paddock.ts";
import { readProfiles } from "./profiles.ts";
import { Setting } from "./setting.ts";
import { type Environment, Source } from "./source.ts";
import { readTexts, readZone } from "./values.ts";

export interface ParsedConfig extends Parsed<MaintenanceConfig> {
  /** The instances that upstream would refuse to load. */
  readonly extensions: readonly Extension[];
}

const KEYS = ["intervals", "dashboard", "instances", "profiles", "paddock"];

/** Reads a maintenance-controller config, bare or in its ConfigMap. `file` names it in problems. */
export function parseConfig(
  bytes: Uint8Array,
  file: string,
  { env = process.env }: { readonly env?: Environment } = {},
): ParsedConfig {
  const problems = new Problems(file);
  // The ConfigMap's esx.yaml and kubernikus.yaml have `intervals` too.
  const root = readConfig(bytes, problems, ["profiles", "instances", "paddock"]);
  const readable = root?.expectMap() && !refuseOldFormat(root);
  const read =
    root && readable ? readRoot(new Setting(root, new Source(root, problems, env))) : undefined;
  const { errors, warnings } = problems;
  return problems.failed || !read
    ? { errors, warnings, extensions: [] }
    : { errors, warnings, ...read };
}

function readRoot(root: Setting): { config: MaintenanceConfig; extensions: Extension[] } {
  // Other top-level keys are variables or hold anchors, so only a near miss is worth a word.
  for (const [key, setting] of root.entries()) {
    const likely = KEYS.includes(key) ? undefined : likelyWord(key, KEYS);
    if (likely && !root.child(likely).present)
      setting.warn(`unknown key, which is ignored: did you mean ${quote(likely)}?`);
  }
  // `notify` has had no effect since notifiers got schedules, but most files still carry it.
  const intervals = root.child("intervals").required().keys(["requeue", "notify"], "warn");
  const paddock = root.child("paddock").keys(PADDOCK_KEYS, "refuse");
  const instances = readInstances(
    root.child("instances"),
    readZone(paddock("timeZone"), TimeZone.UTC),
  );
  const profiles = readProfiles(root.child("profiles"), instances);
  const drainOf = readDrainPolicies(paddock, [...profiles.keys()]);
  const config = {
    requeueMs: intervals("requeue").required().durationMs({ positive: true }) ?? 0,
    labelFilter: readTexts(root.child("dashboard").keys(["labelFilter"], "warn")("labelFilter")),
    profiles: new Map(
      [...profiles].map(([name, states]) => [name, { name, states, drain: drainOf(name) }]),
    ),
    budgets: readBudgets(paddock("budgets")),
  };
  return { config, extensions: instances.extensions };
}

/** Reports the format once, in place of the many errors that it would cause. */
function refuseOldFormat(root: Field): boolean {
  const childrenOf = (field: Field): Field[] => {
    if (field.node?.kind === "list") return field.items();
    return field.node?.kind === "map" ? field.entries().map(([, value]) => value) : [];
  };
  const instances = childrenOf(root.get("instances"))
    .filter(({ node }) => node?.kind === "list")
    .flatMap(childrenOf);
  const profiles = root.get("profiles");
  const old =
    instances.find(
      (item) =>
        !item.get("type").present &&
        childrenOf(item).some((body) => body.get("name").present && body.get("config").present),
    ) ??
    (profiles.node?.kind === "map" &&
    childrenOf(profiles).some((one) => one.get("operational").node)
      ? profiles
      : undefined);
  old?.error(
    "is in the format from before maintenance-controller v0.12: write each instance as " +
      "{type, name, config}, give each notifier a schedule, and make profiles a list whose states have transitions",
  );
  return old !== undefined;
}
