import { invalidField } from "./errors.ts";

/** For a field that validation has made sure of. */
export function present<T>(field: T | undefined): T {
  if (field === undefined) throw new Error("a required field escaped validation");
  return field;
}

/**
 * The fields that an update changes. `fields` maps each path that a mask may name to whether the
 * request's value is set, which is what counts when there is no mask.
 */
export function maskedFields<Path extends string>(
  mask: readonly string[] | undefined,
  fields: Record<Path, boolean>,
): Set<Path> {
  const paths = Object.keys(fields) as Path[];
  if (!mask?.length) return new Set(paths.filter((path) => fields[path]));
  if (mask.includes("*")) return new Set(paths);
  // A mask that went through JSON has its paths in camelCase.
  const named = mask.map((path) => path.replace(/[A-Z]/g, (upper) => `_${upper.toLowerCase()}`));
  if (named.some((path) => !Object.hasOwn(fields, path))) {
    throw invalidField("update_mask", `may name only ${paths.join(", ")}`);
  }
  return new Set(paths.filter((path) => named.includes(path)));
}
