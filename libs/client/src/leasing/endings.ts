import type { EndReason, Lease } from "@paddock/api/leasing";
import { formatDuration } from "@paddock/runtime/duration";
import { PaddockError } from "../error.ts";

const ENDINGS: Partial<Record<EndReason, string>> = {
  END_REASON_RELEASED: "was released by someone else",
  END_REASON_EXPIRED: "expired before it could be renewed",
  END_REASON_MAX_HOLD: "was held for as long as its type allows",
  END_REASON_REVOKED: "was revoked",
  END_REASON_RESET: "was taken back by a reset",
  END_REASON_REPLACED: "was replaced by an import, or by a later holder after a restore",
  END_REASON_NODE_GONE: "held a node that was deleted, or left its pool",
  END_REASON_CANCELLED: "was cancelled while it waited",
};

/** The error that the server gives to a call on this lease. */
export function leaseEnded({ id, endReason, revocation }: Lease): PaddockError {
  const why = endReason === "END_REASON_REVOKED" && revocation?.reason;
  const message = `lease ${id} ${ENDINGS[endReason] ?? "has ended"}${why ? `: ${why}` : ""}`;
  const details = { lease: id, end_reason: endReason };
  return new PaddockError("FAILED_PRECONDITION", "LEASE_ENDED", message, details);
}

export function leaseUnconfirmed(id: string, ttlMs: number, cause?: Error): PaddockError {
  const message =
    `lease ${id} could not be renewed within its TTL of ${formatDuration(ttlMs)}, ` +
    `so it may have expired${cause ? `: ${cause.message}` : ""}`;
  return new PaddockError("UNAVAILABLE", "LEASE_UNCONFIRMED", message, { lease: id }, { cause });
}

/** The end that no renewal can put off, if the lease has one. */
export function fixedEnd(lease: Lease): { atMs: number; endReason: EndReason } | undefined {
  const deadlines = [lease.revocation, lease.notice].map(
    (each) => each?.revokeTime?.getTime() ?? Infinity,
  );
  const revokedAtMs = Math.min(...deadlines);
  const atMs = Math.min(revokedAtMs, lease.maxHoldTime?.getTime() ?? Infinity);
  if (atMs === Infinity) return undefined;
  return { atMs, endReason: atMs === revokedAtMs ? "END_REASON_REVOKED" : "END_REASON_MAX_HOLD" };
}
