// From the domain to the API's messages.
import { type Duration, durationFromMs } from "@paddock/api/common";
import type * as api from "@paddock/api/leasing";
import type { Standing } from "../domain/claims.ts";
import type { StepName } from "../domain/config.ts";
import type { Hold, Usage } from "../domain/holds.ts";
import { type EndedLease, type Grant, type Lease, type Source } from "../domain/lease.ts";
import { type DynamicType, type Edit, etagOf, type Resource } from "../domain/resource.ts";
import type { Recovery } from "../domain/recovery.ts";
import type { QueueStatus } from "../domain/status.ts";

/** Capacity taints a node with this key, and its lease's id. */
const LEASE_TAINT = "paddock.dev/lease";

const ORIGINS: Record<Resource["origin"], api.Origin> = {
  config: "ORIGIN_CONFIG",
  api: "ORIGIN_API",
  dynamic: "ORIGIN_DYNAMIC",
  node: "ORIGIN_NODE",
};

const STEPS: Record<StepName, api.Step> = {
  clean: "STEP_CLEAN",
  setup: "STEP_SETUP",
  teardown: "STEP_TEARDOWN",
};

export const PHASES: Record<Lease["phase"], api.LeasePhase> = {
  waiting: "LEASE_PHASE_WAITING",
  held: "LEASE_PHASE_HELD",
  ended: "LEASE_PHASE_ENDED",
};

const SOURCES: Record<Source["kind"], api.LeaseSource> = {
  grpc: "LEASE_SOURCE_GRPC",
  boskos: "LEASE_SOURCE_BOSKOS",
  step: "LEASE_SOURCE_STEP",
  needs: "LEASE_SOURCE_NEEDS",
  claim: "LEASE_SOURCE_CLAIM",
};

export const END_REASONS: Record<EndedLease["endReason"], api.EndReason> = {
  released: "END_REASON_RELEASED",
  expired: "END_REASON_EXPIRED",
  "max-hold": "END_REASON_MAX_HOLD",
  revoked: "END_REASON_REVOKED",
  reset: "END_REASON_RESET",
  replaced: "END_REASON_REPLACED",
  "node-gone": "END_REASON_NODE_GONE",
  cancelled: "END_REASON_CANCELLED",
  "timed-out": "END_REASON_TIMED_OUT",
  abandoned: "END_REASON_ABANDONED",
  unsatisfiable: "END_REASON_UNSATISFIABLE",
};

const EDIT_ACTIONS: Record<Edit["action"], api.EditAction> = {
  created: "EDIT_ACTION_CREATED",
  updated: "EDIT_ACTION_UPDATED",
  "quarantine-lifted": "EDIT_ACTION_QUARANTINE_LIFTED",
  deleted: "EDIT_ACTION_DELETED",
};

export function time(ms: number | undefined): Date | undefined {
  return ms === undefined ? undefined : new Date(ms);
}

function duration(ms: number | undefined): Duration | undefined {
  return ms === undefined ? undefined : durationFromMs(ms);
}

function editMessage(edit: Edit | undefined): api.Edit | undefined {
  return edit && { action: EDIT_ACTIONS[edit.action], caller: edit.caller, time: time(edit.atMs) };
}

export function recoveryMessage({ backupAtMs, restoredAtMs, endsAtMs }: Recovery): api.Recovery {
  return { backupTime: time(backupAtMs), restoreTime: time(restoredAtMs), endTime: time(endsAtMs) };
}

/** Without user data, which may hold credentials. */
export function resourceMessage(resource: Resource): api.Resource {
  const { name, type, state, labels, holder, failure } = resource;
  return {
    name,
    type,
    state,
    labels,
    userData: {},
    owner: holder?.owner ?? "",
    leaseId: holder?.leaseId ?? "",
    origin: ORIGINS[resource.origin],
    updateTime: time(resource.updatedAtMs),
    expireTime: time(resource.expiresAtMs),
    failure: failure && {
      step: STEPS[failure.step],
      attempts: failure.attempts,
      message: failure.message,
      retryTime: time(failure.retryAtMs),
    },
    removing: resource.leaving !== undefined,
    etag: etagOf(resource),
    pool: resource.node?.pool ?? "",
    blocker: holder ? holder.blocker : resource.node?.obstacle,
    lastEdit: editMessage(resource.lastEdit),
  };
}

