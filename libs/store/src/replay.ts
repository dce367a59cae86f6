import { hash } from "node:crypto";
import type { Log } from "./statements.ts";

/** Marks a write that takes effect once, however often it is sent. */
export interface Replay {
  readonly key: string;
  /** Tells a retry from another request that reuses the id. */
  readonly fingerprint: string;
}

export type ReplayRow = { key: string; time: number; fingerprint: string; result: string };

export const REPLAYS: Log<keyof ReplayRow> = {
  table: "replays",
  columns: ["key", "time", "fingerprint", "result"],
};

/** Well beyond any client's retries. */
export const REPLAY_RETENTION_MS = 10 * 60_000;

/** A request id belongs to one caller and one method. A request without one is never replayed. */
export function replayOf(
  caller: string,
  method: string,
  request: { readonly requestId: string },
): Replay | undefined {
  if (request.requestId === "") return undefined;
  return {
    key: JSON.stringify([caller, method, request.requestId]),
    fingerprint: hash("sha256", canonical(request), "base64").slice(0, 16),
  };
}

/** Ignores the order of a map's entries, which a client may change between attempts. */
function canonical(value: unknown): string {
  if (typeof value !== "object" || value === null || value instanceof Date) {
    return JSON.stringify(value);
  }
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  let text = "";
  for (const key of Object.keys(value).toSorted()) {
    const field = (value as Record<string, unknown>)[key];
    if (field !== undefined) text += `${key}:${canonical(field)},`;
  }
  return `{${text}}`;
}
