import { durationToMs } from "@paddock/api/common";
import type { Budget, Freeze, Hold, MaintenanceRequest } from "@paddock/api/maintenance";
import { plural, roughly, timestamp } from "@paddock/words";
import { describeHold, describePace, describeProgress } from "@paddock/words/maintenance";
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

export function describeFreeze({ reason, act }: Freeze): string {
  return `frozen by ${act?.caller?.name} since ${timestamp(act?.time)}${reason && `: ${reason}`}`;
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
    spent(hold, "queued", "waiting"),
    spent(hold, "draining"),
    spent(hold, "drained", "verifying", "quarantined"),
    describeHold(hold),
  ];
  return table(["NODE", "PHASE", "WAIT", "DRAIN", "WORK", "DETAIL"], holds.map(row));
}

function spent({ phases }: Hold, ...names: string[]): string | undefined {
  const spansMs = phases
    .filter(({ phase }) => names.includes(word(phase)))
    .map(({ duration, startTime = new Date() }) =>
      duration ? durationToMs(duration) : Date.now() - startTime.getTime(),
    );
  return spansMs.length > 0 ? roughly(spansMs.reduce((sum, ms) => sum + ms)) : undefined;
}

export function budgetTable(budgets: readonly Budget[]): string {
  const row = (budget: Budget): Cell[] => [
    budget.name,
    budget.selector,
    budget.groupBy,
    budget.maxUnavailable,
    budget.maxDomains || undefined,
    budget.fromConfig ? "config" : "api",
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
