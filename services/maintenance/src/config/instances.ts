import type { TimeZone } from "../domain/calendar.ts";
import type { Check } from "../domain/checks/types.ts";
import type { Notifier } from "../domain/config.ts";
import type { Trigger } from "../domain/triggers/types.ts";
import { CHECKS } from "./checks.ts";
import { NOTIFIERS, readSchedule } from "./notifiers.ts";
import type { PluginReaders } from "./reader.ts";
import type { Setting } from "./setting.ts";
import { TRIGGERS } from "./triggers.ts";
import { readChoice } from "./values.ts";

/** By name. One that has errors is undefined, so that its uses are not reported too. */
export type Named<Plugin> = ReadonlyMap<string, Plugin | undefined>;

export interface Instances {
  readonly checks: Named<Check>;
  readonly triggers: Named<Trigger>;
  readonly notifiers: Named<Notifier>;
}

/** An instance of a type that only Paddock has. */
export interface Extension {
  readonly name: string;
  readonly type: string;
  readonly line: number;
}

const OWN_TYPES = new Set(["cel", "patch", "webhook"]);
const KEYS = ["type", "name", "config"] as const;

export function readInstances(
  section: Setting,
  zone: TimeZone,
): Instances & { readonly extensions: Extension[] } {
  const list = section.keys(["check", "trigger", "notify"], "warn");
  const extensions: Extension[] = [];

  function readAll<Part, Plugin>(
    kind: "check" | "trigger" | "notify",
    readers: PluginReaders<Part>,
    complete: (
      part: Part | undefined,
      label: { name: string; type: string },
      item: Setting,
    ) => Plugin | undefined,
  ): Named<Plugin> {
    const plugins = new Map<string, Plugin | undefined>();
    for (const item of list(kind).items()) {
      const key = item.keys(kind === "notify" ? [...KEYS, "schedule"] : KEYS, "warn");
      const name = key("name").text();
      if (name === "") key("name").warn("is missing, so no chain can use this instance");
      else if (plugins.has(name)) key("name").warn("repeats an earlier name: this one wins");
      const type =
        readChoice(key("type").required(), `a type of ${kind} plugin`, Object.keys(readers)) ?? "";
      if (OWN_TYPES.has(type)) extensions.push({ name, type, line: item.field.line });
      const plugin = complete(readers[type]?.(key("config"), { name, zone }), { name, type }, item);
      if (name !== "") plugins.set(name, plugin);
    }
    return plugins;
  }

  return {
    checks: readAll("check", CHECKS, (rule, label) => rule && { ...label, ...rule }),
    triggers: readAll("trigger", TRIGGERS, (action, label) => action && { action, ...label }),
    notifiers: readAll("notify", NOTIFIERS, (delivery, { name }, item) => {
      const schedule = readSchedule(item.child("schedule"), zone);
      return delivery && schedule && { name, schedule, delivery };
    }),
    extensions,
  };
}
