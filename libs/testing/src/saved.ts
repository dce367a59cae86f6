import { dump, load } from "js-yaml";

/** A name for a way to save a file, and the bytes that it gives. */
export type Saved = [form: string, bytes: Buffer];

/** A text as editors and shells save it. */
export function savedText(text: string): Saved[] {
  const windows = `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  return [
    ["with no last line end", Buffer.from(text.trimEnd())],
    ["with a byte order mark and CRLF", Buffer.from(windows)],
    ["as UTF-16LE", Buffer.from(windows, "utf16le")],
    ["as UTF-16BE", Buffer.from(windows, "utf16le").swap16()],
  ];
}

/** One YAML document as it may be saved, and in the other spellings that mean the same. */
export function savedYaml(text: string): Saved[] {
  const value: unknown = load(text);
  const spellings = {
    "among empty documents": `---\n# none\n---\n${text}\n---\n`,
    "with tabs after its top keys": dump(value).replace(/^([\w-]+:)(?: |$)/gm, "$1\t"),
    "with anchors and merge keys": withMerges(value, new Map()),
    "as JSON": JSON.stringify(value),
    "as tab-indented JSON": JSON.stringify(value, undefined, "\t"),
  };
  return [
    ...savedText(text),
    ...Object.entries(spellings).map(([form, spelt]): Saved => [form, Buffer.from(spelt)]),
  ];
}

/** Every map gets its entries from `<<`, and every repeated value is an alias. */
function withMerges(value: unknown, anchors: Map<string, string>): string {
  const json = JSON.stringify(value);
  const earlier = anchors.get(json);
  if (earlier) return `*${earlier} `;
  const anchor = `a${anchors.size}`;
  anchors.set(json, anchor);
  if (typeof value !== "object" || value === null) return `&${anchor} ${json}`;
  if (Array.isArray(value)) {
    return `&${anchor} [${value.map((item) => withMerges(item, anchors)).join(", ")}]`;
  }
  const entries = Object.entries(value).map(
    ([key, item]) => `${JSON.stringify(key)}: ${withMerges(item, anchors)}`,
  );
  return `&${anchor} {<<: {${entries.join(", ")}}}`;
}
