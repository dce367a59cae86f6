// What RequestMaintenance asks for, with the defaults filled in. The schema has checked it.
import { hash } from "node:crypto";
import { type Duration, durationToMs } from "@paddock/api/common";
import type * as Api from "@paddock/api/maintenance";
import { canonicalText } from "@paddock/runtime";
import type { DrainOptions } from "../domain/requests/request.ts";
import { DEFAULT_DRAIN, type Submission } from "../domain/requests/submit.ts";
import { FAILURE_ACTIONS, TIMEOUT_ACTIONS, wordFor } from "./enums.ts";
import { parseAmount } from "./fleet.ts";

const TIMEOUT_WITH_JOBS_MS = 24 * 3_600_000;
const WORK_TIMEOUT_MS = 3_600_000;
const GROWTH = 2;

const msOf = (duration: Duration | undefined) => duration && durationToMs(duration);

export function termsOf(
  request: Api.RequestMaintenanceRequest,
  caller: string,
): Omit<Submission, "id" | "nodes" | "caller" | "trace"> {
  const terms = {
    owner: request.owner || caller,
    reason: request.reason,
    selector: request.selector,
    drain: drainOf(request.drain),
    rollout: rolloutOf(request.rollout),
    needsApproval: request.needsApproval,
    ...workOf(request.work),
  };
  const asked = canonicalText({ ...terms, nodes: request.nodes.toSorted() });
  return { ...terms, fingerprint: hash("sha256", asked, "base64url").slice(0, 22) };
}

function drainOf(drain: Partial<Api.DrainOptions> = {}): DrainOptions {
  const waitForPods = drain.waitForPods || undefined;
  return {
    preflight: !drain.skipPreflight,
    timeoutMs:
      msOf(drain.timeout) ?? (waitForPods ? TIMEOUT_WITH_JOBS_MS : DEFAULT_DRAIN.timeoutMs),
    onTimeout: wordFor(TIMEOUT_ACTIONS, drain.onTimeout) ?? DEFAULT_DRAIN.onTimeout,
    waitForPods,
    gracePeriodMs: msOf(drain.gracePeriod),
    allowPending: drain.allowPending || undefined,
    revokeAfterMs: msOf(drain.revokeAfter),
  };
}

function workOf(given: Api.Work | undefined): Pick<Submission, "work" | "bundles"> {
  if (!given || given.run.length + given.verify.length === 0) return {};
  const { run, verify, namespace, timeout } = given;
  const work = {
    runObjects: run.length,
    verifyObjects: verify.length,
    namespace: namespace || undefined,
    timeoutMs: msOf(timeout) ?? WORK_TIMEOUT_MS,
  };
  return { work, bundles: { run, verify } };
}

function rolloutOf(rollout: Partial<Api.RolloutOptions> = {}): Submission["rollout"] {
  const soakMs = msOf(rollout.soak) ?? 0;
  return {
    maxUnavailable: parseAmount(rollout.maxUnavailable ?? "") ?? { count: 1 },
    canary: rollout.canary || (soakMs > 0 || rollout.growth ? 1 : 0),
    growth: rollout.growth || GROWTH,
    soakMs,
    maxFailures: rollout.maxFailures || 1,
    onFailure: wordFor(FAILURE_ACTIONS, rollout.onFailure) ?? "keep",
  };
}
