import { isRecord } from "@paddock/kube/objects";
import { Fault } from "./error.ts";

/** A Go type, laid over JSON. It serves both to check a template and to run it. */
export interface Type {
  readonly name: string;
  readonly kind: "string" | "int" | "float" | "bool" | "list" | "map" | "struct";
  /** A pointer: nil where the JSON is absent. */
  readonly optional?: boolean;
  readonly element?: Type;
  /** Fields, in the order in which they print. */
  readonly fields?: ReadonlyMap<string, Member>;
  /** Methods, and the fields of embedded structs. */
  readonly members?: ReadonlyMap<string, Member>;
  /** Its `String` method. */
  readonly text?: (data: unknown) => string;
}

export interface Member {
  readonly type: Type;
  /** How many arguments it takes. */
  readonly arity?: number;
  read(data: unknown, args: readonly Value[]): unknown;
}

export interface Composite {
  readonly type: Type;
  readonly data: unknown;
}

/** A bigint is an int and a number a float; null is a nil pointer, and undefined no value at all. */
export type Value = string | bigint | number | boolean | Composite | null | undefined;

export const STRING: Type = { name: "string", kind: "string" };
export const INT: Type = { name: "int", kind: "int" };
const FLOAT: Type = { name: "float64", kind: "float" };
export const BOOL: Type = { name: "bool", kind: "bool" };

export function isComposite(value: Value): value is Composite {
  return typeof value === "object" && value !== null;
}

/** What is absent from the JSON is the type's zero value. */
export function valueOf(type: Type, data: unknown): Value {
  if (type.optional && (data === undefined || data === null)) return null;
  switch (type.kind) {
    case "string":
      return typeof data === "string" ? data : "";
    case "int":
      return BigInt(Number.isInteger(data) ? Number(data) : 0);
    case "float":
      return Number(data ?? 0);
    case "bool":
      return data === true;
    default:
      return { type, data };
  }
}

export function typeOf(value: Value): Type | undefined {
  switch (typeof value) {
    case "string":
      return STRING;
    case "bigint":
      return INT;
    case "number":
      return FLOAT;
    case "boolean":
      return BOOL;
    default:
      return value?.type;
  }
}

export function typeName(value: Value): string {
  return typeOf(value)?.name ?? "nil";
}

/** The field, method or map key that `.name` reads, given that many arguments. */
export function memberOf(type: Type, name: string, argumentCount: number): Member | undefined {
  const member = type.fields?.get(name) ?? type.members?.get(name);
  if (!member && type.kind !== "map") {
    const known = [...(type.fields?.keys() ?? []), ...(type.members?.keys() ?? [])];
    const alike = known.find((other) => other.toLowerCase() === name.toLowerCase());
    const hint = alike
      ? `: write .${alike}`
      : known.length > 0
        ? `: it has ${known.join(", ")}`
        : "";
    throw new Fault(`type ${type.name} has no field .${name}${hint}`);
  }
  const arity = member?.arity ?? 0;
  if (argumentCount !== arity) throw new Fault(`.${name} takes ${countArguments(arity)}`);
  return member;
}

export function countArguments(count: number): string {
  return count === 1 ? "1 argument" : `${count === 0 ? "no" : count} arguments`;
}

export function ownValue(data: unknown, key: string): unknown {
  return isRecord(data) && Object.hasOwn(data, key) ? data[key] : undefined;
}

/** A list's items by index, or a map's in the order of their keys. */
export function entriesOf({ type, data }: Composite): [Value, Value][] {
  const { element = STRING } = type;
  if (Array.isArray(data)) return data.map((item, i) => [BigInt(i), valueOf(element, item)]);
  return Object.entries(isRecord(data) ? data : {})
    .sort(([a], [b]) => compareText(a, b))
    .map(([key, item]) => [key, valueOf(element, item)]);
}

export function sizeOf({ data }: Composite): number {
  return Array.isArray(data) ? data.length : Object.keys(isRecord(data) ? data : {}).length;
}

/** By bytes, as Go does. */
export function compareText(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

export function isTrue(value: Value): boolean {
  if (!isComposite(value)) return Boolean(value);
  return value.type.kind === "struct" || sizeOf(value) > 0;
}
