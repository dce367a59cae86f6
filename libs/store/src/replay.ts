import { hash } from "node:crypto";
import { canonicalText } from "@paddock/runtime";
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
    fingerprint: hash("sha256", canonicalText(request), "base64").slice(0, 16),
  };
}
