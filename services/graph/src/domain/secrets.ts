import { dig, type JsonObject, objectAt, sameJson, without } from "@paddock/kube/json";
import { isRecord, type ObjectType } from "@paddock/kube/objects";
import { kindOf, SECRET } from "./ref.ts";

const VALUE_FIELDS = ["data", "stringData"];

/** Any other field may be a misspelt `data`, which a plan can show before the server has seen it. */
const PLAIN_FIELDS = ["apiVersion", "kind", "metadata", "type", "immutable"];

const METADATA_FIELDS = [
  "annotations",
  "creationTimestamp",
  "deletionGracePeriodSeconds",
  "deletionTimestamp",
  "finalizers",
  "generateName",
  "generation",
  "labels",
  "managedFields",
  "name",
  "namespace",
  "ownerReferences",
  "resourceVersion",
  "selfLink",
  "uid",
];

const STRING_MAPS = [...VALUE_FIELDS, "metadata.labels", "metadata.annotations"];
const DATA_KEY = /^[\w.-]{1,253}$/;
/** Any other key may hold a value: YAML reads `{pin:1234}` as one key. */
const NAMEABLE = /^[\w./-]{1,253}$/;

/** The annotations in which kubectl, kapp, Rancher, OpenShift and others keep a copy. */
const COPIES = /last-applied|\/(original|applied|token-secret\.value)$/;

export function isSecret(type: ObjectType): boolean {
  return kindOf(type) === SECRET;
}

/** What the API server would refuse in a message that has to be withheld. */
export function secretProblem(secret: JsonObject): string | undefined {
  const problem =
    unknownField(secret, [...PLAIN_FIELDS, ...VALUE_FIELDS], "") ??
    unknownField(objectAt(secret, "metadata"), METADATA_FIELDS, "metadata.") ??
    wrongType(secret) ??
    STRING_MAPS.map((path) => mapProblem(secret, path)).find(Boolean);
  return problem && `the Secret's ${problem}`;
}

function unknownField(object: JsonObject, known: string[], prefix: string): string | undefined {
  const field = Object.keys(object).find((each) => !known.includes(each));
  if (field === undefined) return undefined;
  if (!NAMEABLE.test(field)) return `${prefix ? "metadata" : "top level"} has a malformed field`;
  const meant = known.find((each) => each.toLowerCase() === field.toLowerCase());
  return `field ${prefix}${field} is unknown${meant ? `: write ${meant}` : ""}`;
}

function wrongType({ type, immutable }: JsonObject): string | undefined {
  if (typeof (type ?? "") !== "string") return "type must be a string";
  return typeof (immutable ?? false) === "boolean" ? undefined : "immutable must be true or false";
}

function mapProblem(secret: JsonObject, path: string): string | undefined {
  const values = dig(secret, ...path.split(".")) ?? {};
  if (!isRecord(values)) return `${path} must be a map`;
  for (const [key, value] of Object.entries(values)) {
    if (VALUE_FIELDS.includes(path) && !DATA_KEY.test(key)) {
      return `${path} has a key that is not 1 to 253 letters, digits, "-", "_" or "."`;
    }
    const entry = NAMEABLE.test(key) ? `${path}["${key}"]` : `entry in ${path}`;
    const text = value ?? "";
    if (typeof text !== "string") return `${entry} must be a string: quote it`;
    if (path === "data" && !isBase64(text)) {
      return `${entry} is not base64: encode it, or move it to stringData`;
    }
  }
  return undefined;
}

/** As the server reads it: padded, and with any line breaks. */
function isBase64(text: string): boolean {
  const joined = text.replaceAll(/[\r\n]/g, "");
  return joined.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(joined);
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
