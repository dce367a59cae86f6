// What the end of a cleaning, set-up or tear-down leads to.
import type { Blocker } from "@paddock/runtime/cause";
import type { LifeCycle, StepConfig, StepName } from "./config.ts";
import { discard, endHold } from "./ending.ts";
import type { HeldLease } from "./lease.ts";
import { isRefused } from "./refusals.ts";
import type { Resource, UserData } from "./resource.ts";
import { STATE } from "./states.ts";
import { writeResource } from "./stocking.ts";
import type { Transaction } from "./transaction.ts";
import { mergeUserData } from "./user-data.ts";

const LONGEST_BACKOFF_MS = 3_600_000;
/** Mason's user data key for the names of a resource's parts, as a YAML list. */
const PARTS_KEY = "leasedResources";

/** A step that has its resource under a lease, and all that it needs to run. */
export interface StepRun {
  readonly step: StepName;
  readonly config: StepConfig;
  readonly lease: HeldLease;
  readonly resource: Resource;
  /** What was leased for the resource's `needs`. */
  readonly parts: readonly Resource[];
  readonly lifeCycle: LifeCycle | undefined;
  /** For a tear-down: what it undoes. */
  readonly setup: StepConfig | undefined;
}

export type StepResult =
  | { readonly kind: "succeeded"; readonly userData: UserData }
  | { readonly kind: "failed"; readonly message: string };

/** Does nothing if the step has lost its lease meanwhile. */
export function finishStep(tx: Transaction, run: StepRun, result: StepResult): void {
  const lease = tx.fleet.leases.get(run.lease.id);
  if (lease?.phase !== "held") return;
  const resource = tx.fleet.resource(run.resource.name);
  const change = afterResult(tx, resource, run, result);
  endHold(tx, lease, { reason: "released", state: change.state, change });

  const left = tx.fleet.resources.get(resource.name);
  if (left?.type !== resource.type) return;
  if (left.failure) announce(tx, left);
  else if (run.step === "teardown") discard(tx, left);
}

/** Records what a running step waits for. */
export function blockStep(
  tx: Transaction,
  { lease, resource: { name } }: StepRun,
  blocker: Blocker,
): void {
  const resource = tx.fleet.resources.get(name);
  if (resource?.holder?.leaseId !== lease.id) return;
  writeResource(tx, resource, { holder: { ...resource.holder, blocker } });
}

/** Puts back the resources of steps that nobody is running any more. This counts as no failure. */
export function abandonSteps(tx: Transaction, except?: ReadonlySet<string>): void {
  for (const id of tx.fleet.stepLeaseIds) {
    const lease = tx.fleet.leases.get(id);
    if (lease?.phase === "held" && !except?.has(id)) endHold(tx, lease, { reason: "revoked" });
  }
}

function afterResult(
  tx: Transaction,
  resource: Resource,
  { step, config, parts }: StepRun,
  result: StepResult,
): Partial<Resource> {
  if (result.kind === "failed") return afterFailure(tx, resource, step, config, result.message);
  if (step === "teardown") return { state: STATE.tombstone, failure: undefined };
  const partList = parts.map(({ name }) => `- ${JSON.stringify(name)}\n`).join("");
  const patch = step === "setup" ? { [PARTS_KEY]: partList, ...result.userData } : result.userData;
  const userData = mergeUserData(resource.userData, patch);
  if (isRefused(userData)) return afterFailure(tx, resource, step, config, userData.message);
  const setUp = step === "setup" || resource.setUp;
  return { state: STATE.free, failure: undefined, userData, setUp };
}

export function afterFailure(
  { nowMs }: Transaction,
  resource: Resource,
  step: StepName,
  config: StepConfig,
  message: string,
): Partial<Resource> {
  const attempts = (resource.failure?.step === step ? resource.failure.attempts : 0) + 1;
  if (attempts >= config.attempts) {
    return { state: STATE.quarantined, failure: { step, attempts, message } };
  }
  const longestMs = Math.max(config.backoffMs, LONGEST_BACKOFF_MS);
  const retryAtMs = nowMs + Math.min(config.backoffMs * 2 ** (attempts - 1), longestMs);
  const state = step === "teardown" ? STATE.toBeDeleted : STATE.dirty;
  return { state, failure: { step, attempts, message, retryAtMs } };
}

export function announce(tx: Transaction, resource: Resource): void {
  const verb = resource.state === STATE.quarantined ? "quarantined" : "updated";
  tx.emit({ entity: "resource", verb, resource });
}
