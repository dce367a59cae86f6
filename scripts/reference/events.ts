// The events, as an AsyncAPI 3 document.
import { type DescField, type DescMessage, ScalarType } from "@bufbuild/protobuf";
import manifest from "../../package.json" with { type: "json" };
import type { Schema } from "./json-schema.ts";
import { commentOf, isOurs, packageOf, services, type Type, typesOf } from "./protos.ts";

const text = (description: string): Schema => ({ type: "string", description });

const HEADERS = {
  "ce-specversion": { type: "string", const: "1.0" },
  "ce-id": text("Epoch and sequence. Deduplicate on it. It is also a cursor for Watch."),
  "ce-source": text("/paddock/ and the service's name."),
  "ce-type": text("The NATS subject."),
  "ce-subject": text("The id or name of what the event is about, percent-encoded."),
  "ce-time": { ...text("When it was decided."), format: "date-time" },
  "ce-sequence": text("Rises by exactly one with each event of a service. Padded with zeros."),
  "ce-epoch": text("Rises when the service's store is restored."),
  "ce-datacontenttype": { type: "string", const: "application/json" },
} satisfies Record<string, Schema>;

const TRACE_HEADERS = {
  traceparent: text("W3C trace context of the call that caused the event."),
  tracestate: text("Goes with traceparent."),
};

const WELL_KNOWN: Readonly<Record<string, Schema>> = {
  "google.protobuf.Timestamp": { type: "string", format: "date-time" },
  "google.protobuf.Duration": { type: "string", pattern: "^-?\\d+(\\.\\d+)?s$" },
};

const SCALARS: Readonly<Partial<Record<ScalarType, Schema>>> = {
  [ScalarType.STRING]: { type: "string" },
  [ScalarType.BYTES]: { type: "string", format: "byte" },
  [ScalarType.BOOL]: { type: "boolean" },
  [ScalarType.INT32]: { type: "integer" },
  [ScalarType.INT64]: { type: "integer", format: "int64" },
  [ScalarType.DOUBLE]: { type: "number" },
};

export function asyncApi(): object {
  const schemas: Record<string, Schema> = {
    headers: {
      type: "object",
      properties: { ...HEADERS, ...TRACE_HEADERS },
      required: Object.keys(HEADERS),
    },
  };
  const channels: Record<string, object> = {};
  const operations: Record<string, object> = {};
  const messages: Record<string, object> = {};

  for (const service of services.map(packageOf)) {
    const body = eventBodyOf(service);
    messages[body.name] = {
      headers: { $ref: "#/components/schemas/headers" },
      payload: refer(body, schemas),
    };
    for (const subject of subjectsOf(body)) {
      channels[subject] = {
        address: subject,
        description: `On the JetStream stream PADDOCK_${service.toUpperCase()}.`,
        messages: { event: { $ref: `#/components/messages/${body.name}` } },
      };
      operations[subject] = { action: "send", channel: { $ref: `#/channels/${subject}` } };
    }
  }
  return {
    asyncapi: "3.0.0",
    info: {
      title: "Paddock's events",
      version: manifest.version,
      description:
        "CloudEvents in binary mode on NATS JetStream, at least once and in order. A field at " +
        "its default is left out, and later versions may add fields, enum values and subjects. " +
        "Generated from the protos by `npm run generate`.",
    },
    defaultContentType: "application/json",
    channels,
    operations,
    components: { messages, schemas },
  };
}

/** The type of every event, which is also its subject. */
export function eventTypes(): string[] {
  return services.map(packageOf).map(eventBodyOf).flatMap(subjectsOf);
}

function eventBodyOf(service: string): DescMessage {
  const body = typesOf(service).find(({ name }) => name.toLowerCase() === `${service}event`);
  if (body?.kind !== "message") throw new Error(`${service} has no message for its events`);
  return body;
}

/** The body's comment lists them as `entity.verb` or `entity.{verb,verb}`, with a column of remarks beside. */
function subjectsOf(body: DescMessage): string[] {
  const lists = commentOf(body).replace(/,  +\S.*\n */g, ",");
  return [...lists.matchAll(/^ {2,}(\w+)\.(\w+|\{[\w,\s]+\})/gm)].flatMap(
    ([, entity, verbs = ""]) =>
      Array.from(
        verbs.matchAll(/\w+/g),
        ([verb]) => `paddock.${packageOf(body)}.v1.${entity}.${verb}`,
      ),
  );
}

/** Adds the type, and all that it holds, to `schemas`. */
function refer(type: Type, schemas: Record<string, Schema>): Schema {
  const { typeName } = type;
  if (!isOurs(type)) return known(WELL_KNOWN[typeName], typeName);
  if (!(typeName in schemas)) {
    // Entered first, since a message may hold itself.
    schemas[typeName] = {};
    const shape: Schema =
      type.kind === "enum"
        ? { type: "string", enum: type.values.map(({ name }) => name) }
        : {
            type: "object",
            properties: Object.fromEntries(
              type.fields.map((field) => [field.jsonName, fieldSchema(field, schemas)]),
            ),
          };
    schemas[typeName] = described(shape, commentOf(type));
  }
  return { $ref: `#/components/schemas/${typeName}` };
}

function fieldSchema(field: DescField, schemas: Record<string, Schema>): Schema {
  const named = field.message ?? field.enum;
  const value = named
    ? refer(named, schemas)
    : known(field.scalar && SCALARS[field.scalar], field.toString());
  const comment = commentOf(field);
  if (field.fieldKind === "list") return described({ type: "array", items: value }, comment);
  if (field.fieldKind === "map") {
    return described({ type: "object", additionalProperties: value }, comment);
  }
  return described(value, comment);
}

function described(schema: Schema, description: string): Schema {
  if (description === "") return schema;
  // Draft 7 ignores whatever stands beside a $ref.
  return schema.$ref ? { description, allOf: [schema] } : { description, ...schema };
}

function known(schema: Schema | undefined, what: string): Schema {
  if (!schema) throw new Error(`scripts/reference/events.ts has no JSON form for ${what}`);
  return schema;
}
