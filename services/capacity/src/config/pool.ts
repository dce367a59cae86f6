import { CapacityError, definePool, type Pool, type PoolDefinition } from "@paddock/capacity-model";
import type { Field } from "@paddock/documents";
import { TARGET_CHECKS } from "../domain/targets.ts";
import {
  keysOf,
  readCount,
  readDurationMs,
  readLabels,
  readName,
  readQuantities,
  readText,
  required,
} from "./values.ts";
import { withVersion } from "./version.ts";

type Part = Omit<PoolDefinition, "name">;

const KEYS = [
  "name",
  "selector",
  "shape",
  "machineTypes",
  "rules",
  "headroom",
  "target",
  "bootstrapTimeout",
  "coolDown",
  "includeKubeletBackend",
] as const;
const RULES = [
  "minSize",
  "maxSize",
  "minIdle",
  "maxIdle",
  "minScaleUpStep",
  "autoScaling",
] as const;

export function readPool(item: Field): Pool | undefined {
  const key = keysOf(item, KEYS);
  const name = required(key("name"), readName);
  // The model stops at a definition's first fault, so it is shown one part at a time.
  const part = (field: Field, read: (field: Field) => Part | undefined): Part | undefined => {
    const written = field.present ? read(field) : undefined;
    try {
      definePool({ ...written, name: name ?? "unnamed" });
      return written;
    } catch (error) {
      if (!(error instanceof CapacityError)) throw error;
      return placeOf(field, error.field).error(error.problem);
    }
  };
  const definition = {
    ...part(key("selector"), (field) => ({ selector: field.text() })),
    ...part(key("shape"), readShape),
    ...part(key("rules"), readRules),
    ...part(key("headroom"), readHeadroom),
    ...part(key("target"), readTarget),
    machineTypes: key("machineTypes")
      .items()
      .flatMap((each) => readName(each) ?? []),
    bootstrapMs: readDurationMs(key("bootstrapTimeout")),
    coolDownMs: readDurationMs(key("coolDown")),
    includeKubeletBackend: key("includeKubeletBackend").boolean(),
  };
  if (definition.target && !key("rules").present) {
    key("target").warn("is resized only on request, since the pool has no rules");
  }
  return name === undefined ? undefined : withVersion(definePool({ ...definition, name }));
}

/** The model's paths start at the pool, but for a shape's taints, which it keeps at the top. */
function placeOf(part: Field, path: string): Field {
  const [first, second] = path.split(/[.[\]]/);
  if (first === "taints") return part.get(first).items()[Number(second)] ?? part;
  return second ? part.get(second) : part;
}

function readShape(field: Field): Part {
  const key = keysOf(field, ["resources", "labels", "taints"]);
  const taints = key("taints")
    .items()
    .map((item) => {
      const taint = keysOf(item, ["key", "value", "effect"]);
      const text = (name: Parameters<typeof taint>[0]): string => taint(name).written() ?? "";
      return { key: text("key"), value: text("value"), effect: text("effect") };
    });
  return { shape: readQuantities(key("resources")), labels: readLabels(key("labels")), taints };
}

function readRules(field: Field): Part | undefined {
  const key = keysOf(field, RULES);
  const rules = {
    minSize: readCount(key("minSize")),
    minIdle: readCount(key("minIdle")),
    maxIdle: readCount(key("maxIdle")),
    minScaleUpStep: readCount(key("minScaleUpStep")),
    autoScaling: key("autoScaling").boolean(),
  };
  const maxSize = required(key("maxSize"), readCount);
  return maxSize === undefined ? undefined : { rules: { ...rules, maxSize } };
}

function readHeadroom(field: Field): Part | undefined {
  const key = keysOf(field, ["chunk", "chunks", "percent"]);
  const chunk = required(key("chunk"), readQuantities);
  const chunks = readCount(key("chunks"));
  const written = key("percent").written();
  const percent = written === undefined ? undefined : Number(written.replace(/%$/, ""));
  if (!chunks && !percent) field.warn("keeps nothing: give chunks or percent");
  return chunk && { headroom: { chunk, chunks, percent } };
}

function readTarget(field: Field): Part | undefined {
  const key = keysOf(field, ["apiVersion", "kind", "namespace", "name"]);
  const read = (name: keyof typeof TARGET_CHECKS): string | undefined => {
    const text = readText(key(name));
    const problem = text && TARGET_CHECKS[name](text);
    return problem ? key(name).error(problem) : text;
  };
  const [apiVersion, kind, name] = (["apiVersion", "kind", "name"] as const).map((each) =>
    required(key(each), () => read(each)),
  );
  const namespace = read("namespace") ?? "";
  return apiVersion && kind && name ? { target: { apiVersion, kind, namespace, name } } : undefined;
}
