// Checks what the two kinds of request share: an object's text, identity and conditions.
import { CelError, CelTimeout, compileCondition, type Condition } from "@paddock/cel";
import { dig, type JsonObject, objectAt, textAt } from "@paddock/kube/json";
import { isRecord, type KubeObject, type ObjectType } from "@paddock/kube/objects";
import { LONGEST_LABEL } from "@paddock/resources";
import { jsonSizeProblem } from "@paddock/runtime/json-size";
import { LARGEST_SET_BYTES, sizeProblem } from "@paddock/runtime/limits";
import type { Faults, Placed } from "./faults.ts";
import { CRD, joinKind, kindOf, type Ref } from "./ref.ts";
import { refuse, type Refused } from "./refusals.ts";

const API_VERSION = /^(?:[a-z0-9.-]{1,253}\/)?[a-z0-9]{1,63}$/;
const KIND = /^[A-Za-z][A-Za-z0-9-]{0,62}$/;
// Each kind has its own rule for names. This one only keeps a name to one segment of a path.
const SEGMENT = /^(?!\.\.?$)[^/%\p{Cc}\p{Cs}]{1,512}$/u;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

export interface ReadObject extends Placed {
  readonly object: JsonObject;
  /** Its namespace is as written, until {@link placeInScope} has seen it. */
  readonly ref: Ref;
}

/** Whether a kind's objects have a namespace. Undefined if the cluster does not serve it. */
export type Scopes = (type: ObjectType) => boolean | undefined;

/** Judges the objects' JSON together, before any of it is parsed. */
export function checkSize(texts: readonly string[]): Refused | undefined {
  const bytes = texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  const problem = sizeProblem(bytes, LARGEST_SET_BYTES, "bytes") ?? jsonSizeProblem(texts);
  if (!problem) return undefined;
  return refuse("REQUEST_TOO_LARGE", `the request's JSON ${problem}: split it`);
}

export function parseObject(json: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(json);
    return isRecord(value) ? value : undefined;
  } catch {
    // The parser's message would quote the text.
    return undefined;
  }
}

/** The manifest, which the server accepts only for this version of the object, or its own. */
export function atVersionOf(live: KubeObject, json: string): string {
  // Long numbers pass as marked strings, since parsing would round them.
  const plain = JSON.stringify(parseObject(json) ?? {});
  let mark = "#";
  while (plain.includes(mark)) mark += mark;
  const manifest = parseObject(
    json.replace(STRING_OR_NUMBER, (token) =>
      /^-?\d{16,}$/.test(token) ? `"${mark}${token}"` : token,
    ),
  );
  const metadata = { ...objectAt(manifest, "metadata") };
  for (const field of ["uid", "resourceVersion"] as const) metadata[field] ||= live.metadata[field];
  return JSON.stringify({ ...manifest, metadata }).replace(
    new RegExp(`"${mark}(-?\\d+)"`, "g"),
    "$1",
  );
}

export function readObject(json: string, at: Placed, faults: Faults): ReadObject | undefined {
  const object = parseObject(json);
  const ref = {
    apiVersion: textAt(object, "apiVersion"),
    kind: textAt(object, "kind"),
    namespace: textAt(object, "metadata", "namespace"),
    name: textAt(object, "metadata", "name"),
  };
  const problem = object && identityProblem(object, ref);
  if (object && problem === undefined) return { index: at.index, source: at.source, object, ref };
  faults.add("INVALID_OBJECT", at, problem ?? "it is not a JSON object");
  return undefined;
}

function identityProblem(object: JsonObject, ref: Ref): string | undefined {
  const { apiVersion, kind, namespace, name } = ref;
  if (kind === "") return "it has no kind";
  if (!KIND.test(kind)) return "its kind is malformed";
  if (apiVersion === "") return `the ${kind} has no apiVersion`;
  if (!API_VERSION.test(apiVersion)) return `the ${kind}'s apiVersion is malformed`;
  for (const field of ["name", "namespace"]) {
    if (typeof (dig(object, "metadata", field) ?? "") !== "string") {
      return `the ${kind}'s metadata.${field} must be a string: quote it`;
    }
  }
  if (name === "") {
    if (kind.endsWith("List") && Array.isArray(object.items)) return "send a List as its items";
    const generated = textAt(object, "metadata", "generateName") !== "";
    return `the ${kind} has no metadata.name${generated ? ", and generateName cannot be repeated safely" : ""}`;
  }
  if (!SEGMENT.test(name)) return `the ${kind}'s metadata.name is malformed`;
  if (namespace !== "" && !SEGMENT.test(namespace)) return `the ${kind}'s namespace is malformed`;
  // No namespace is longer, and with the name it must fit a key of the inventory.
  const tooLong = sizeProblem(Buffer.byteLength(namespace), LONGEST_LABEL, "bytes");
  return tooLong && `the ${kind}'s namespace ${tooLong}`;
}

/** The kind that a CustomResourceDefinition adds. */
export function definedKind({
  ref,
  object,
}: Pick<ReadObject, "ref" | "object">): string | undefined {
  if (kindOf(ref) !== CRD) return undefined;
  return joinKind(textAt(object, "spec", "group"), textAt(object, "spec", "names", "kind"));
}

/**
 * Gives the default namespace to the objects that need one, and takes it from those that have
 * none. A kind that neither the cluster nor the request defines is taken to be namespaced.
 */
export function placeInScope<T extends ReadObject>(
  objects: readonly T[],
  served: Scopes,
  defaultNamespace: string,
): { objects: T[]; unknownKinds: string[] } {
  const defined = new Map<string | undefined, boolean>();
  for (const each of objects) {
    defined.set(definedKind(each), textAt(each.object, "spec", "scope") !== "Cluster");
  }
  const unknown = new Set<string>();
  const placed = objects.map((each) => {
    const { ref } = each;
    const namespaced = served(ref) ?? defined.get(kindOf(ref));
    if (namespaced === undefined) unknown.add(`${ref.kind} in ${ref.apiVersion}`);
    const namespace = namespaced === false ? "" : ref.namespace || defaultNamespace;
    return namespace === ref.namespace ? each : { ...each, ref: { ...ref, namespace } };
  });
  return { objects: placed, unknownKinds: [...unknown] };
}

/** Compiles each expression once, however many objects share it. */
export class Expressions {
  readonly #compiled = new Map<string, Condition<"self"> | CelError>();

  #get(text: string): Condition<"self"> | CelError {
    const compiled = this.#compiled.get(text) ?? compileCondition(text, ["self"]);
    this.#compiled.set(text, compiled);
    return compiled;
  }

  /** One that runs out of time does so once, and not for each object and version. */
  evaluate(text: string, self: unknown): boolean | CelError {
    const condition = this.#get(text);
    const result = condition instanceof CelError ? condition : condition({ self });
    if (result instanceof CelTimeout) this.#compiled.set(text, result);
    return result;
  }

  /** Gives the text back, or undefined if there is none. */
  check(field: string, text: string, at: Placed, faults: Faults): string | undefined {
    if (text === "") return undefined;
    const compiled = this.#get(text);
    if (compiled instanceof CelError) {
      faults.add("INVALID_OBJECT", at, `${field} is not a CEL condition: ${compiled.message}`);
    }
    return text;
  }
}
