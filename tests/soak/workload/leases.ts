import { type HeldLease, PaddockError } from "@paddock/client";
import { isKubeError, refOf } from "@paddock/kube";
import { sleep, systemClock } from "@paddock/runtime/time";
import fc from "fast-check";
import { between, percentOfTimes } from "../chance.ts";
import { LIMITS } from "../limits.ts";
import { despiteOutage, POD } from "../observer.ts";
import { type Actor, blockerRecorder, refusal, type Stage } from "./actor.ts";
import { Tenant } from "./tenant.ts";

const CONFIRM_EVERY_MS = 400;
const LINGER_MS = 2000;
/** One that gave up may be granted all the same, if its request was held up on the way. */
const IMPATIENT_TTL_MS = 20_000;
const TAKEN_AWAY = ["END_REASON_REVOKED", "END_REASON_EXPIRED"];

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
    // Maintenance gives notice only to one that stays for a while, and a shrink takes longer still.
    holdMs: fc.oneof(
      { weight: 12, arbitrary: between(100, 1000) },
      { weight: 2, arbitrary: between(2000, 4000) },
      { weight: 1, arbitrary: between(8000, 12_000) },
    ),
    lingers: percentOfTimes(50),
    runsPod: percentOfTimes(50),
  }),

  async perform(plan, op, stage) {
    const { clauses, namespace, priority, timeoutMs } = plan;
    const hear = blockerRecorder(op, stage);
    const ttlMs = timeoutMs === undefined ? undefined : IMPATIENT_TTL_MS;
    const returnState = returnStateOf(plan);
    const askedAtMs = Date.now();
    let lease: HeldLease;
    try {
      lease = await stage.fleet.paddock.leasing.acquire(
        { clauses, namespace, priority, timeoutMs, ttlMs, owner: op, returnState },
        { onQueue: ({ blocker }) => hear(blocker) },
      );
    } catch (error) {
      if (error instanceof PaddockError && TAKEN_AWAY.includes(error.details.end_reason)) {
        return endedUnheard(error.details.lease, askedAtMs, op, stage);
      }
      if (timeoutMs === undefined) throw error;
      refusal(error, "WAIT_TIMED_OUT", "UNAVAILABLE");
      await withdraw(op, stage);
      return "gave up";
    }
    const tenant = new Tenant(lease.latest, askedAtMs, op, stage);
    await hold(lease, tenant, plan, stage);
    return tenant.leave();
  },
};

/** Granted and ended while its client was cut off. The checker judges whether that end was due. */
async function endedUnheard(id: string, askedAtMs: number, op: string, stage: Stage) {
  const { lease } = await stage.fleet.paddock.leasing.getLease({ id });
  const reason = await new Tenant(lease!, askedAtMs, op, stage).ending();
  if (!reason) throw new Error(`${id} was said to have ended, and has not`);
  return `${reason} before it heard of the grant`;
}

/** Nothing cleans a node or a rig. */
function returnStateOf({ clauses }: Plan): string | undefined {
  return clauses.some(({ type }) => type === "desk" || type === "scratch") ? undefined : "free";
}

async function hold(lease: HeldLease, tenant: Tenant, plan: Plan, stage: Stage): Promise<void> {
  const mark = async () => tenant.mark(await stage.observer.revision());
  let untilMs = Date.now() + plan.holdMs;
  const stopListening = lease.onNotice(() => {
    stage.record({ type: "noticed", lease: lease.id });
    untilMs = Date.now() + (plan.lingers ? LINGER_MS : 0);
    stopListening();
  });

  await mark();
  const removePod = plan.runsPod ? await runPod(lease, stage) : undefined;
  while (Date.now() < untilMs && !lease.signal.aborted) {
    await tenant.renew();
    await sleep(systemClock, Math.min(CONFIRM_EVERY_MS, untilMs - Date.now()), lease.signal);
    await mark();
  }
  await removePod?.();
  await lease.release();
}

/** Gives a drain something to evict. Resolves with what removes it. */
async function runPod(lease: HeldLease, { fleet: { kube }, signal }: Stage) {
  const node = lease.resources.find(({ type }) => type.endsWith("-node"));
  if (!node) return undefined;
  const pod = {
    ...POD,
    metadata: { name: `lease-${lease.id}`, namespace: "default" },
    spec: { nodeName: node.name, containers: [{ name: "main", image: "none" }] },
  };
  /** `done` is the status that says that it had been done already. */
  const send = (request: () => Promise<unknown>, done: number) =>
    despiteOutage(request, signal).catch((error: unknown) => {
      if (!isKubeError(error) || error.status !== done) throw error;
    });
  await send(() => kube.create(refOf(pod), pod), 409);
  return () => send(() => kube.delete(refOf(pod), { gracePeriodSeconds: 0 }), 404);
}

/** The SDK tries only briefly, and leaves a request that it could not withdraw to lapse. */
async function withdraw(owner: string, { fleet }: Stage): Promise<void> {
  const { leasing } = fleet.paddock;
  for (const { id } of (await leasing.listLeases({ owner })).leases) {
    await leasing.releaseLease({ id }).catch((error: unknown) => refusal(error, "LEASE_ENDED"));
  }
}
