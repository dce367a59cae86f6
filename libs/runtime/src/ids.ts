import { randomUUID } from "node:crypto";

/** A version 7 UUID. These sort by time, which keeps the indexes that hold them append-only. */
export function timeOrderedId(nowMs: number): string {
  const time = Math.trunc(nowMs).toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}
