import type { KubeClient } from "@paddock/kube";
import type { ObjectRef } from "@paddock/kube/objects";
import { messageOf } from "@paddock/runtime/errors";
import type { ChainResult } from "../domain/checks/chain.ts";
import { leaseRef } from "../domain/checks/time.ts";
import type { Fact, StaggerProbe } from "../domain/checks/types.ts";
import { withDeadline } from "./deadline.ts";
import { type Lease, takenUntilMs, writeLease } from "./leases.ts";
import type { Surroundings, Turn } from "./types.ts";

interface Taken {
  readonly ref: ObjectRef;
  readonly lease: Lease;
  readonly durationMs: number;
}

export async function readStagger(
  kube: KubeClient,
  probe: StaggerProbe,
  signal: AbortSignal,
): Promise<Fact> {
  const leases = probe.leaseNames.map(async (name) => {
    const lease = await kube.find<Lease>(leaseRef(probe.namespace, name), { signal });
    return { name, takenUntilMs: takenUntilMs(lease) };
  });
  return { kind: "stagger", leases: await Promise.all(leases) };
}

export async function takeTurn(
  around: Surroundings,
  { results }: ChainResult,
  node: string,
  outer: AbortSignal,
): Promise<Turn> {
  const taken: Taken[] = [];
  const giveBack = async () => {
    await Promise.allSettled(taken.splice(0).map((one) => expire(around, one, node)));
  };

  for (const { check, verdict } of results) {
    const { probe } = check;
    if (probe?.kind !== "stagger" || !verdict.passed) continue;
    // Two checks may name the same Leases, and the second must not wait for the first.
    if (
      taken.some(
        ({ ref }) => ref.namespace === probe.namespace && probe.leaseNames.includes(ref.name),
      )
    )
      continue;
    const outcome = await withDeadline(around.timeoutMs, outer, (signal) =>
      takeOne(around, probe, node, signal),
    ).catch((error: unknown) => `cannot take its Lease: ${messageOf(error)}`);
    if (typeof outcome !== "string") {
      taken.push(outcome);
      continue;
    }
    await giveBack();
    const ref = leaseRef(probe.namespace, probe.leaseNames[0] ?? "");
    return { granted: false, reason: `${check.name}: ${outcome}`, ref };
  }
  return { granted: true, giveBack };
}

/** The Lease, or why there is none. */
async function takeOne(
  { kube, clock }: Surroundings,
  probe: StaggerProbe,
  holder: string,
  signal: AbortSignal,
): Promise<Taken | string> {
  const { namespace, leaseNames, durationMs } = probe;
  for (const ref of leaseNames.map((name) => leaseRef(namespace, name))) {
    const seen = await kube.find<Lease>(ref, { signal });
    if (clock.now() <= takenUntilMs(seen)) continue;
    const lease = await writeLease(
      kube,
      ref,
      seen,
      { holder, fromMs: clock.now(), durationMs },
      { signal },
    );
    if (lease) return { ref, lease, durationMs };
  }
  return "another node took the Lease first";
}

/** Backdates the Lease, since upstream cannot read one without its times. It runs at shutdown too. */
function expire(
  { kube, clock, timeoutMs }: Surroundings,
  { ref, lease, durationMs }: Taken,
  holder: string,
) {
  const tenure = { holder, fromMs: clock.now() - durationMs - 2000, durationMs };
  return withDeadline(timeoutMs, kube.closed, (signal) =>
    writeLease(kube, ref, lease, tenure, { signal }),
  );
}
