// What a request's schema says of the size of each field.
import { type core, registry } from "zod";

export interface Bound {
  readonly most: number;
  readonly unit: "characters" | "bytes" | "items" | "entries";
  readonly key?: Schema;
  readonly item?: Schema;
}

export type Schema = core.$ZodType | undefined;

/** A schema that is refined keeps its entry. */
export const bounds = registry<{ [Key in keyof Bound]: unknown }>();

export function boundOf(schema: Schema): Bound | undefined {
  const inner = unwrap(schema);
  return inner && (bounds.get(inner) as Bound | undefined);
}

export function fieldOf(message: Schema, name: string): Schema {
  const definition = definitionOf(unwrap(message));
  return definition?.type === "object" ? definition.shape[name] : undefined;
}

function definitionOf(schema: Schema): core.$ZodTypes["_zod"]["def"] | undefined {
  return schema?._zod.def as core.$ZodTypes["_zod"]["def"] | undefined;
}

function unwrap(schema: Schema): Schema {
  const definition = definitionOf(schema);
  return definition && "innerType" in definition ? unwrap(definition.innerType) : schema;
}
