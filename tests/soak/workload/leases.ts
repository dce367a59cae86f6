import type { HeldLease } from "@paddock/client";
import { isKubeError, refOf } from "@paddock/kube";
import { sleep, systemClock } from "@paddock/runtime/time";
import fc from "fast-check";
import { between, percentOfTimes } from "../chance.ts";
import { LIMITS } from "../limits.ts";
import { POD } from "../observer.ts";
import { type Actor, blockerRecorder, refusal, type Stage } from "./actor.ts";

const CONFIRM_EVERY_MS = 400;
const LINGER_MS = 2000;

interface Plan {
  readonly clauses: readonly { type: string; count: number }[];
  readonly namespace: string;
  readonly priority: number;
  /** Unset: it waits for ever, and so must be served. */
  readonly timeoutMs: number | undefined;
  readonly holdMs: number;
  /** It answers a notice by staying on, so that a deadline has something to revoke. */
  readonly lingers: boolean;
  readonly runsPod: boolean;
}

const some = (type: string) => fc.record({ type: fc.constant(type), count: between(1, 2) });

export const holder: Actor<Plan> = {
  name: "lease",
  copies: 8,
  plans: fc.record({
    clauses: fc.oneof(
      { weight: 3, arbitrary: fc.tuple(some("gpu-node")) },
      { weight: 2, arbitrary: fc.tuple(some("cpu-node")) },
      { weight: 3, arbitrary: fc.tuple(some("rig")) },
      { weight: 1, arbitrary: fc.tuple(some("gpu-node"), some("rig")) },
      { weight: 1, arbitrary: fc.tuple(some("desk")) },
      { weight: 1, arbitrary: fc.tuple(some("scratch")) },
    ),
    namespace: fc.constantFrom("", "", "vision", ...LIMITS.teams.map(({ name }) => name)),
    priority: fc.constantFrom(0, 0, 0, 1),
    timeoutMs: fc.oneof({ weight: 4, arbitrary: fc.constant(undefined) }, between(0, 1500)),
    // Maintenance gives notice only to one that stays for a while.
    holdMs: fc.oneof({ weight: 4, arbitrary: between(100, 1000) }, between(2000, 4000)),
    lingers: percentOfTimes(50),
    runsPod: percentOfTimes(50),
  }),

  async perform(plan, op, stage) {
    const { clauses, namespace, priority, timeoutMs } = plan;
    const hear = blockerRecorder(op, stage);
    let lease: HeldLease;
    try {
      lease = await stage.fleet.paddock.leasing.acquire(
        { clauses, namespace, priority, timeoutMs, owner: op, returnState: returnStateOf(plan) },
        { onQueue: ({ blocker }) => hear(blocker) },
      );
    } catch (error) {
      if (timeoutMs === undefined) throw error;
      refusal(error, "WAIT_TIMED_OUT", "UNAVAILABLE");
      await withdraw(op, stage);
      return "gave up";
    }
    const resources = lease.resources.map(({ name, type }) => ({ name, type }));
    stage.record({ type: "granted", op, lease: lease.id, namespace, resources });
    return hold(lease, plan, stage);
  },
};

/** Nothing cleans a node or a rig. */
function returnStateOf({ clauses }: Plan): string | undefined {
  return clauses.some(({ type }) => type === "desk" || type === "scratch") ? undefined : "free";
}

async function hold(lease: HeldLease, plan: Plan, stage: Stage): Promise<string> {
  const { fleet, observer, record } = stage;
  const { leasing } = fleet.paddock;
  const { id } = lease;
  const mark = async () => record({ type: "mark", lease: id, revision: await observer.revision() });

  let untilMs = Date.now() + plan.holdMs;
  const stopListening = lease.onWanted(() => {
    record({ type: "noticed", lease: id });
    untilMs = Date.now() + (plan.lingers ? LINGER_MS : 0);
    stopListening();
  });

  await mark();
  const removePod = plan.runsPod ? await runPod(lease, stage) : undefined;
  while (Date.now() < untilMs && !lease.signal.aborted) {
    // A failure proves nothing either way, and the lease's end is asked for below.
    await leasing.renewLease({ id }, { retryForMs: 0 }).then(
      () => record({ type: "confirmed", lease: id }),
      () => {},
    );
    await sleep(systemClock, Math.min(CONFIRM_EVERY_MS, untilMs - Date.now()), lease.signal);
    await mark();
  }
  await removePod?.();
  await lease.release();

  const { lease: ended } = await leasing.getLease({ id });
  const reason = `${ended?.endReason}`.replace("END_REASON_", "").toLowerCase();
  if (reason === "released") record({ type: "confirmed", lease: id });
  record({ type: "ended", lease: id, reason });
  return reason;
}

/** Gives a drain something to evict. Resolves with what removes it. */
async function runPod(lease: HeldLease, { fleet: { kube } }: Stage) {
  const node = lease.resources.find(({ type }) => type.endsWith("-node"));
  if (!node) return undefined;
  const pod = {
    ...POD,
    metadata: { name: `lease-${lease.id}`, namespace: "default" },
    spec: { nodeName: node.name, containers: [{ name: "main", image: "none" }] },
  };
  await kube.create(refOf(pod), pod);
  return () =>
    kube.delete(refOf(pod), { gracePeriodSeconds: 0 }).catch((error: unknown) => {
      if (!isKubeError(error) || error.status !== 404) throw error;
    });
}

/** The SDK tries only briefly, and leaves a request that it could not withdraw to lapse. */
async function withdraw(owner: string, { fleet }: Stage): Promise<void> {
  const { leasing } = fleet.paddock;
  for (const { id } of (await leasing.listLeases({ owner })).leases) {
    await leasing.releaseLease({ id }).catch((error: unknown) => refusal(error, "LEASE_ENDED"));
  }
}
