import { formatDuration } from "@paddock/runtime/duration";
import type { Fleet } from "./fleet.ts";
import { type Grant, isOwnLease, type LeaseRequest } from "./lease.ts";
import { refuse, type Refused } from "./refusals.ts";
import type { Resource } from "./resource.ts";
import { STATE } from "./states.ts";

const DEFAULT_TTL_MS = 10 * 60_000;

type Typed = readonly { readonly type?: string }[];

/** A lease on several types lives by the strictest of their settings. */
function strictest(fleet: Fleet, of: Typed, key: "ttlMs" | "maxTtlMs" | "maxHoldMs"): number {
  let least = Infinity;
  for (const { type } of of) {
    if (type !== undefined) least = Math.min(least, fleet.policy(type)[key] ?? Infinity);
  }
  return least;
}

function finite(ms: number): number | undefined {
  return ms === Infinity ? undefined : ms;
}

/** Refused rather than shortened: a holder that counted on its TTL would lose the lease early. */
export function checkTtl(fleet: Fleet, of: Typed, ttlMs: number | undefined): Refused | undefined {
  const maxTtlMs = strictest(fleet, of, "maxTtlMs");
  if (ttlMs === undefined || ttlMs <= maxTtlMs) return undefined;
  const most = formatDuration(maxTtlMs);
  const message = `ttl: ${formatDuration(ttlMs)} is over the type's maximum; ask for ${most} or less, and renew`;
  return refuse("TTL_TOO_LONG", message, { field: "ttl", max_ttl: most });
}

/** A lease's limits under the config as it is now, for one last heard from at `renewedAtMs`. */
export function termsOf(
  fleet: Fleet,
  request: LeaseRequest,
  { resources, grantedAtMs }: Pick<Grant, "resources" | "grantedAtMs">,
  renewedAtMs: number,
): Pick<Grant, "ttlMs" | "expiresAtMs" | "maxHoldAtMs"> {
  if (isOwnLease(request)) return {};
  // Boskos clients do not know that a lease can expire, so theirs do only where the type says so.
  const fallbackMs = request.source.kind === "grpc" ? DEFAULT_TTL_MS : undefined;
  const wantedMs = request.askedTtlMs ?? finite(strictest(fleet, resources, "ttlMs")) ?? fallbackMs;
  const ttlMs = wantedMs && Math.min(wantedMs, strictest(fleet, resources, "maxTtlMs"));
  return {
    ttlMs,
    expiresAtMs: ttlMs && renewedAtMs + ttlMs,
    maxHoldAtMs: finite(grantedAtMs + strictest(fleet, resources, "maxHoldMs")),
  };
}

/** Where a resource goes when its holder does not say. */
export function returnStateOf(fleet: Fleet, resource: Resource): string {
  // A janitor that went silent has not finished cleaning.
  const takenFrom = resource.holder?.takenFrom ?? STATE.free;
  if (takenFrom !== STATE.free) return takenFrom;
  const { returnState, clean, setup } = fleet.policy(resource.type);
  const recycled = clean ?? (resource.origin === "dynamic" ? setup : undefined);
  return returnState ?? (recycled ? STATE.dirty : resource.initialState);
}
