import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { type Fleet, SERVICE_NAMES } from "../support/fleet/index.ts";
import { between, draws, percentOfTimes } from "./chance.ts";
import type { Entry } from "./history.ts";

interface Fault {
  readonly name: string;
  strike(fleet: Fleet): Promise<unknown>;
  heal(fleet: Fleet): Promise<unknown>;
}

export const FAULTS: readonly Fault[] = [
  ...SERVICE_NAMES.map((service): Fault => ({
    name: `kill ${service}`,
    async strike(fleet) {
      // This throws if it has died by itself, which the kill would hide.
      await fleet.start(service);
      await fleet.kill(service);
    },
    heal: (fleet) => fleet.start(service),
  })),
  { name: "stop NATS", strike: ({ nats }) => nats.stop(), heal: ({ nats }) => nats.start() },
];

/** Every fault once, in any order. */
const ROUNDS = fc
  .tuple(
    ...FAULTS.map((fault) =>
      fc.record({
        fault: fc.constant(fault),
        order: fc.nat(),
        afterMs: between(500, 2500),
        forMs: between(0, 1500),
        overlapsNext: percentOfTimes(30),
      }),
    ),
  )
  .map((blows) => blows.toSorted((a, b) => a.order - b.order));

/** Strikes until there has been `enough`, and resolves once all is healed. */
export async function injectFaults(
  fleet: Fleet,
  record: (entry: Entry) => void,
  { seed, enough }: { seed: number; enough: () => boolean },
): Promise<void> {
  async function suffer(fault: Fault, forMs: number): Promise<void> {
    const { name } = fault;
    try {
      record({ type: "fault", name });
      await fault.strike(fleet);
      await delay(forMs);
      await fault.heal(fleet);
      record({ type: "healed", name });
    } catch (error) {
      record({ type: "failed", op: name, error: String(error) });
    }
  }

  for (const round of draws(ROUNDS, seed, "faults")) {
    const underWay: Promise<void>[] = [];
    for (const { fault, afterMs, forMs, overlapsNext } of round) {
      if (enough()) break;
      await delay(afterMs);
      underWay.push(suffer(fault, forMs));
      if (!overlapsNext) await Promise.all(underWay);
    }
    await Promise.all(underWay);
    if (enough()) return;
  }
}
