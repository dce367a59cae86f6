// Builders for the config files' schemas. config.test.ts holds each schema to its parser.
import type { Schema } from "../json-schema.ts";

export type Keys = Readonly<Record<string, Schema>>;

/** Any single value, since YAML reads `42` and `true` as other than text. */
export const text = (description: string): Schema => ({
  description,
  type: ["string", "number", "boolean"],
});

export const list = (description: string, items: Schema): Schema => ({
  description,
  type: "array",
  items,
});

/** A map whose keys are the user's own. */
export const map = (description: string, values: Schema): Schema => ({
  description,
  type: "object",
  additionalProperties: values,
});

/** A map with fixed keys. It may be left empty, unless one of them is required. */
export const object = (description: string, keys: Keys, ...required: string[]): Schema => ({
  description,
  type: required.length > 0 ? "object" : ["object", "null"],
  properties: keys,
  additionalProperties: false,
  ...(required.length > 0 && { required }),
});

/** Either shape, under the description of the first. */
export const either = ({ description, ...first }: Schema, second: Schema): Schema => ({
  description,
  anyOf: [first, second],
});

export const DURATION = "[-+]?(0|((\\d+\\.?\\d*|\\.\\d+)(ns|us|µs|ms|s|m|h))+)";

export const document = (title: string, root: Schema): Schema => ({
  $schema: "http://json-schema.org/draft-07/schema#",
  title,
  ...root,
});
