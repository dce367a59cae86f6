// Users' objects are unchecked, and the cluster is their judge: a reader here never throws.
import { isRecord } from "./objects.ts";

export type JsonObject = Readonly<Record<string, unknown>>;

export function dig(value: unknown, ...path: string[]): unknown {
  let found = value;
  for (const key of path) {
    found = isRecord(found) && Object.hasOwn(found, key) ? found[key] : undefined;
  }
  return found;
}

/** Empty unless there is a string. */
export function textAt(value: unknown, ...path: string[]): string {
  const found = dig(value, ...path);
  return typeof found === "string" ? found : "";
}

export function listAt(value: unknown, ...path: string[]): readonly unknown[] {
  const found = dig(value, ...path);
  return Array.isArray(found) ? found : [];
}

export function objectAt(value: unknown, ...path: string[]): JsonObject {
  const found = dig(value, ...path);
  return isRecord(found) ? found : {};
}

export function annotation(object: unknown, key: string): string {
  return textAt(object, "metadata", "annotations", key);
}

export function without(object: JsonObject, ...keys: string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}

/** Whether two values would be stored alike: key order and undefined fields do not count. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => sameJson(item, b[index]));
  }
  if (!isRecord(a) || !isRecord(b)) return a === b;
  return (
    Object.keys(a).every((key) => sameJson(a[key], dig(b, key))) &&
    Object.keys(b).every((key) => Object.hasOwn(a, key) || b[key] === undefined)
  );
}

/** The RFC 7386 patch that turns `from` into `to`. */
export function mergePatch(from: JsonObject, to: JsonObject): JsonObject {
  const patch = new Map<string, unknown>();
  for (const key of Object.keys(from)) if (!Object.hasOwn(to, key)) patch.set(key, null);
  for (const [key, after] of Object.entries(to)) {
    const before = dig(from, key);
    if (sameJson(before, after)) continue;
    patch.set(key, isRecord(before) && isRecord(after) ? mergePatch(before, after) : after);
  }
  return Object.fromEntries(patch);
}
