// Each change as a line for people.
import { formatDuration } from "@paddock/runtime/duration";
import type { Change, DrainChange, FleetChange, SlotChange } from "../domain/changes.ts";
import type { Progress, RequestVerb } from "../domain/requests/book.ts";
import { type Hold, PHASES, type Request } from "../domain/requests/request.ts";
import { holderRef } from "../domain/rows.ts";
import { corruptionAlert, massFailureAlert } from "./fleet.ts";
import { spansOf } from "./requests.ts";

export type News = Exclude<Change, { kind: "archive" }>;

export function summaryOf(change: News): string {
  switch (change.kind) {
    case "request":
      return requestSummary(change.verb, change.request, change.progress);
    case "hold":
      return holdSummary(change.hold, change.request);
    case "node": {
      if (change.verb === "corrupt") return corruptionAlert(change.node, change.message).message;
      const { profile, from, to, tookMs } = change;
      return `profile ${profile} moved from ${from} to ${to}${after(tookMs)}`;
    }
    case "slot":
      return slotSummary(change);
    case "drain":
      return drainSummary(change);
    case "budget":
      return `budget ${change.budget.name} was ${change.verb}`;
    case "fleet":
      return fleetSummary(change);
  }
}

function requestSummary(verb: RequestVerb, request: Request, progress: Progress): string {
  const { owner, reason, wave, rollout, createdAtMs, end } = request;
  const total = PHASES.reduce((sum, phase) => sum + progress[phase], 0);
  switch (verb) {
    case "created":
      return `${owner} asked for ${nodes(total)}: ${reason}`;
    case "approved":
      return `approved${after(request.approval && request.approval.atMs - createdAtMs)}`;
    case "paused":
      return request.pause?.message ?? verb;
    case "soaking":
      return `wave ${wave.number} is over, and soaks for ${formatDuration(rollout.soakMs)}`;
    case "advanced":
      return `wave ${wave.number} starts, with ${nodes(wave.size)}`;
    case "resumed":
    case "cancelling":
      return verb;
    case "succeeded":
    case "failed":
    case "cancelled":
      return `${verb}${after(end && end.atMs - createdAtMs)}: ${progress.succeeded} of ${nodes(total)} done`;
  }
}

function holdSummary(hold: Hold, { owner, reason, approval }: Request): string {
  const spans = spansOf(hold);
  const before = spans.at(-2);
  const since = before ? `${after(before.tookMs)} ${before.phase}` : ` (attempt ${hold.attempt})`;
  if (hold.failure) return `${hold.phase}${since}: ${hold.failure.message}`;
  if (hold.phase !== "waiting") return hold.phase + since;
  const approved = approval ? `, approved by ${approval.caller.name}` : "";
  return `${hold.phase}${since}, for ${owner}${approved}: ${reason}`;
}

function slotSummary({ verb, slot, tookMs }: SlotChange): string {
  if (verb === "freed") return `back in service${after(tookMs)}`;
  const holders = slot.holders.map(holderRef).join(", ");
  return `${verb === "adopted" ? "found " : ""}out of service${holders && ` for ${holders}`}`;
}

function drainSummary({ verb, blocker, message, tookMs }: DrainChange): string {
  if (verb === "started") return "the drain started";
  const details = [message, blocker?.message].filter(Boolean).join(": ");
  const what = verb === "blocked" || verb === "overdue" ? `is ${verb}` : verb;
  return `the drain ${what}${after(tookMs)}${details && `: ${details}`}`;
}

function fleetSummary(change: FleetChange): string {
  switch (change.verb) {
    case "frozen":
      return `the fleet is frozen${change.freeze.reason && `: ${change.freeze.reason}`}`;
    case "resumed":
      return "the freeze is over";
    case "failing":
      return massFailureAlert(change.massFailure).message;
    case "recovered":
      return "the mass failure is over";
  }
}

function nodes(count: number): string {
  return `${count} ${count === 1 ? "node" : "nodes"}`;
}

function after(ms: number | undefined): string {
  if (ms === undefined) return "";
  return ` after ${formatDuration(ms < 10_000 ? Math.max(0, ms) : Math.round(ms / 1000) * 1000)}`;
}
