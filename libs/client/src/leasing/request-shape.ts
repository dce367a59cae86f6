import type { Clause } from "@paddock/api/leasing";
import { fieldAt, isRecord, unknownField, wrongKind } from "../shape-errors.ts";
import type { LeaseRequest } from "./types.ts";

type Check = (field: string, value: unknown) => void;

const text: Check = (field, value) => {
  if (typeof value !== "string") throw wrongKind(field, "a string", value);
};

const number: Check = (field, value) => {
  if (typeof value !== "number") throw wrongKind(field, "a number", value);
};

const selector: Check = (field, value) => {
  if (typeof value !== "string") throw wrongKind(field, 'a string such as "zone=east"', value);
};

const CLAUSE: Record<keyof Clause, Check> = { type: text, selector, name: text, count: number };

const REQUEST: Record<keyof LeaseRequest, Check> = {
  type: text,
  selector,
  count: number,
  names: arrayOf(text),
  clauses: arrayOf((field, value) => checkFields(field, value, CLAUSE)),
  ttlMs: number,
  timeoutMs: number,
  owner: text,
  state: text,
  heldState: text,
  returnState: text,
  priority: number,
  namespace: text,
};

/** Refuses what the compiler would have, since plain JavaScript has none. */
export function checkRequestShape(request: LeaseRequest): void {
  checkFields("", request, REQUEST);
}

function checkFields(path: string, object: unknown, checks: Record<string, Check>): void {
  if (!isRecord(object)) throw wrongKind(path || "request", "an object", object);
  for (const [key, value] of Object.entries(object)) {
    const field = fieldAt(path, key);
    if (!Object.hasOwn(checks, key)) throw unknownField(field, checks);
    if (value !== undefined) checks[key]?.(field, value);
  }
}

function arrayOf(checkItem: Check): Check {
  return (field, value) => {
    if (!Array.isArray(value)) throw wrongKind(field, "an array", value);
    for (const [index, item] of value.entries()) checkItem(`${field}[${index}]`, item);
  };
}
