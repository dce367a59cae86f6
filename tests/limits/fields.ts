// Every text, list and map of every request, found in the protos, with a way to fill each.
import {
  createFileRegistry,
  type DescField,
  type DescMessage,
  fromBinary,
  ScalarType,
} from "@bufbuild/protobuf";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { descriptorSetBase64 } from "@paddock/api/descriptors";

export interface Field {
  /** As errors name it. */
  readonly path: string;
  readonly kind: "text" | "count";
  /** A request with nothing but this field, of this many characters or items. */
  fill(size: number): Uint8Array;
}

const registry = createFileRegistry(
  fromBinary(FileDescriptorSetSchema, Buffer.from(descriptorSetBase64, "base64")),
);

const METHODS = [...registry.files].flatMap((file) =>
  file.services.flatMap(({ methods }) => methods),
);
const REQUESTS = new Set(METHODS.map(({ input }) => input));

export function rpcsOf(service: string) {
  return METHODS.filter(({ parent }) => parent.typeName.startsWith(`paddock.${service}.`)).map(
    (method) => ({
      name: method.name,
      route: `/${method.parent.typeName}/${method.name}`,
      fields: fieldsOf(method.input),
    }),
  );
}

function fieldsOf(message: DescMessage): Field[] {
  return message.fields.flatMap((field): Field[] => {
    const { name, number, fieldKind } = field;
    if (fieldKind !== "list" && fieldKind !== "map") return inside(name, number, valuesOf(field));
    const items =
      fieldKind === "list"
        ? valuesOf(field)
        : [...inside(".key", 1, [TEXT]), ...inside(".value", 2, valuesOf(field))];
    const count = { path: name, kind: "count", fill: (size) => many(field, size) } satisfies Field;
    return [count, ...inside(`${name}[0]`, number, items)];
  });
}

const TEXT: Field = { path: "", kind: "text", fill: (size) => Buffer.alloc(size, "a") };

function valuesOf({ message, scalar }: DescField): Field[] {
  // Plan and Draw take other methods' requests whole, with their schemas.
  if (message && REQUESTS.has(message)) return [];
  if (message) return fieldsOf(message).map((each) => ({ ...each, path: `.${each.path}` }));
  return scalar === ScalarType.STRING ? [TEXT] : [];
}

function inside(prefix: string, number: number, fields: readonly Field[]): Field[] {
  return fields.map((field) => ({
    path: prefix + field.path,
    kind: field.kind,
    fill: (size) => wrapped(number, field.fill(size)),
  }));
}

function wrapped(number: number, bytes: Uint8Array): Uint8Array {
  return new BinaryWriter().tag(number, WireType.LengthDelimited).bytes(bytes).finish();
}

/** The smallest items that there are. A map's keys differ, as far as any limit on them goes. */
function many(field: DescField, size: number): Uint8Array {
  if (field.fieldKind === "list" && field.packed)
    return wrapped(field.number, Buffer.alloc(size, 1));
  const empty = wrapped(field.number, Buffer.alloc(0));
  if (field.fieldKind === "list" || size > 20_000) return Buffer.alloc(size * empty.length, empty);
  const entry = (at: number) => wrapped(field.number, wrapped(1, Buffer.from(`k${at}`)));
  return Buffer.concat(Array.from({ length: size }, (_, at) => entry(at)));
}
