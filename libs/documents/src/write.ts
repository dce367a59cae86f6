import { defineScalarTag, dump, DUMP_SCHEMA, NOT_RESOLVED } from "js-yaml";
import { resolvePlain } from "./scalars.ts";

// The writer quotes what YAML 1.1 or 1.2 would misread. This adds what only Go would, like `0X1F`.
const goNumber = defineScalarTag("!go-number", {
  implicit: true,
  resolve: (text) => (typeof resolvePlain(text) === "number" ? text : NOT_RESOLVED),
  identify: () => false,
});

const schema = DUMP_SCHEMA.withTags(goNumber);

/** One YAML document, laid out like kubectl's, that holds what `JSON.stringify` would write. */
export function toYaml(value: unknown): string {
  const json: unknown = JSON.parse(JSON.stringify(value ?? null));
  return dump(json, { schema, seqNoIndent: true, lineWidth: -1, quoteStyle: "double" });
}
