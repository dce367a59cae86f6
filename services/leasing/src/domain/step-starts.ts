// Which resources are due to be cleaned, set up or torn down.
import { PADDOCK } from "@paddock/runtime/cause";
import { merge } from "@paddock/store/memory";
import { acquire } from "./acquiring.ts";
import type { StepConfig, StepName } from "./config.ts";
import { retireResource } from "./dynamic.ts";
import { releaseMasonParts } from "./ending.ts";
import type { Fleet } from "./fleet.ts";
import { grantByName, partsRequest } from "./granting.ts";
import { isRefused } from "./refusals.ts";
import type { Resource } from "./resource.ts";
import { STATE } from "./states.ts";
import { abandonSteps, afterFailure, announce, type StepRun } from "./step-results.ts";
import { oldestFirst, tally } from "./stock.ts";
import { writeResource } from "./stocking.ts";
import type { Transaction } from "./transaction.ts";

const owner = PADDOCK.caller.name;
const HOLDS_STEPS_BACK = new Set<string | undefined>([
  "NODE_NOT_READY",
  "NODE_LEAVING",
  "NODE_DRAINING",
]);

/** Runs of one definition share a concurrency limit. */
function limitKey(step: StepName, { definedBy }: StepConfig): string {
  return `${step} ${definedBy}`;
}

/** "replace" is for a used resource that was set up and has no way to be cleaned. */
function workFor(fleet: Fleet, resource: Resource): StepName | "replace" | undefined {
  const { clean, setup, teardown, retire = true } = fleet.policy(resource.type);
  const dynamic = resource.origin === "dynamic";
  if (resource.state === STATE.toBeDeleted) {
    return dynamic && retire && teardown ? "teardown" : undefined;
  }
  // A node that is not up can do no step, and one that is going needs none.
  if (HOLDS_STEPS_BACK.has(resource.node?.obstacle?.reason)) return undefined;
  if ((dynamic || resource.node) && setup && !resource.setUp) return "setup";
  if (clean) return "clean";
  return dynamic && setup ? "replace" : undefined;
}

/**
 * Starts the steps that are due, longest waiting first, within each limit. `running` has this
 * process's runs by resource name. Also returns when the next back-off ends.
 */
export function startSteps(
  tx: Transaction,
  running: ReadonlyMap<string, StepRun>,
): { runs: StepRun[]; nextRetryMs: number } {
  const { fleet } = tx;
  abandonSteps(tx, new Set(Array.from(running.values(), ({ lease }) => lease.id)));
  const counts = new Map<string, number>();
  for (const { step, config } of running.values()) tally(counts, limitKey(step, config), 1);
  const hasRoom = (step: StepName, config: StepConfig | undefined): config is StepConfig =>
    config !== undefined && (counts.get(limitKey(step, config)) ?? 0) < config.concurrency;

  // A pool drops out once its steps are at their limits, so a long backlog costs nothing.
  function* candidates(type: string, state: string): Generator<Resource> {
    const steps: StepName[] = state === STATE.dirty ? ["clean", "setup"] : ["teardown"];
    for (const resource of fleet.stock(type).idle(state)) {
      if (!steps.some((step) => hasRoom(step, fleet.policy(type)[step]))) return;
      yield resource;
    }
  }
  const types = fleet.isFrozen ? [] : fleet.typeNames();
  const pools = types.flatMap((type) => [
    candidates(type, STATE.dirty),
    candidates(type, STATE.toBeDeleted),
  ]);

  // Chosen first and changed after, since the pools must hold still while they are read.
  const actions: (() => void)[] = [];
  const runs: StepRun[] = [];
  let nextRetryMs = Infinity;
  for (const resource of merge(pools, oldestFirst)) {
    const step = workFor(fleet, resource);
    const retryAtMs = resource.failure?.retryAtMs ?? 0;
    // A run that lost its lease may still be stopping.
    if (step === undefined || running.has(resource.name)) continue;
    if (step === "replace") {
      actions.push(() => retireResource(tx, resource));
      continue;
    }
    const config = fleet.policy(resource.type)[step];
    if (retryAtMs > tx.nowMs) {
      nextRetryMs = Math.min(nextRetryMs, retryAtMs);
    } else if (!hasRoom(step, config)) {
      continue;
    } else if (step === "setup" && lacksParts(fleet, resource)) {
      if (!fleet.needsOf(resource.name)) actions.push(() => requestParts(tx, resource, config));
    } else {
      tally(counts, limitKey(step, config), 1);
      actions.push(() => runs.push(begin(tx, resource, step, config)));
    }
  }
  for (const act of actions) act();
  return { runs, nextRetryMs };
}

function lacksParts(fleet: Fleet, resource: Resource): boolean {
  return neededBy(fleet, resource).length > 0 && fleet.needsOf(resource.name)?.phase !== "held";
}

function neededBy(fleet: Fleet, { type }: Resource): { type: string; count: number }[] {
  return Object.entries(fleet.dynamicTypes.get(type)?.lifeCycle.needs ?? {})
    .filter(([, count]) => count > 0)
    .map(([needed, count]) => ({ type: needed, count }));
}

function requestParts(tx: Transaction, resource: Resource, config: StepConfig): void {
  releaseMasonParts(tx, resource.name);
  const request = partsRequest(resource.name, neededBy(tx.fleet, resource));
  const outcome = acquire(tx, request, { kind: "attached" });
  if (!isRefused(outcome)) return;
  const change = afterFailure(tx, resource, "setup", config, `its needs: ${outcome.message}`);
  announce(tx, writeResource(tx, resource, change));
}

function begin(tx: Transaction, idle: Resource, step: StepName, config: StepConfig): StepRun {
  const { fleet } = tx;
  const source = { kind: "step", step } as const;
  const lease = grantByName(tx, idle, {
    source,
    owner,
    state: idle.state,
    heldState: STATE.cleaning,
  });
  const needs = fleet.needsOf(idle.name);
  // A resource that mason built still has its parts where mason left them.
  const parts =
    needs?.phase === "held"
      ? needs.resources.map(({ name }) => fleet.resource(name))
      : idle.origin === "dynamic"
        ? [...fleet.idle({ count: 1 }, idle.name)]
        : [];
  const lifeCycle = fleet.dynamicTypes.get(idle.type)?.lifeCycle;
  const setup = step === "teardown" ? fleet.policy(idle.type).setup : undefined;
  return { step, config, lease, resource: fleet.resource(idle.name), parts, lifeCycle, setup };
}
