import { durationToMs } from "@paddock/api/common";
import type { Lease } from "@paddock/api/leasing";
import { PaddockError } from "../error.ts";
import type { CallOptions } from "../options.ts";
import type { LeasingConnection } from "./client.ts";

const LONGEST_INTERVAL_MS = 60_000;

/** Proof that a lease lasts for a TTL from `sentAtMs`, which is by our own clock. */
export interface Renewal {
  readonly lease: Lease;
  readonly sentAtMs: number;
}

export function ttlMsOf({ ttl }: Lease): number {
  return ttl ? durationToMs(ttl) : Infinity;
}

export function renewalIntervalMs(lease: Lease): number {
  return Math.min(ttlMsOf(lease) / 3, LONGEST_INTERVAL_MS);
}

/** Renews a lease, trying until the service answers or the signal aborts. */
export async function renew(
  connection: LeasingConnection,
  id: string,
  options: CallOptions,
): Promise<Renewal> {
  let sentAtMs = 0;
  // Each attempt has its own id: a replayed answer would vouch for a TTL that began earlier.
  const request = () => {
    sentAtMs = connection.caller.clock.now();
    return { id, requestId: connection.newRequestId() };
  };
  const patiently = { ...options, retryForMs: Infinity };
  const { lease } = await connection.unary("renewLease", request, patiently);
  if (!lease) throw new PaddockError("INTERNAL", "INTERNAL", "the server renewed no lease");
  return { lease, sentAtMs };
}
