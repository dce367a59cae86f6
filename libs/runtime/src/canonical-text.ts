/** Text to hash a request by. It ignores the order of a map, which a client may change. */
export function canonicalText(value: unknown): string {
  if (typeof value !== "object" || value === null || value instanceof Date) {
    return typeof value === "bigint" ? String(value) : (JSON.stringify(value) ?? "");
  }
  if (Array.isArray(value)) return `[${value.map(canonicalText).join()}]`;
  let text = "";
  for (const key of Object.keys(value).toSorted()) {
    const field = (value as Record<string, unknown>)[key];
    if (field !== undefined) text += `${key}:${canonicalText(field)},`;
  }
  return `{${text}}`;
}
