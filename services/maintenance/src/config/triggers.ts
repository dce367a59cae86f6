import { labelKeyProblem, labelValueProblem } from "@paddock/resources";
import { HYPERVISOR } from "../domain/checks/objects.ts";
import type { JsonTemplate } from "../domain/template/json.ts";
import type { Action } from "../domain/triggers/types.ts";
import { readHypervisorFields } from "./hypervisor.ts";
import { readPatch } from "./objects.ts";
import type { PluginReaders } from "./reader.ts";
import type { Setting } from "./setting.ts";
import { readChoice, readName } from "./values.ts";

export const TRIGGERS: PluginReaders<Action> = {
  alterAnnotation: (config) => readEdit(config, "annotation"),
  alterFinalizer(config) {
    const key = config.keys(["key", "remove"], "warn");
    return {
      kind: "finalizer",
      key: readName(key("key").required(), labelKeyProblem),
      remove: key("remove").boolean(),
    };
  },
  alterHypervisor: readAlterHypervisor,
  alterLabel: (config) => readEdit(config, "label"),
  eviction: readEviction,
  patch: readPatch,
};

/** What the API server would refuse is refused here, since it would fail every write to the node. */
function readEdit(config: Setting, kind: "label" | "annotation"): Action {
  const key = config.keys(["key", "value", "remove"], "warn");
  const name = readName(key("key").required(), (text) =>
    labelKeyProblem(kind === "label" ? text : text.toLowerCase()),
  );
  if (key("remove").boolean()) return { kind, key: name, value: undefined };
  const value = kind === "label" ? readName(key("value"), labelValueProblem) : key("value").text();
  return { kind, key: name, value };
}

function readEviction(config: Setting): Action | undefined {
  const timeouts = ["deletionTimeout", "evictionTimeout"] as const;
  const key = config.keys(["action", "forceEviction", ...timeouts], "warn");
  for (const timeout of timeouts.map(key)) {
    if (timeout.durationMs() !== undefined)
      timeout.warn("has no effect: set paddock.drain.timeout");
  }
  const force = key("forceEviction").boolean();
  const kind = readChoice(key("action").required(), "an action", ["cordon", "uncordon", "drain"]);
  return kind === "drain" ? { kind, force } : kind && { kind };
}

function readAlterHypervisor(config: Setting): Action {
  const literal = (value: string | number | boolean): JsonTemplate => ({ kind: "literal", value });
  const spec = new Map<string, JsonTemplate>();
  for (const [name, value] of readHypervisorFields(config, "spec")) {
    if (typeof value === "object") spec.set(name, { kind: "list", items: value.map(literal) });
    // The operator's own writes leave out an empty text, and its schema may not allow one.
    else spec.set(name, value === "" ? { kind: "literal", value: null } : literal(value));
  }
  const body: JsonTemplate = {
    kind: "map",
    entries: new Map([["spec", { kind: "map", entries: spec }]]),
  };
  return { kind: "patch", target: HYPERVISOR, patchType: "merge", body };
}
