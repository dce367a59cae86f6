import { isRecord, type ObjectType } from "@paddock/kube/objects";
import { dig, type JsonObject, objectAt, sameJson, without } from "./json.ts";
import { kindOf, SECRET } from "./ref.ts";

const VALUE_FIELDS = ["data", "stringData"];

/** Any other field may be a misspelt `data`, which a plan can show before the server has seen it. */
const PLAIN_FIELDS = ["apiVersion", "kind", "metadata", "type", "immutable"];

/** The annotations in which kubectl, kapp, Rancher, OpenShift and others keep a copy. */
const COPIES = /last-applied|\/(original|applied|token-secret\.value)$/;

export function isSecret(type: ObjectType): boolean {
  return kindOf(type) === SECRET;
}

/** What the API server would refuse by quoting the value. */
export function secretProblem(secret: JsonObject): string | undefined {
  for (const field of VALUE_FIELDS) {
    const values = secret[field] ?? {};
    if (!isRecord(values)) return `the Secret's ${field} must be a map`;
    const key = Object.keys(values).find((each) => typeof (values[each] ?? "") !== "string");
    if (key !== undefined) {
      return `the Secret's ${field}[${JSON.stringify(key.slice(0, 253))}] must be a string: quote it`;
    }
  }
  return undefined;
}

/** Server-side apply removes a key that left `data`, but not one that left `stringData`. */
export function withoutStringData(secret: JsonObject): JsonObject {
  const encoded = Object.entries(objectAt(secret, "stringData")).map(([key, value]) => [
    key,
    Buffer.from(typeof value === "string" ? value : "").toString("base64"),
  ]);
  const rest = without(secret, "stringData");
  if (encoded.length === 0) return rest;
  return { ...rest, data: { ...objectAt(secret, "data"), ...Object.fromEntries(encoded) } };
}

/** One side of a Secret's diff. It shows which values differ from the other side's, and no more. */
export function masked(secret: JsonObject, other: unknown, side: "before" | "after"): JsonObject {
  const mask = (path: string[], hides: (key: string) => boolean): JsonObject => {
    const entries = Object.entries(objectAt(secret, ...path)).map(([key, value]) => {
      if (!hides(key)) return [key, value] as const;
      return [key, sameJson(dig(other, ...path, key) ?? value, value) ? "***" : `*** (${side})`];
    });
    return Object.fromEntries(entries) as JsonObject;
  };
  const result = { ...secret };
  for (const field of Object.keys(without(secret, ...PLAIN_FIELDS))) {
    result[field] = VALUE_FIELDS.includes(field) ? mask([field], () => true) : "***";
  }
  if (dig(secret, "metadata", "annotations") !== undefined) {
    const annotations = mask(["metadata", "annotations"], (key) => COPIES.test(key));
    result.metadata = { ...objectAt(secret, "metadata"), annotations };
  }
  return result;
}
