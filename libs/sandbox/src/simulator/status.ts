import { isRecord, type Condition } from "@paddock/kube/objects";

/** Whether `actual` has all that `wanted` has. The server adds empty fields of its own. */
export function covers(actual: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted)) {
    if (!Array.isArray(actual)) return wanted.length === 0;
    return actual.length === wanted.length && wanted.every((item, at) => covers(actual[at], item));
  }
  if (!isRecord(wanted)) return wanted === undefined || actual === wanted;
  const fields = isRecord(actual) ? actual : {};
  return Object.entries(wanted).every(([key, value]) => covers(fields[key], value));
}

/** The conditions with these set. One whose status is unchanged keeps its transition time. */
export function withConditions(
  existing: readonly Condition[] | undefined,
  updates: readonly Condition[],
  nowMs: number,
): Condition[] {
  const byType = new Map(existing?.map((condition) => [condition.type, condition]));
  for (const update of updates) {
    const old = byType.get(update.type);
    const since = old?.status === update.status ? old.lastTransitionTime : undefined;
    byType.set(update.type, { ...update, lastTransitionTime: since ?? timestamp(nowMs) });
  }
  return [...byType.values()];
}

export function statusOf(holds: boolean): string {
  return holds ? "True" : "False";
}

/** In whole seconds, as the server stores it. */
export function timestamp(epochMs: number): string {
  return new Date(epochMs).toISOString().replace(/\.\d+Z$/, "Z");
}
