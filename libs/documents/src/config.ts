import type { Field } from "./field.ts";
import { nameOf } from "./nodes.ts";
import type { Problems } from "./problems.ts";
import { objectsIn, Reader } from "./read.ts";

/**
 * The one config in a file: a bare document, or a value of a ConfigMap among other manifests.
 * `topKeys` tell it from a ConfigMap's other values: it has one of them at its top, in any case.
 */
export function readConfig(
  bytes: Uint8Array,
  problems: Problems,
  topKeys: readonly string[],
): Field | undefined {
  const reader = new Reader(problems);
  const objects = [...reader.file(bytes)].flatMap((document) => [...objectsIn(document)]);
  const [config, ...others] = objects.flatMap((object) => {
    const kind = object.get("kind");
    if (kind.scalar?.value === "ConfigMap") return configsIn(object, reader, topKeys);
    return !kind.present || hasTopKey(object, topKeys) ? [object] : [];
  });

  if (config) {
    for (const other of others) {
      other.error(`is a second config, after the one on line ${config.line}: a file holds one`);
    }
  } else if (!problems.failed) {
    const wanted = topKeys.join(" or ");
    const message = `holds no config: no document or ConfigMap value has ${wanted} at its top`;
    problems.error(1, "", objects.length === 0 ? "is empty" : message);
  }
  return config;
}

function configsIn(configMap: Field, reader: Reader, topKeys: readonly string[]): Field[] {
  return configMap
    .get("data")
    .entries()
    .flatMap(([, { scalar }]) =>
      scalar && looksLikeConfig(scalar.text, topKeys) ? [...reader.embedded(scalar)] : [],
    )
    .filter((document) => hasTopKey(document, topKeys));
}

/** Decided before parsing, so that a broken config is reported and a shell script is not. */
function looksLikeConfig(text: string, topKeys: readonly string[]): boolean {
  const [, indent = "", first] = /^\uFEFF?( *)(?!---)([^\s#%])/m.exec(text) ?? [];
  const start = first === "{" ? "[\\s{,]" : `^\\uFEFF?${indent}`;
  return new RegExp(`${start}["']?(?:${topKeys.join("|")})["']?[ \\t]*:`, "im").test(text);
}

function hasTopKey({ node }: Field, topKeys: readonly string[]): boolean {
  const wanted = topKeys.map((key) => key.toLowerCase());
  return node?.kind === "map" && node.entries.some((e) => wanted.includes(nameOf(e).toLowerCase()));
}
