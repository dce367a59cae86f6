import { type Caller, type Duration, durationToMs } from "@paddock/api/common";
import { Lease, type QueueStatus } from "@paddock/api/leasing";
import { isLocal } from "@paddock/runtime/caller";
import { PADDOCK } from "@paddock/runtime/cause";
import { roughly, timestamp } from "@paddock/words";
import {
  describeEnd,
  describeRevocation,
  describeResources,
  describeNotice,
} from "@paddock/words/leasing";
import type { OutputFormat } from "../shared/options.ts";
import { fields, print } from "../shared/output.ts";

/** Only JSON and YAML show user data, which may hold credentials. */
export function printLease(format: OutputFormat, lease: Lease): void {
  const held = lease.phase === "LEASE_PHASE_HELD";
  const { toleration } = lease;
  const notice = held ? lease.revocation : undefined;
  // A holder that leaves within its notice was never revoked.
  const revoked = lease.endReason === "END_REASON_REVOKED" ? lease.revocation : undefined;
  print(format, Lease.toJSON(lease), () =>
    fields({
      Lease: lease.id,
      Phase: lease.endTime ? `ended (${describeEnd(lease.endReason)})` : describePhase(lease),
      Owner: describeOwner(lease),
      Namespace: lease.namespace,
      [lease.resources.length > 0 ? "Resources" : "Wants"]: describeResources(lease),
      Queue: lease.queue && describeQueue(lease.queue),
      Token: lease.fencingToken || undefined,
      Toleration:
        held && toleration
          ? `${toleration.key}=${toleration.value}:${toleration.effect}`
          : undefined,
      TTL: describeDuration(lease.ttl),
      "Return state": lease.endTime ? undefined : lease.returnState,
      Granted: timestamp(lease.grantTime),
      Reclaimed: timestamp(lease.reclaimTime),
      Expires: held ? timestamp(lease.expireTime) : undefined,
      "Held until at most": held ? timestamp(lease.maxHoldTime) : undefined,
      Notice: lease.notice && describeNotice(lease.notice),
      "Will be revoked": notice && describeRevocation(notice),
      Revoked: revoked && [timestamp(revoked.revokeTime), revoked.reason].join("  "),
      "Revoked by": actorOf((notice ?? revoked)?.caller),
      Ended: timestamp(lease.endTime),
      "Ended by": revoked ? undefined : actorOf(lease.endedBy),
    }),
  );
}

/** Undefined for `local`, who is everyone where nobody is authenticated, and for Paddock itself. */
export function actorOf(caller: Caller | undefined): string | undefined {
  return caller && !isLocal(caller) && caller.name !== PADDOCK.caller.name
    ? caller.name
    : undefined;
}

/** The owner is free text, so the holder is shown too where it differs: `nightly (ann)`. */
export function describeOwner({ owner, caller }: Pick<Lease, "owner" | "caller">): string {
  const holder = actorOf(caller) ?? owner;
  return holder === owner ? owner : `${owner} (${holder})`;
}

export function describePhase({ phase }: Lease): string {
  return phase.replace("LEASE_PHASE_", "").toLowerCase();
}

/** Such as `position 2 (2 busy, 1 dirty)`. */
export function describeQueue({ position, states, blocker }: QueueStatus): string {
  const counts = describeCounts(states);
  const why = blocker?.message;
  return `position ${position}${counts ? ` (${counts})` : ""}${why ? `: ${why}` : ""}`;
}

export function describeCounts(counts: Readonly<Record<string, number>>): string {
  return Object.keys(counts)
    .sort()
    .map((name) => `${counts[name]} ${name}`)
    .join(", ");
}

export function describeDuration(duration: Duration | undefined): string | undefined {
  return duration && roughly(durationToMs(duration));
}
