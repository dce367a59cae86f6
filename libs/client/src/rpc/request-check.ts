import { fieldAt, isRecord, kindOf, unknownField, wrongKind } from "../shape-errors.ts";
import type { MethodDefinition } from "./methods.ts";

/**
 * Refuses a request that would lose something on its way to the wire. Without this, `dryRun: true`
 * would be dropped and make a real change, and `notice: 300` would be read as no time.
 */
export function checkRequest(type: MethodDefinition["requestType"], given: unknown): void {
  if (!isRecord(given)) throw wrongKind("request", "an object", given);
  const defaults = type.create() as Record<string, unknown>;
  for (const [field, value] of Object.entries(given)) checkKind(field, value, defaults[field]);
  checkKept("", given, type.create(given));
}

function checkKept(path: string, given: unknown, kept: unknown): void {
  if (given === kept) return;
  // A map takes a number or a boolean as its text.
  if (isObject(given) || isObject(kept)) checkKind(path, given, kept);
  if (!isObject(given) || !isObject(kept)) return;
  for (const [key, value] of Object.entries(given)) {
    if (value === undefined) continue;
    const field = Array.isArray(given) ? `${path}[${key}]` : fieldAt(path, key);
    if (!(key in kept)) throw unknownField(field, kept);
    checkKept(field, value, kept[key]);
  }
}

function checkKind(field: string, value: unknown, example: unknown): void {
  if (value === undefined || value === null || example === undefined) return;
  if (kindOf(value) !== kindOf(example)) throw wrongKind(field, kindOf(example), value);
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
