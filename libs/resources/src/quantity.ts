import { LONGEST_QUANTITY, pastLimit } from "@paddock/runtime/limits";
import { quoted, ResourceError } from "./error.ts";

export type QuantityFormat = "DecimalSI" | "BinarySI" | "DecimalExponent";

/** A Kubernetes quantity, exactly: billionths of the unit, and the style in which it was written. */
export interface Quantity {
  readonly nanos: bigint;
  readonly format: QuantityFormat;
}

const GRAMMAR = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|[eE]([+-]?\d+)|([numkMGTPE]?))$/;
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_PREFIXES = ["", "K", "M", "G", "T", "P", "E"];
const NANOS_IN_UNIT = 1_000_000_000n;
const NANOS_IN_MILLI = 1_000_000n;
/** Kubernetes caps a quantity with a binary suffix, and no other. */
const BINARY_CAP_NANOS = (2n ** 63n - 1n) * NANOS_IN_UNIT;
/** Keeps a short text from asking for an enormous number. */
const MAX_EXPONENT = 128;
/** Below this, whatever is read is also written within the limits, and so can be read again. */
const TOO_MANY_NANOS = 10n ** 100n * NANOS_IN_UNIT;

/** Reads what Kubernetes reads. A number, as YAML gives for `cpu: 1.5`, is taken as it prints. */
export function parseQuantity(input: unknown, field = ""): Quantity {
  const text = typeof input === "number" || typeof input === "bigint" ? String(input) : input;
  if (typeof text === "string" && text.length > LONGEST_QUANTITY) {
    throw new ResourceError(field, pastLimit(text.length, LONGEST_QUANTITY, "characters"));
  }
  const parts = typeof text === "string" && text !== "" ? GRAMMAR.exec(text) : null;
  if (!parts) {
    const problem = `${quoted(input)} is not a quantity: write it like 2, 500m, 1.5Gi or 10G`;
    throw new ResourceError(field, problem);
  }
  const [, sign, whole = "", fraction = "", binary, exponent, decimal = ""] = parts;
  if (Math.abs(Number(exponent ?? 0)) > MAX_EXPONENT) {
    throw new ResourceError(field, `${quoted(input)} has an exponent beyond ${MAX_EXPONENT}`);
  }

  let digits = BigInt(whole + fraction);
  if (binary) digits *= 1024n ** BigInt(BINARY_PREFIXES.indexOf(binary));
  const suffixPower = exponent ? Number(exponent) + 9 : 3 * DECIMAL_SUFFIXES.indexOf(decimal);
  const power = suffixPower - fraction.length;
  let nanos =
    power >= 0 ? digits * 10n ** BigInt(power) : divideOutwards(digits, 10n ** BigInt(-power));
  if (binary && nanos > BINARY_CAP_NANOS) nanos = BINARY_CAP_NANOS;
  if (nanos >= TOO_MANY_NANOS) {
    throw new ResourceError(field, `${quoted(input)} is too large: stay below 1e100`);
  }

  let format: QuantityFormat = exponent ? "DecimalExponent" : "DecimalSI";
  if (binary && (nanos === 0n || nanos >= NANOS_IN_UNIT)) format = "BinarySI";
  return { nanos: sign === "-" ? -nanos : nanos, format };
}

/** The shortest whole-number spelling in the quantity's own style, as Kubernetes prints it. */
export function formatQuantity({ nanos, format }: Quantity): string {
  if (nanos === 0n) return "0";
  const units = nanos / NANOS_IN_UNIT;
  const isWhole = units * NANOS_IN_UNIT === nanos;
  if (format === "BinarySI" && isWhole && (units >= 1024n || units <= -1024n)) {
    const [digits, steps] = factorOut(units, 1024n, BINARY_PREFIXES.length - 1);
    return steps === 0 ? `${digits}` : `${digits}${BINARY_PREFIXES[steps]}i`;
  }
  if (format === "DecimalExponent") {
    const [digits, steps] = factorOut(nanos, 1000n, Infinity);
    return steps === 3 ? `${digits}` : `${digits}e${3 * steps - 9}`;
  }
  const [digits, steps] = factorOut(nanos, 1000n, DECIMAL_SUFFIXES.length - 1);
  return `${digits}${DECIMAL_SUFFIXES[steps]}`;
}

/** The sum keeps the first term's style, unless that term is zero. */
export function addQuantities(a: Quantity, b: Quantity): Quantity {
  return { nanos: a.nanos + b.nanos, format: a.nanos === 0n ? b.format : a.format };
}

/** Thousandths, rounded away from zero: the precision at which the API server stores resources. */
export function milliOf({ nanos }: Quantity): bigint {
  return divideOutwards(nanos, NANOS_IN_MILLI);
}

export function quantityOfMilli(milli: bigint, format: QuantityFormat): Quantity {
  return { nanos: milli * NANOS_IN_MILLI, format };
}

function divideOutwards(value: bigint, divisor: bigint): bigint {
  return (value < 0n ? value - divisor + 1n : value + divisor - 1n) / divisor;
}

function factorOut(value: bigint, base: bigint, maxSteps: number): [digits: bigint, steps: number] {
  let digits = value;
  let steps = 0;
  for (; steps < maxSteps && digits % base === 0n; steps++) digits /= base;
  return [digits, steps];
}
