import { CelError, compileCondition } from "@paddock/cel";
import { cel, CEL_VARIABLES, IF_ABSENT, NODE_NAME } from "../domain/checks/objects.ts";
import type { ObjectTarget } from "../domain/checks/types.ts";
import type { Rule } from "../domain/checks/verdict.ts";
import { bypassesSlots, USE_EVICTION } from "../domain/triggers/edit.ts";
import type { ObjectPatch } from "../domain/triggers/types.ts";
import type { Instance } from "./reader.ts";
import type { Setting } from "./setting.ts";
import { readChoice, readJsonTemplate, readName, readTemplate, withheld } from "./values.ts";

const TARGET_KEYS = ["apiVersion", "kind", "namespace", "name"] as const;

export function readCel(config: Setting, { name }: Instance): Rule | undefined {
  const key = config.keys([...TARGET_KEYS, "expr", "ifAbsent"], "refuse");
  const target = readTarget(key);
  const ifAbsent = readChoice(key("ifAbsent"), "an outcome", IF_ABSENT) ?? "fail";
  const expr = key("expr").required();
  const source = expr.text();
  const condition = compileCondition(source, CEL_VARIABLES);
  if (condition instanceof CelError) {
    return expr.error(withheld(expr, "expression") ?? `bad CEL expression: ${condition.message}`);
  }
  const text = expr.content.kind === "expansion" ? "expr" : source.trim().replace(/\s+/g, " ");
  return cel(name, target, ifAbsent, { text, condition });
}

export function readPatch(config: Setting): ObjectPatch {
  const key = config.keys([...TARGET_KEYS, "subresource", "patchType", "patch"], "refuse");
  const patchType =
    readChoice(key("patchType"), "a type of patch", ["merge", "strategic", "json"]) ?? "merge";
  const body = readJsonTemplate(key("patch").required());
  const shape = patchType === "json" ? "list" : "map";
  if (body.kind !== shape) key("patch").error(`must be a ${shape} when patchType is ${patchType}`);
  const subresource = readChoice(key("subresource"), "a subresource", ["status", "scale"]);
  const target = readTarget(key);
  const { content } = key("patch");
  if ("field" in content && bypassesSlots(target, JSON.stringify(content.field.json()))) {
    key("patch").error(USE_EVICTION);
  }
  return { kind: "patch", target, subresource, patchType, body };
}

function readTarget(key: (key: (typeof TARGET_KEYS)[number]) => Setting): ObjectTarget {
  const matching = (pattern: RegExp, example: string) => (text: string) =>
    pattern.test(text) ? undefined : `must look like ${example}`;
  return {
    apiVersion: readName(
      key("apiVersion").required(),
      matching(/^(?:[a-z\d][a-z\d.-]*\/)?[a-z][a-z\d-]*$/, "v1 or apps/v1"),
    ),
    kind: readName(key("kind").required(), matching(/^[A-Za-z][A-Za-z\d-]*$/, "ConfigMap")),
    namespace: key("namespace").present ? readTemplate(key("namespace").required()) : undefined,
    name: key("name").present ? readTemplate(key("name").required()) : NODE_NAME,
  };
}
