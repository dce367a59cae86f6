/** Whether two values would be stored alike: key order and undefined fields do not count. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (!isObject(a) || !isObject(b)) return a === b;
  const own = (of: Record<string, unknown>, key: string): unknown =>
    Object.hasOwn(of, key) ? of[key] : undefined;
  return [...Object.keys(a), ...Object.keys(b)].every((key) => sameJson(own(a, key), own(b, key)));
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
