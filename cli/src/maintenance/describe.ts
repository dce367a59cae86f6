import type { Budget, Freeze, Hold, HoldPhase, MaintenanceRequest } from "@paddock/api/maintenance";
import { plural, roughly, timestamp } from "@paddock/words";
import {
  describeHold,
  describePace,
  describeProgress,
  msSpentIn,
} from "@paddock/words/maintenance";
import { type Cell, fields, table } from "../shared/output.ts";

/** `HOLD_PHASE_DRAINED` as `drained`, and so for each of the API's enums. */
export function word(value: string): string {
  return value.toLowerCase().split("_").slice(2).join("-");
}

export function age(time: Date | undefined): string | undefined {
  return time && roughly(Math.round((Date.now() - time.getTime()) / 1000) * 1000);
}

export function describeBlocker({ blocker, wave }: MaintenanceRequest): string | undefined {
  if (blocker?.reason !== "SOAK") return blocker?.message;
  return `${blocker.message}, until ${timestamp(wave?.soakEndTime)}`;
}

export function describeFreeze({ reason, caller, time }: Freeze): string {
  return `frozen by ${caller?.name} since ${timestamp(time)}${reason && `: ${reason}`}`;
}

export function requestFields(request: MaintenanceRequest): string {
  const { approval, cancellation, wave, rollout } = request;
  const by = (act: typeof approval) => act && `by ${act.caller?.name} at ${timestamp(act.time)}`;
  return fields({
    Request: request.id,
    Reason: request.reason,
    Owner: request.owner,
    State: word(request.state),
    "Held by": describeBlocker(request),
    Pace: describePace(request),
    Wave: rollout?.canary && wave ? `${wave.number}, of ${plural(wave.size, "node")}` : undefined,
    Progress: describeProgress(request),
    Requested: by({ caller: request.caller, time: request.createTime }),
    Approved: by(approval),
    Cancelled: by(cancellation),
    Ended: timestamp(request.endTime),
  });
}

export function requestTable(requests: readonly MaintenanceRequest[]): string {
  const row = (request: MaintenanceRequest): Cell[] => [
    request.id,
    word(request.state),
    describeProgress(request),
    age(request.createTime),
    request.owner,
    request.reason,
  ];
  const header = ["REQUEST", "STATE", "PROGRESS", "AGE", "OWNER", "REASON"];
  return table(header, requests.map(row), "No requests.");
}

export function holdTable(holds: readonly Hold[]): string {
  const row = (hold: Hold): Cell[] => [
    hold.node,
    word(hold.phase),
    spent(hold, "HOLD_PHASE_QUEUED", "HOLD_PHASE_WAITING"),
    spent(hold, "HOLD_PHASE_DRAINING"),
    spent(hold, "HOLD_PHASE_DRAINED", "HOLD_PHASE_VERIFYING", "HOLD_PHASE_QUARANTINED"),
    describeHold(hold),
  ];
  return table(["NODE", "PHASE", "WAIT", "DRAIN", "WORK", "DETAIL"], holds.map(row));
}

function spent(hold: Hold, ...phases: HoldPhase[]): string | undefined {
  const ms = msSpentIn(hold, phases, Date.now());
  return ms === undefined ? undefined : roughly(ms);
}

export function budgetTable(budgets: readonly Budget[]): string {
  const row = (budget: Budget): Cell[] => [
    budget.name,
    budget.selector,
    budget.groupBy,
    budget.maxUnavailable,
    budget.maxDomains || undefined,
    budget.origin === "ORIGIN_CONFIG" ? "config" : "api",
    describeUse(budget),
  ];
  const limits = ["MAX UNAVAILABLE", "MAX DOMAINS"];
  const header = ["BUDGET", "SELECTOR", "GROUP BY", ...limits, "FROM", "UNAVAILABLE"];
  return table(header, budgets.map(row), "No budgets.");
}

function describeUse({ groupBy, domains }: Budget): string {
  const shown = domains.slice(0, 5).map(({ value, unavailable, limit }) => {
    const name = groupBy ? `${value || "(none)"}: ` : "";
    return `${name}${unavailable}${limit === undefined ? "" : `/${limit}`}`;
  });
  if (domains.length > shown.length) shown.push(`${domains.length - shown.length} more`);
  return shown.join(", ") || "0";
}
