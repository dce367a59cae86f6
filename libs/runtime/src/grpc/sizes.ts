// Holds a request to its schema's limits while it is still bytes. Two bytes can stand for a whole
// message, so a request that is decoded first can take hundreds of times its size.
import {
  createFileRegistry,
  type DescField,
  type DescMessage,
  type FileRegistry,
  fromBinary,
  ScalarType,
} from "@bufbuild/protobuf";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { descriptorSetBase64 } from "@paddock/api/descriptors";
import { tooLarge } from "../access/refusals.ts";
import { invalidField } from "../errors.ts";
import { LONGEST_TEXT, MOST_ITEMS, MOST_VALUES, overLimit, pastLimit } from "../limits.ts";
import { type Bound, boundOf, fieldOf, type Schema } from "./bounds.ts";

const ANY_TEXT: Bound = { most: LONGEST_TEXT, unit: "characters" };
const ANY_LIST: Bound = { most: MOST_ITEMS, unit: "items" };
const ANY_MAP: Bound = { most: MOST_ITEMS, unit: "entries" };
/** In UTF-8, for one unit of a string's length. */
const MOST_BYTES_A_CHARACTER = 3;

/** How one field is measured. */
interface Part {
  readonly name: string;
  /** Of a list or a map. */
  readonly count?: Bound | undefined;
  readonly text?: Bound | undefined;
  readonly message?: Shape | undefined;
  /** Many numbers may come as one value. */
  readonly isPacked?: boolean;
}

/** By the field's number. */
type Shape = ReadonlyMap<number, Part>;

let descriptors: FileRegistry | undefined;

/** Gives the check of one method's requests. It throws an ApiError, or any error for bad bytes. */
export function sizeCheck(
  service: string,
  method: string,
  schema: Schema,
): (bytes: Buffer) => void {
  let shape: Shape | undefined;
  return (bytes) => {
    // Most requests are too short to pass any limit that their schema does not check afterwards.
    if (bytes.length <= MOST_ITEMS) return;
    shape ??= requestShape(service, method, schema);
    if (shape.size > 0) new Measuring(bytes).message(shape, bytes.length);
  };
}

function requestShape(service: string, method: string, schema: Schema): Shape {
  if (!descriptors) {
    const set = fromBinary(FileDescriptorSetSchema, Buffer.from(descriptorSetBase64, "base64"));
    for (const file of set.file) file.sourceCodeInfo = undefined;
    descriptors = createFileRegistry(set);
  }
  const rpc = descriptors.getService(service)?.methods.find(({ name }) => name === method);
  return rpc ? shapeOf(rpc.input, schema) : new Map();
}

function shapeOf(message: DescMessage, schema: Schema): Shape {
  return new Map(
    message.fields.map((field) => [field.number, partOf(field, fieldOf(schema, field.localName))]),
  );
}

function partOf(field: DescField, schema: Schema): Part {
  const { name } = field;
  const bound = boundOf(schema);
  const valueOf = (of: Schema): Pick<Part, "text" | "message"> => ({
    text: field.scalar === ScalarType.STRING ? (boundOf(of) ?? ANY_TEXT) : undefined,
    message: field.message && shapeOf(field.message, of),
  });
  if (field.fieldKind === "list") {
    return { name, count: bound ?? ANY_LIST, isPacked: field.packed, ...valueOf(bound?.item) };
  }
  if (field.fieldKind !== "map") return { name, ...valueOf(schema) };
  const entry = new Map<number, Part>([
    [1, { name: "key", text: boundOf(bound?.key) ?? ANY_TEXT }],
    [2, { name: "value", ...valueOf(bound?.item) }],
  ]);
  return { name, count: bound ?? ANY_MAP, message: entry };
}

/** One pass over one request, which keeps nothing of it. */
class Measuring {
  readonly #bytes: Buffer;
  readonly #reader: BinaryReader;
  /** Names and indexes, down to the field that is being read. */
  readonly #path: (string | number)[] = [];
  #values = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
    this.#reader = new BinaryReader(bytes);
  }

  message(shape: Shape, end: number): void {
    const reader = this.#reader;
    const counts: number[] = [];
    let overfull: { number: number; name: string; count: Bound } | undefined;
    while (reader.pos < end) {
      const tag = reader.uint32();
      const number = tag >>> 3;
      const wireType: WireType = tag & 7;
      if (number === 0) throw new Error("no field has the number 0");
      const part = shape.get(number);
      const hasLength = wireType === WireType.LengthDelimited;
      const length = hasLength ? reader.uint32() : 0;
      const next = reader.pos + length;
      if (next > end) throw new Error("a field is longer than its message");

      const index = counts[number] ?? 0;
      if (part?.count) {
        // Packed lists hold only enums here, at a byte each.
        const total = (counts[number] = index + (part.isPacked && hasLength ? length : 1));
        if (total > part.count.most) overfull ??= { number, name: part.name, count: part.count };
      }
      // From there on the rest is only counted, so that the refusal can say how many came.
      if (!overfull) {
        if (++this.#values > MOST_VALUES) throw tooLarge(overLimit(MOST_VALUES, "values"));
        if (part && hasLength) this.#value(part, index, next);
      }
      if (hasLength) reader.pos = next;
      else reader.skip(wireType, number);
    }
    if (reader.pos > end) throw new Error("a field is longer than its message");
    if (!overfull) return;
    this.#path.push(overfull.name);
    this.#refuse(counts[overfull.number] ?? 0, overfull.count);
  }

  #value({ name, count, text, message }: Part, index: number, end: number): void {
    const depth = this.#path.length;
    this.#path.push(name);
    if (count) this.#path.push(index);
    if (message) this.message(message, end);
    else if (text) this.#text(text, this.#reader.pos, end);
    this.#path.length = depth;
  }

  #text(bound: Bound, start: number, end: number): void {
    const bytes = end - start;
    if (bytes <= bound.most) return;
    if (bound.unit === "bytes") this.#refuse(bytes, bound);
    if (bytes > bound.most * MOST_BYTES_A_CHARACTER) {
      throw invalidField(this.#field, `${pastLimit(bytes, bound.most, "bytes")} characters`);
    }
    const { length } = this.#bytes.toString("utf8", start, end);
    if (length > bound.most) this.#refuse(length, bound);
  }

  #refuse(amount: number, { most, unit }: Bound): never {
    throw invalidField(this.#field, pastLimit(amount, most, unit));
  }

  get #field(): string {
    const steps = this.#path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`));
    return steps.join("").slice(1);
  }
}
