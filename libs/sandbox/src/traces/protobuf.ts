import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";

type Read = (reader: BinaryReader) => unknown;
type Field = readonly [name: string, read: Read, repeated?: "repeated"];

/** Reads a message, given its fields by number. Other fields are skipped. */
function fields(known: Readonly<Record<number, Field>>): Read {
  return (reader) => {
    const single: Record<string, unknown> = {};
    const lists: Record<string, unknown[]> = {};
    while (reader.pos < reader.len) {
      const [number, wireType] = reader.tag();
      const [name, read, repeated] = known[number] ?? [];
      if (wireType === WireType.StartGroup) throw new Error("OTLP has no groups");
      if (name === undefined || read === undefined) reader.skip(wireType);
      else if (repeated) (lists[name] ??= []).push(read(reader));
      else single[name] = read(reader);
    }
    return { ...single, ...lists };
  };
}

function message(known: Readonly<Record<number, Field>>): Read {
  const read = fields(known);
  return (reader) => read(new BinaryReader(reader.bytes()));
}

const text: Read = (reader) => reader.string();
const id: Read = (reader) => Buffer.from(reader.bytes()).toString("hex");
const time: Read = (reader) => String(reader.fixed64());
const enumeration: Read = (reader) => reader.int32();

// The numbers are those of opentelemetry/proto/{common,resource,trace}/v1.
const scalars: Readonly<Record<number, Field>> = {
  1: ["stringValue", text],
  2: ["boolValue", (reader) => reader.bool()],
  3: ["intValue", (reader) => String(reader.int64())],
  4: ["doubleValue", (reader) => reader.double()],
};
const array = message({ 1: ["values", message(scalars), "repeated"] });
const value = message({ ...scalars, 5: ["arrayValue", array] });
const attributes: Field = [
  "attributes",
  message({ 1: ["key", text], 2: ["value", value] }),
  "repeated",
];
const span = message({
  1: ["traceId", id],
  2: ["spanId", id],
  4: ["parentSpanId", id],
  5: ["name", text],
  6: ["kind", enumeration],
  7: ["startTimeUnixNano", time],
  8: ["endTimeUnixNano", time],
  9: attributes,
  11: ["events", message({ 2: ["name", text], 3: attributes }), "repeated"],
  13: ["links", message({ 1: ["traceId", id], 2: ["spanId", id] }), "repeated"],
  15: ["status", message({ 2: ["message", text], 3: ["code", enumeration] })],
});
const resourceSpans = message({
  1: ["resource", message({ 1: attributes })],
  2: ["scopeSpans", message({ 2: ["spans", span, "repeated"] }), "repeated"],
});
const request = fields({ 1: ["resourceSpans", resourceSpans, "repeated"] });

/** Turns an ExportTraceServiceRequest into its JSON form, so that one parser serves both. */
export function decodeExportRequest(body: Uint8Array): unknown {
  return request(new BinaryReader(body));
}
