import { durationToMs } from "@paddock/api/common";
import type { Budget, Hold, HoldPhase, MaintenanceRequest, Node } from "@paddock/api/maintenance";
import { plural, roughly } from "./text.ts";

const COUNTED = [
  "draining",
  "drained",
  "verifying",
  "returning",
  "quarantined",
  "failed",
  "cancelled",
] as const;

/** Such as `3/10 done, 2 draining`. */
export function describeProgress({ progress }: MaintenanceRequest): string {
  if (!progress) return "";
  const others = COUNTED.filter((phase) => progress[phase] > 0);
  const counts = others.map((phase) => `${progress[phase]} ${phase}`);
  return [`${progress.succeeded}/${progress.total} done`, ...counts].join(", ");
}

/** Such as `12 nodes, 2 at a time, in waves from 1 with 15m between them`. */
export function describePace({ progress, rollout }: MaintenanceRequest): string {
  const total = progress?.total ?? 0;
  if (!rollout || total === 1) return plural(total, "node");
  const { maxUnavailable, canary, soak } = rollout;
  const soakMs = soak ? durationToMs(soak) : 0;
  const pace = Number(maxUnavailable) >= total ? "all at once" : `${maxUnavailable} at a time`;
  if (canary === 0) return `${total} nodes, ${pace}`;
  const between = soakMs > 0 ? ` with ${roughly(soakMs)} between them` : "";
  return `${total} nodes, at most ${maxUnavailable} at a time, in waves from ${canary}${between}`;
}

/** Why a hold is where it is, if there is anything to say. */
export function describeHold({ failure, blocker, assignment }: Hold): string | undefined {
  return (
    failure?.message ?? blocker?.message ?? (assignment && `in the hands of ${assignment.worker}`)
  );
}

export function describeCordon({ cordoned, cordonOwned }: Node): string {
  if (!cordoned) return "no";
  return cordonOwned ? "by Paddock" : "by someone else";
}

/** Such as `1 unavailable in each zone`. */
export function describeLimits({ maxUnavailable, groupBy, maxDomains }: Budget): string {
  const each = maxUnavailable && `${maxUnavailable} unavailable${groupBy && ` in each ${groupBy}`}`;
  return [each, maxDomains > 0 && `nodes out in ${maxDomains} ${groupBy} at a time`]
    .filter(Boolean)
    .join(", and ");
}

/** How long a hold has been in these phases. Undefined if it has come to none of them. */
export function msSpentIn(
  { phases }: Hold,
  wanted: readonly HoldPhase[],
  nowMs: number,
): number | undefined {
  const spansMs = phases
    .filter(({ phase }) => wanted.includes(phase))
    .map(({ duration, startTime }) =>
      duration ? durationToMs(duration) : nowMs - (startTime?.getTime() ?? nowMs),
    );
  return spansMs.length > 0 ? spansMs.reduce((sum, ms) => sum + ms) : undefined;
}
