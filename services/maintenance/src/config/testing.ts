import { formatProblem } from "@paddock/documents";
import type { Check } from "../domain/checks/types.ts";
import type { MaintenanceConfig, Notifier, StateChains } from "../domain/config.ts";
import type { Trigger } from "../domain/triggers/types.ts";
import { parseConfig } from "./parse.ts";
import type { Environment } from "./source.ts";

/** Throws if the text has errors. */
export function configOf(text: string, env: Environment = {}): MaintenanceConfig {
  const { config, errors } = parseConfig(Buffer.from(text), "config.yaml", { env });
  if (!config) throw new Error(errors.map(formatProblem).join("\n"));
  return config;
}

// Each of these reads one instance called `it`, whose config is a line of YAML.

export function checkOf(type: string, config: string, env?: Environment): Check {
  const { transitions } = stateOf(
    `check: [{name: it, type: ${type}, config: ${config}}]`,
    "transitions: [{check: it, next: operational}]",
    env,
  );
  return only(only(transitions).check.checks);
}

export function triggerOf(type: string, config: string, env?: Environment): Trigger {
  return only(
    stateOf(`trigger: [{name: it, type: ${type}, config: ${config}}]`, "enter: it", env).enter,
  );
}

export function notifierOf(
  type: string,
  config: string,
  schedule = "{type: periodic, config: {}}",
  env?: Environment,
): Notifier {
  return only(
    stateOf(
      `notify: [{name: it, type: ${type}, config: ${config}, schedule: ${schedule}}]`,
      "notify: it",
      env,
    ).notify,
  );
}

function stateOf(instances: string, state: string, env: Environment | undefined): StateChains {
  const text = `intervals: {requeue: 1m}\ninstances: {${instances}}\nprofiles: [{name: default, operational: {${state}}}]`;
  return only([...configOf(text, env).profiles.values()]).states.operational;
}

function only<Item>([item]: readonly Item[]): Item {
  if (!item) throw new Error("the config lost an instance");
  return item;
}
