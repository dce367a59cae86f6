// Manifests and dumps reach this library unchecked, so each level is checked as it is read.
import { quoted, ResourceError } from "./error.ts";

export type Fields = Readonly<Record<string, unknown>>;

const NO_FIELDS: Fields = {};

/** Null and undefined count as empty, as they do for Kubernetes. */
export function fieldsOf(value: unknown, field: string): Fields {
  if (value === undefined || value === null) return NO_FIELDS;
  if (isFields(value)) return value;
  throw new ResourceError(field, `must be a map, not ${quoted(value)}`);
}

export function itemsOf(value: unknown, field: string): readonly unknown[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value)) return value;
  throw new ResourceError(field, `must be a list, not ${quoted(value)}`);
}

export function textOf(value: unknown, field: string): string {
  if (value === undefined || value === null) return "";
  if (typeof value === "string") return value;
  throw new ResourceError(field, `must be a string, not ${quoted(value)}: put it in quotes`);
}

function isFields(value: unknown): value is Fields {
  return typeof value === "object" && !Array.isArray(value);
}
