// Faults come in bursts, in which they overlap.
import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { between, draws, percentOfTimes } from "../chance.ts";
import { failureOf } from "../history.ts";
import type { Stage } from "../workload/actor.ts";
import type { Fault, Roll } from "./fault.ts";
import { LINK_FAULTS } from "./links.ts";
import { REPLICA_FAULTS } from "./replicas.ts";
import { SERVER_FAULTS } from "./servers.ts";

export const FAULTS: readonly Fault[] = [...REPLICA_FAULTS, ...SERVER_FAULTS, ...LINK_FAULTS];
export const OPENING_FAULTS = FAULTS.filter(({ opens = true }) => opens);

/** Half the default, so that a leader is replaced after 2.5 s. */
export const HEARTBEAT = "500ms";

const OPENING_BURSTS = 3;
const LONGEST_BURST = 13;

export interface PlannedFault extends Roll {
  readonly fault: Fault;
  readonly afterMs: number;
  readonly forMs: number;
}

const BRIEF = { weight: 150, arbitrary: between(100, 1500) };
const PAST_A_FAILOVER = { weight: 40, arbitrary: between(2600, 3500) };
/** PostgreSQL ends a silent session after 10 s, and a client gives up on a silent server. */
const PAST_THE_TIMEOUTS = { weight: 1, arbitrary: between(10_500, 12_000) };

function planned(fault: fc.Arbitrary<Fault>, ...durations: (typeof BRIEF)[]) {
  return fc.record<PlannedFault>({
    fault,
    afterMs: between(0, 1000),
    forMs: fc.oneof(...durations),
    pick: fc.nat(),
    wide: percentOfTimes(40),
    delayMs: between(10, 400),
    stepMs: fc.oneof(
      { weight: 6, arbitrary: between(100, 3000) },
      { weight: 1, arbitrary: between(3000, 25_000) },
    ),
  });
}

/** An endless series, of `only` some kinds. Without that, it starts with each of `OPENING_FAULTS`. */
export function* bursts(seed: number, only?: RegExp): Iterable<readonly PlannedFault[]> {
  if (!only) yield* openingBursts(seed);
  const kinds = FAULTS.filter(({ kind }) => only?.test(kind) ?? true);
  const any = fc.oneof(
    ...kinds.map((fault) => ({ weight: fault.weight * 2, arbitrary: fc.constant(fault) })),
  );
  const one = planned(any, BRIEF, PAST_A_FAILOVER, PAST_THE_TIMEOUTS);
  const maxLength = Math.min(LONGEST_BURST, 2 * kinds.length);
  yield* draws(fc.array(one, { minLength: 1, maxLength, size: "max" }), seed, "faults");
}

function openingBursts(seed: number): PlannedFault[][] {
  const each = OPENING_FAULTS.map((fault) => planned(fc.constant(fault), BRIEF, PAST_A_FAILOVER));
  const [plans] = draws(fc.tuple(...each), seed, "opening faults");
  const shuffled = plans!.toSorted((a, b) => a.pick - b.pick);
  return Array.from({ length: OPENING_BURSTS }, (_, burst) =>
    shuffled.filter((_plan, at) => at % OPENING_BURSTS === burst),
  );
}

/** Resolves once all is healed. `dealt` is how many faults came before. */
export async function suffer(
  { fleet, record }: Stage,
  burst: readonly PlannedFault[],
  dealt: number,
): Promise<void> {
  // All are aimed first, while every replica can say whether it leads.
  const blows = await Promise.all(burst.map(async (plan) => plan.fault.aim(fleet, plan)));
  const busy = new Map<unknown, Promise<void>>();
  const underWay = blows.map(({ target, takes, step, deal }, at) => {
    const { fault, afterMs, forMs } = burst[at]!;
    const [id, kind] = [dealt + at + 1, fault.kind];
    const healed = Promise.all([delay(afterMs), ...takes.map((taken) => busy.get(taken))])
      .then(async () => {
        record({ type: "fault", id, kind, target, step });
        await deal(() => delay(forMs));
        record({ type: "healed", id, kind });
      })
      .catch(failureOf(kind, record));
    for (const taken of takes) busy.set(taken, healed);
    return healed;
  });
  await Promise.all(underWay);
}