export function resourceWithUserData(resource: Resource): api.Resource {
  const message = resourceMessage(resource);
  message.userData = resource.userData;
  return message;
}

export function leaseMessage(
  lease: Lease,
  resources: api.Resource[],
  queue?: QueueStatus,
): api.Lease {
  const grant: Partial<Grant> = lease.phase === "waiting" ? {} : lease;
  const end = lease.phase === "ended" ? lease : undefined;
  const { revocation, notice, tainted } = grant;
  return {
    id: lease.id,
    phase: PHASES[lease.phase],
    owner: lease.owner,
    resources,
    fencingToken: grant.token ?? 0,
    ttl: duration(grant.ttlMs ?? lease.askedTtlMs),
    expireTime: time(grant.expiresAtMs),
    maxHoldTime: time(grant.maxHoldAtMs),
    revocation: revocation && {
      revokeTime: time(revocation.deadlineMs),
      reason: revocation.reason,
      caller: revocation.cause.caller,
    },
    clauses: lease.clauses.map(({ type = "", selector = "", name = "", count }) => ({
      type,
      selector,
      name,
      count,
    })),
    state: lease.state,
    heldState: lease.heldState,
    returnState: lease.returnState ?? "",
    priority: lease.priority,
    source: SOURCES[lease.source.kind],
    caller: lease.caller,
    createTime: time(lease.createdAtMs),
    grantTime: time(grant.grantedAtMs),
    endTime: time(end?.endedAtMs),
    endReason: end ? END_REASONS[end.endReason] : "END_REASON_UNSPECIFIED",
    endedBy: end?.endedBy,
    receipt: "",
    reclaimTime: time(grant.reclaimedAtMs),
    queue,
    namespace: lease.namespace ?? "",
    notice: notice && {
      resource: notice.resource,
      reason: notice.reason,
      ref: notice.ref,
      revokeTime: time(notice.deadlineMs),
      caller: notice.cause.caller,
    },
    toleration: tainted && {
      key: LEASE_TAINT,
      operator: "Equal",
      value: lease.id,
      effect: "NoSchedule",
    },
  };
}

export function claimMessage({ claim, leaseId = "", blocker }: Standing): api.Claim {
  const { owner, name, resource, reason, ref, cause } = claim;
  return {
    owner,
    name,
    resource,
    reason,
    ref,
    revokeTime: time(claim.revokeAtMs),
    createTime: time(claim.createdAtMs),
    caller: cause.caller,
    leaseId,
    blocker,
  };
}

export function dynamicTypeMessage(dynamicType: DynamicType): api.DynamicType {
  const { lifespanMs, ...lifeCycle } = dynamicType.lifeCycle;
  return {
    ...lifeCycle,
    name: dynamicType.name,
    lifespan: duration(lifespanMs),
    origin: ORIGINS[dynamicType.origin],
    removing: dynamicType.removing ?? false,
    etag: etagOf(dynamicType),
    lastEdit: editMessage(dynamicType.lastEdit),
  };
}

export function holdMessage(hold: Hold): api.Hold {
  const { resource, type, leaseId, owner, caller, endReason } = hold;
  return {
    resource,
    type,
    leaseId,
    owner,
    caller,
    fencingToken: hold.token,
    createTime: time(hold.createdAtMs),
    grantTime: time(hold.grantedAtMs),
    endTime: time(hold.endedAtMs),
    endedBy: hold.endedBy,
    endReason: endReason ? END_REASONS[endReason] : "END_REASON_UNSPECIFIED",
  };
}

export function usageMessage(usage: Usage): api.Usage {
  return {
    type: usage.type,
    owner: usage.owner,
    holds: usage.holds,
    totalHold: duration(usage.totalHoldMs),
    longestHold: duration(usage.longestHoldMs),
    totalWait: duration(usage.totalWaitMs),
    longestWait: duration(usage.longestWaitMs),
  };
}
