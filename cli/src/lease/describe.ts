import { type Duration, durationToMs } from "@paddock/api/common";
import {
  type Clause,
  type EndReason,
  Lease,
  type Notice,
  type QueueStatus,
  type Revocation,
} from "@paddock/api/leasing";
import type { OutputFormat } from "../shared/options.ts";
import { fields, print, roughly, timestamp } from "../shared/output.ts";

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
      Owner: lease.owner,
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
      Expires: held ? timestamp(lease.expireTime) : undefined,
      "Held until at most": held ? timestamp(lease.maxHoldTime) : undefined,
      Notice: lease.notice && describeWant(lease.notice),
      "Will be revoked": notice && describeNotice(notice),
      Revoked: revoked && [timestamp(revoked.deadline), revoked.reason].join("  "),
      Ended: timestamp(lease.endTime),
    }),
  );
}

/** Such as `in 5m, at 2030-01-31T09:00:00Z: firmware`. */
export function describeNotice({ deadline = new Date(), reason }: Revocation): string {
  const when = `in ${roughly(deadline.getTime() - Date.now())}, at ${timestamp(deadline)}`;
  return reason ? `${when}: ${reason}` : when;
}

/** Such as `gpu-1 is wanted (firmware): release it when you can`. */
export function describeWant({ resource, reason, deadline, caller }: Notice): string {
  const when = deadline
    ? `the lease will be revoked ${describeNotice({ deadline, reason: "", caller })}`
    : "release it when you can";
  return `${resource} is wanted${reason && ` (${reason})`}: ${when}`;
}

export function describePhase({ phase }: Lease): string {
  return phase.replace("LEASE_PHASE_", "").toLowerCase();
}

export function describeEnd(reason: EndReason): string {
  return reason.replace("END_REASON_", "").replaceAll("_", " ").toLowerCase();
}

/** What a lease holds or, until it is granted, what it asks for. */
export function describeResources({ resources, clauses }: Lease): string {
  const parts =
    resources.length > 0 ? resources.map(({ name }) => name) : clauses.map(describeClause);
  return parts.join(", ");
}

function describeClause({ name, type, count, selector }: Clause): string {
  return name || `${count || 1} ${type || "of any type"}${selector ? ` (${selector})` : ""}`;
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

export function ageOf(time: Date | undefined): string | undefined {
  return time && roughly(Date.now() - time.getTime());
}
