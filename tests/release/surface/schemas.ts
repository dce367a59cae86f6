import type { Schema } from "../../../scripts/reference/json-schema.ts";
import type { Surface } from "./surface.ts";

/** Every key of a file that a JSON Schema describes, with the values that it takes. */
export function addSchema(surface: Surface, name: string, root: Schema): void {
  const visit = (subject: string, schema: Schema, within: readonly string[]): void => {
    const { $ref, properties = {}, additionalProperties: rest, items, required = [] } = schema;
    surface.add(subject, ...valuesOf(schema), ...required.map((key) => `needs ${key}`));
    if ($ref && !within.includes($ref)) visit(subject, resolve(root, $ref), [...within, $ref]);
    for (const [key, value] of Object.entries(properties))
      visit(`${subject}.${key}`, value, within);
    if (typeof rest === "object") visit(`${subject}.*`, rest, within);
    if (items) visit(`${subject}[]`, items, within);
    for (const part of [...(schema.anyOf ?? []), ...(schema.allOf ?? [])]) {
      visit(subject, part, within);
    }
    if (schema.if && schema.then) visit(subject + conditionOf(schema.if), schema.then, within);
  };
  visit(`${name} $`, root, []);
}

function valuesOf(schema: Schema): string[] {
  const listed = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  const values = listed?.map((value) => JSON.stringify(value)) ?? [schema.type ?? []].flat();
  return values.map((value) => `takes ${value}`);
}

function resolve(root: Schema, $ref: string): Schema {
  const [, ...keys] = $ref.split("/");
  return keys.reduce((schema, key) => schema[key], root);
}

/** As in `<type=hasLabel>`. */
function conditionOf({ properties = {} }: Schema): string {
  const tests = Object.entries(properties).map(([key, { const: value }]) => `${key}=${value}`);
  return `<${tests.join()}>`;
}
