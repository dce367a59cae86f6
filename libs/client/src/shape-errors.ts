// For requests that the compiler would have refused, since plain JavaScript has none.
import { invalidField } from "./error.ts";

export function unknownField(field: string, known: object): Error {
  return invalidField(field, `unknown field: the fields are ${Object.keys(known).join(", ")}`);
}

export function wrongKind(field: string, wanted: string, value: unknown): Error {
  return invalidField(field, `must be ${wanted}, not ${kindOf(value)}`);
}

export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (Array.isArray(value)) return "an array";
  return typeof value === "object" ? "an object" : `a ${typeof value}`;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return kindOf(value) === "an object";
}

export function fieldAt(path: string, key: string): string {
  return path ? `${path}.${key}` : key;
}
