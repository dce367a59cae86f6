import { quoted, ResourceError } from "./error.ts";
import { formatQuantity, milliOf, parseQuantity, quantityOfMilli } from "./quantity.ts";
import { fieldsOf } from "./shapes.ts";

/**
 * Amounts by resource name, in thousandths of each resource's unit. A missing name counts as zero
 * in arithmetic. Zeros are kept, since a limit of zero is not the absence of one.
 */
export type Vector = ReadonlyMap<string, bigint>;

export const EMPTY_VECTOR: Vector = new Map();
/** One core, byte, device or pod. */
export const UNIT = 1000n;

const MEASURED_IN_BYTES = /(^|[./])(memory|storage|ephemeral-storage|hugepages-[^/]+)$/;

/** Reads a Kubernetes resource list. `field` is its path, for errors. */
export function parseVector(list: unknown, field: string): Vector {
  const vector = new Map<string, bigint>();
  for (const [name, value] of Object.entries(fieldsOf(list, field))) {
    const path = `${field}[${name}]`;
    const milli = milliOf(parseQuantity(value, path));
    if (milli < 0n) throw new ResourceError(path, `${quoted(value)} must not be negative`);
    vector.set(name, milli);
  }
  return vector;
}

/** A Kubernetes resource list, sorted by name. */
export function formatVector(vector: Vector): Record<string, string> {
  const names = [...vector.keys()].sort();
  return Object.fromEntries(
    names.map((name) => [name, formatAmount(name, amountOf(vector, name))]),
  );
}

/** An exact quantity. Bytes take a binary suffix, unless a decimal one is shorter. */
export function formatAmount(resource: string, milli: bigint): string {
  const decimal = formatQuantity(quantityOfMilli(milli, "DecimalSI"));
  if (!isMeasuredInBytes(resource)) return decimal;
  const binary = formatQuantity(quantityOfMilli(milli, "BinarySI"));
  return Number.parseInt(binary) ** 2 <= Number.parseInt(decimal) ** 2 ? binary : decimal;
}

/** True of `memory`, and of quota names such as `requests.memory`. */
export function isMeasuredInBytes(resource: string): boolean {
  return MEASURED_IN_BYTES.test(resource);
}

export function amountOf(vector: Vector, resource: string): bigint {
  return vector.get(resource) ?? 0n;
}

export function addVectors(a: Vector, b: Vector): Vector {
  return combine(a, b, (x, y) => x + y);
}

export function sumVectors(vectors: Iterable<Vector>): Vector {
  const sum = new Map<string, bigint>();
  for (const vector of vectors) {
    for (const [name, milli] of vector) sum.set(name, amountOf(sum, name) + milli);
  }
  return sum;
}

/** May go negative, as an overcommitted node does. */
export function subtractVectors(a: Vector, b: Vector): Vector {
  return combine(a, b, (x, y) => x - y);
}

export function subtractToZero(a: Vector, b: Vector): Vector {
  return combine(a, b, (x, y) => (x > y ? x - y : 0n));
}

export function maxOfVectors(a: Vector, b: Vector): Vector {
  return combine(a, b, (x, y) => (x > y ? x : y));
}

/** `times` must be a whole number. */
export function scaleVector(vector: Vector, times: bigint | number): Vector {
  const factor = BigInt(times);
  return new Map(Array.from(vector, ([name, milli]) => [name, milli * factor]));
}

export function withoutZeros(vector: Vector): Vector {
  return new Map([...vector].filter(([, milli]) => milli !== 0n));
}

/** Whether `room` has all that `request` asks for. A request for none of a resource always fits. */
export function fitsWithin(request: Vector, room: Vector): boolean {
  for (const [name, milli] of request) if (milli > 0n && milli > amountOf(room, name)) return false;
  return true;
}

/** A missing name equals zero. */
export function equalVectors(a: Vector, b: Vector): boolean {
  for (const [name, milli] of a) if (milli !== amountOf(b, name)) return false;
  for (const [name, milli] of b) if (milli !== amountOf(a, name)) return false;
  return true;
}

function combine(a: Vector, b: Vector, operation: (x: bigint, y: bigint) => bigint): Vector {
  const result = new Map<string, bigint>();
  for (const [name, milli] of a) result.set(name, operation(milli, amountOf(b, name)));
  for (const [name, milli] of b) if (!a.has(name)) result.set(name, operation(0n, milli));
  return result;
}
