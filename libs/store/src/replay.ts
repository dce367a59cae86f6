import { hash } from "node:crypto";
import { type Call, canonicalText } from "@paddock/runtime";
import type { WriteOptions } from "./batch.ts";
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

const UNSPECIFIED_ENUM = /^[A-Z\d_]+_UNSPECIFIED$/;

/** Well beyond any client's retries. */
export const REPLAY_RETENTION_MS = 10 * 60_000;

/** A request that changes something, and the call that brought it. */
export interface Mutation {
  readonly call: Call;
  readonly request: { readonly requestId: string; readonly validateOnly?: boolean };
}

/** A request id belongs to one caller and one method. Without one, or to validate, nothing is replayed. */
export function replayOf({ call, request }: Mutation): Replay | undefined {
  if (request.requestId === "" || request.validateOnly) return undefined;
  return {
    key: JSON.stringify([call.caller.name, call.method, request.requestId]),
    fingerprint: hash("sha256", canonicalText(withoutDefaults(request)), "base64").slice(0, 16),
  };
}

/** Makes a write honour its request's `request_id` and `validate_only`. */
export function writeOptionsOf(mutation: Mutation): WriteOptions {
  return { replay: replayOf(mutation), dryRun: mutation.request.validateOnly };
}

/**
 * A field added in a later version arrives at its default in a retry that spans the upgrade. A map
 * looks like a message here, so an entry with an empty value counts for nothing either.
 */
function withoutDefaults(value: unknown): unknown {
  if (typeof value !== "object" || value === null || value instanceof Date) return value;
  if (Array.isArray(value)) return value.map(withoutDefaults);
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  const fields = Object.entries(value).map(([name, field]) => [name, withoutDefaults(field)]);
  return Object.fromEntries(fields.filter(([, field]) => !isDefault(field)));
}

function isDefault(value: unknown): boolean {
  if (typeof value === "string") return value === "" || UNSPECIFIED_ENUM.test(value);
  if (typeof value !== "object" || value === null) return !value;
  return !(value instanceof Date) && Object.keys(value).length === 0;
}
