import {
  type Fields,
  fieldsOf,
  itemsOf,
  quoted,
  ResourceError,
  textOf,
  type Vector,
} from "@paddock/resources";
import type { Labels } from "../records.ts";
import { Interner, sharedJson } from "./intern.ts";

const vectors = new Interner<Vector>();

export function sharedVector(vector: Vector): Vector {
  let key = "";
  for (const [resource, milli] of vector) key += `${milli}:${resource.length}:${resource}`;
  return vectors.get(key, () => vector);
}

export function labelsOf(value: unknown, field: string): Labels {
  const labels = fieldsOf(value, field);
  for (const key in labels) {
    if (typeof labels[key] !== "string") return sharedJson(textsOf(labels, field));
  }
  return sharedJson(labels as Labels);
}

function textsOf(fields: Fields, field: string): Labels {
  const entries = Object.entries(fields);
  return Object.fromEntries(entries.map(([key, text]) => [key, textOf(text, `${field}[${key}]`)]));
}

export function nameOf(metadata: Fields): string {
  const name = textOf(metadata.name, "metadata.name");
  if (name === "") throw new ResourceError("metadata.name", "must not be empty");
  return name;
}

/** Zero if there is none. */
export function timeOf(value: unknown, field: string): number {
  const text = textOf(value, field);
  const timeMs = text === "" ? 0 : Date.parse(text);
  if (Number.isNaN(timeMs)) throw new ResourceError(field, `${quoted(text)} is not a time`);
  return timeMs;
}

export function integerOf(value: unknown, field: string): number {
  const number = value ?? 0;
  if (typeof number === "number" && Number.isSafeInteger(number)) return number;
  throw new ResourceError(field, `must be a whole number, not ${quoted(value)}`);
}

export function flagOf(value: unknown, field: string): boolean {
  const flag = value ?? false;
  if (typeof flag === "boolean") return flag;
  throw new ResourceError(field, `must be true or false, not ${quoted(value)}`);
}

export function mapsOf(value: unknown, field: string): Fields[] {
  return itemsOf(value, field).map((item, at) => fieldsOf(item, `${field}[${at}]`));
}

export function conditionOf(status: Fields, type: string): Fields | undefined {
  return mapsOf(status.conditions, "status.conditions").find((entry) => entry.type === type);
}
