import type { Field } from "@paddock/documents";
import { groupOf } from "@paddock/kube/objects";

export interface Identity {
  readonly group: string;
  readonly kind: string;
  /** Empty if the manifest names none. */
  readonly namespace: string;
  /** Empty if the cluster is to generate it. */
  readonly name: string;
}

export function keyOf({ group, kind, namespace, name }: Identity): string {
  return `${group}/${kind}/${namespace}/${name}`;
}

/**
 * Checks what the command can tell about a manifest without a cluster. Gives what tells the object
 * from all others, or undefined if it has reported why it is none.
 */
export function identify(object: Field, generatedNames = false): Identity | undefined {
  if (object.node?.kind !== "map") {
    return object.error("is not a Kubernetes object, which is a map with an apiVersion and a kind");
  }
  const apiVersion = requiredText(object.get("apiVersion"));
  const kind = kindOf(object.get("kind"));
  if (apiVersion?.startsWith("kustomize.config.k8s.io/")) {
    return object.error("is for kustomize: pipe the output of `kubectl kustomize` to -f -");
  }
  const metadata = object.get("metadata");
  if (!metadata.expectMap()) return undefined;
  const name = nameOf(metadata, generatedNames);
  const namespace = optionalText(metadata.get("namespace")) ?? "";
  checkNumbers(object);
  if (!apiVersion || !kind || name === undefined) return undefined;
  return { group: groupOf(apiVersion), kind, namespace, name };
}

function nameOf(metadata: Field, mayBeGenerated: boolean): string | undefined {
  const [name, prefix] = [metadata.get("name"), metadata.get("generateName")];
  if (!prefix.present) return requiredText(name);
  if (mayBeGenerated && !name.present) return requiredText(prefix) === undefined ? undefined : "";
  return requiredText(name, "a set cannot track a generateName");
}

/** A run waits for an unknown kind to be served, so a typo is better caught here. */
function kindOf(field: Field): string | undefined {
  const kind = requiredText(field);
  if (kind === undefined) return undefined;
  if (!/^[a-z][a-z\d-]*$/i.test(kind)) {
    return field.error("must be one word of ASCII letters and digits, such as Deployment");
  }
  if (/^[a-z]/.test(kind)) field.warn("begins in lower case, and case counts in a kind");
  return kind;
}

function requiredText(field: Field, why?: string): string | undefined {
  if (field.present && field.scalar?.value !== "") return optionalText(field);
  return field.error(why ? `is missing: ${why}` : "is missing");
}

function optionalText(field: Field): string | undefined {
  const value = field.scalar?.value;
  if (typeof value !== "number" && typeof value !== "boolean") return field.text();
  return field.error(`YAML reads this as a ${typeof value}: put it in quotes`);
}

/** JSON would quietly turn `.inf` into null, and round a whole number that is past 2^53. */
function checkNumbers(field: Field): void {
  const { node } = field;
  if (!node || !hasUnsafeNumber(node)) return;
  if (node.kind === "list") field.items().forEach(checkNumbers);
  else if (node.kind === "map") for (const [, value] of field.entries()) checkNumbers(value);
  else if (Number.isFinite(node.value)) field.warn("has more digits than are kept, and is rounded");
  else field.error("is a number that JSON cannot hold: put it in quotes");
}

function hasUnsafeNumber(node: NonNullable<Field["node"]>): boolean {
  if (node.kind === "list") return node.items.some(hasUnsafeNumber);
  if (node.kind === "map") return node.entries.some(({ value }) => hasUnsafeNumber(value));
  const { value, text } = node;
  if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return false;
  return !Number.isFinite(value) || (/^-?\d+$/.test(text) && text !== String(value));
}
