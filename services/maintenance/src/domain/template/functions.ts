import { Fault } from "./error.ts";
import { sprint, sprintf, sprintln, UNPRINTABLE } from "./format.ts";
import {
  BOOL,
  compareText,
  countArguments,
  entriesOf,
  INT,
  isComposite,
  isTrue,
  ownValue,
  sizeOf,
  STRING,
  type Type,
  typeName,
  type Value,
  valueOf,
} from "./values.ts";

export interface Builtin {
  readonly least: number;
  readonly most: number;
  /** Undefined if it depends on the arguments. */
  readonly result: Type | undefined;
  /** An argument of this truth is the last to be evaluated. */
  readonly stopsAt?: boolean;
  call(args: readonly Value[]): Value;
}

type Call = Builtin["call"];

const exactly = (count: number, result: Type, call: Call): Builtin => ({
  least: count,
  most: count,
  result,
  call,
});
const atLeast = (least: number, result: Type | undefined, call: Call): Builtin => ({
  least,
  most: Infinity,
  result,
  call,
});
const lastValue = atLeast(1, undefined, (args) => args.at(-1));

const HTML = new Map(
  Object.entries({
    '"': "&#34;",
    "'": "&#39;",
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    "\0": "\uFFFD",
  }),
);

/** Go's own, but for `call`: nothing that a template can reach is a function. */
const BUILTINS = new Map<string, Builtin>(
  Object.entries({
    and: { ...lastValue, stopsAt: false },
    or: { ...lastValue, stopsAt: true },
    not: exactly(1, BOOL, ([value]) => !isTrue(value)),
    eq: atLeast(2, BOOL, ([value, ...others]) => others.some((other) => equal(value, other))),
    ne: exactly(2, BOOL, ([a, b]) => !equal(a, b)),
    lt: exactly(2, BOOL, ([a, b]) => compare(a, b) < 0),
    le: exactly(2, BOOL, ([a, b]) => compare(a, b) <= 0),
    gt: exactly(2, BOOL, ([a, b]) => compare(a, b) > 0),
    ge: exactly(2, BOOL, ([a, b]) => compare(a, b) >= 0),
    len: exactly(1, INT, ([value]) => BigInt(lengthOf(value))),
    index: atLeast(1, undefined, ([value, ...keys]) => keys.reduce(index, value)),
    slice: { least: 1, most: 4, result: undefined, call: slice },
    print: atLeast(0, STRING, sprint),
    println: atLeast(0, STRING, sprintln),
    printf: atLeast(1, STRING, printf),
    html: escaper((character) => HTML.get(character) ?? character),
    js: escaper(escapeForScript),
    urlquery: escaper(escapeForQuery),
  }),
);

export function builtinFor(name: string, argumentCount: number): Builtin {
  const builtin = BUILTINS.get(name);
  if (!builtin) {
    throw new Fault(`there is no function ${name}: there are ${[...BUILTINS.keys()].join(", ")}`);
  }
  const { least, most } = builtin;
  if (argumentCount >= least && argumentCount <= most) return builtin;
  const [bound, count] = argumentCount < least ? ["at least ", least] : ["at most ", most];
  throw new Fault(`${name} takes ${least === most ? "" : bound}${countArguments(count)}`);
}

function equal(a: Value, b: Value): boolean {
  if ((a ?? null) === null || (b ?? null) === null) return (a ?? null) === (b ?? null);
  if (typeof a !== typeof b || isComposite(a)) throw incomparable(a, b);
  return a === b;
}

function compare(a: Value, b: Value): number {
  if (typeof a === "string" && typeof b === "string") return compareText(a, b);
  if (typeof a === "bigint" && typeof b === "bigint") return Number(a - b);
  if (typeof a === "number" && typeof b === "number") return a - b;
  throw incomparable(a, b);
}

function incomparable(a: Value, b: Value): Fault {
  return new Fault(`cannot compare ${typeName(a)} with ${typeName(b)}`);
}

function lengthOf(value: Value): number {
  if (typeof value === "string") return Buffer.byteLength(value);
  if (isComposite(value) && value.type.element) return sizeOf(value);
  throw new Fault(`type ${typeName(value)} has no length`);
}

function index(value: Value, key: Value): Value {
  if (typeof value === "string") {
    return BigInt(Buffer.from(value).readUInt8(position(key, 0, lengthOf(value) - 1)));
  }
  if (!isComposite(value) || !value.type.element)
    throw new Fault(`cannot index ${typeName(value)}`);
  if (value.type.kind === "list")
    return entriesOf(value)[position(key, 0, lengthOf(value) - 1)]?.[1];
  if (typeof key !== "string") throw new Fault(`a map's key must be text, not ${typeName(key)}`);
  return valueOf(value.type.element, ownValue(value.data, key));
}

function slice([value, ...bounds]: readonly Value[]): Value {
  const length = lengthOf(value);
  let last = 0;
  const [from = 0, to = length] = bounds.map((bound) => (last = position(bound, last, length)));
  if (typeof value === "string" && bounds.length < 3)
    return Buffer.from(value).toString("utf8", from, to);
  if (isComposite(value) && value.type.kind === "list") {
    return { type: value.type, data: Array.isArray(value.data) ? value.data.slice(from, to) : [] };
  }
  throw new Fault(`cannot slice ${typeName(value)} in that way`);
}

function position(value: Value, least: number, most: number): number {
  if (typeof value !== "bigint") throw new Fault(`an index must be an int, not ${typeName(value)}`);
  if (value < least || value > most) throw new Fault(`index ${value} is out of range`);
  return Number(value);
}

function printf([layout, ...values]: readonly Value[]): string {
  if (typeof layout !== "string") throw new Fault("printf's first argument must be text");
  return sprintf(layout, values);
}

function escaper(escape: (character: string) => string): Builtin {
  return atLeast(0, STRING, (args) => Array.from(sprint(args.map(printable)), escape).join(""));
}

/** What `{{…}}` prints for no value. */
export function printable(value: Value): Value {
  return value === undefined ? "<no value>" : value;
}

function escapeForScript(character: string): string {
  if ("\\'\"".includes(character)) return `\\${character}`;
  const plain =
    character === "\x7f" || !("<>&=".includes(character) || UNPRINTABLE.test(character));
  return plain ? character : `\\u${hex(character.codePointAt(0) ?? 0, 4)}`;
}

function escapeForQuery(character: string): string {
  if (/[\w.~-]/.test(character)) return character;
  if (character === " ") return "+";
  return Array.from(Buffer.from(character), (byte) => `%${hex(byte, 2)}`).join("");
}

function hex(number: number, length: number): string {
  return number.toString(16).toUpperCase().padStart(length, "0");
}
