import type { Clause, EndReason, Lease, Notice, Revocation } from "@paddock/api/leasing";
import { roughly, timestamp } from "./text.ts";

/** Such as `in 5m, at 2030-01-31T09:00:00Z: firmware`. */
export function describeRevocation({ revokeTime = new Date(), reason }: Revocation): string {
  const when = `in ${roughly(revokeTime.getTime() - Date.now())}, at ${timestamp(revokeTime)}`;
  return reason ? `${when}: ${reason}` : when;
}

/** Such as `gpu-1 is wanted (firmware): release it when you can`. */
export function describeNotice({ resource, reason, revokeTime, caller }: Notice): string {
  const when = revokeTime
    ? `the lease will be revoked ${describeRevocation({ revokeTime, reason: "", caller })}`
    : "release it when you can";
  return `${resource} is wanted${reason && ` (${reason})`}: ${when}`;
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
