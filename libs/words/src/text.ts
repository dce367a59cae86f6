import { formatDuration } from "@paddock/runtime/duration";

/** Such as `1 object` or `2 objects`. */
export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** `HOLD_PHASE_DRAINED`, given its prefix `HOLD_PHASE`, as `drained`. */
export function enumInWords(value: string, prefix: string): string {
  return value
    .slice(prefix.length + 1)
    .toLowerCase()
    .replaceAll("_", " ");
}

/** Such as `2030-01-31T09:00:00Z`. */
export function timestamp(time: Date | undefined): string | undefined {
  return time?.toISOString().replace(/\.\d+Z$/, "Z");
}

/** A duration at the precision that a person reads: `250ms`, `42s`, `3h20m`. */
export function roughly(ms: number): string {
  const stepMs = ms < 1000 ? 1 : ms < 3_600_000 ? 1000 : 60_000;
  return formatDuration(Math.round(Math.max(0, ms) / stepMs) * stepMs);
}

export function ageOf(time: Date | undefined): string | undefined {
  return time && roughly(Date.now() - time.getTime());
}
