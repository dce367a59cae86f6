import { labelValueProblem } from "@paddock/resources";
import type { CheckChain } from "../domain/checks/types.ts";
import {
  DEFAULT_PROFILE,
  type Profile,
  type State,
  type StateChains,
  STATES,
  type Transition,
} from "../domain/config.ts";
import { compileLogic } from "../domain/expression/logic.ts";
import type { Instances, Named } from "./instances.ts";
import type { Setting } from "./setting.ts";
import { readChoice, readExpression, unknownName } from "./values.ts";

type States = Profile["states"];

const NO_CHAINS: StateChains = { enter: [], notify: [], transitions: [] };

export function readProfiles(list: Setting, instances: Instances): Map<string, States> {
  const profiles = new Map<string, States>();
  for (const item of list.items()) {
    const key = item.keys(["name", ...STATES], "warn");
    const name = key("name").required().text();
    if (profiles.has(name)) key("name").warn("repeats an earlier name: this one wins");
    if (name.includes("--") || labelValueProblem(name)) {
      key("name").warn(
        'cannot be named in the profile label, a label value with "--" between names',
      );
    }
    profiles.set(
      name,
      eachState((state) => readState(key(state), state, instances)),
    );
  }
  if (!profiles.has(DEFAULT_PROFILE))
    profiles.set(
      DEFAULT_PROFILE,
      eachState(() => NO_CHAINS),
    );
  return profiles;
}

function eachState(chainsOf: (state: State) => StateChains): States {
  return {
    operational: chainsOf("operational"),
    "maintenance-required": chainsOf("maintenance-required"),
    "in-maintenance": chainsOf("in-maintenance"),
  };
}

function readState(setting: Setting, state: State, instances: Instances): StateChains {
  const key = setting.keys(["enter", "notify", "transitions"], "warn");
  return {
    enter: readSequence(key("enter"), "trigger", instances.triggers),
    notify: readSequence(key("notify"), "notify", instances.notifiers),
    transitions: key("transitions")
      .items()
      .flatMap((item) => readTransition(item, state, instances) ?? []),
  };
}

function readTransition(item: Setting, state: State, instances: Instances): Transition | undefined {
  const key = item.keys(["check", "trigger", "next"], "warn");
  const check = readCheckChain(key("check"), instances);
  if (state !== "maintenance-required" && check?.checks.some(({ type }) => type === "affinity")) {
    key("check").warn("will always fail: affinity works only in maintenance-required");
  }
  const trigger = readSequence(key("trigger"), "trigger", instances.triggers);
  const next = readChoice(key("next").required(), "a state", STATES);
  return check && next && { check, trigger, next };
}

function readCheckChain(setting: Setting, { checks }: Instances): CheckChain | undefined {
  // YAML takes an unquoted `!name` for a tag, and leaves no text.
  if (setting.field.scalar?.value === "")
    setting.error("is empty: put it in quotes if it starts with !");
  const expression = setting.required().text();
  const logic = readExpression(setting, compileLogic);
  if (!logic) return undefined;
  const { names, holds, blame } = logic;
  return { expression, checks: resolve(setting, names, "check", checks), holds, blame };
}

function readSequence<Plugin>(setting: Setting, kind: string, known: Named<Plugin>): Plugin[] {
  const text = setting.text();
  const names = text === "" ? [] : text.split("&&").map((name) => name.trim());
  if (names.includes("")) return setting.error("must be names joined by &&") ?? [];
  return resolve(setting, names, kind, known);
}

function resolve<Plugin>(
  setting: Setting,
  names: readonly string[],
  kind: string,
  known: Named<Plugin>,
): Plugin[] {
  for (const name of new Set(names)) {
    if (!known.has(name))
      setting.field.error(unknownName(setting, name, `in instances.${kind}`, known.keys()));
  }
  return names.flatMap((name) => known.get(name) ?? []);
}
