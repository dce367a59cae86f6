import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { between, draws } from "../chance.ts";
import { failureOf } from "../history.ts";
import type { Actor, Stage } from "./actor.ts";
import { borrower } from "./borrower.ts";
import { deployer, resizer } from "./cluster.ts";
import { holder } from "./leases.ts";
import { flasher, requester } from "./maintenance.ts";
import { scribes } from "./scribes.ts";

export const ACTORS: readonly Actor<unknown>[] = [
  holder,
  borrower,
  requester,
  flasher,
  deployer,
  resizer,
  ...scribes,
];

/** Starts no operation once `stop` aborts, and resolves when the last one has finished. */
export async function runWorkload(
  stage: Stage,
  seed: number,
  stop: AbortSignal,
  actors = ACTORS,
): Promise<void> {
  const { fleet, record } = stage;

  async function play(actor: Actor<unknown>, copy: number): Promise<void> {
    const name = `${actor.name}.${copy + 1}`;
    // So that every replica is called, and not only the first that answers.
    const paddock = fleet.clients[copy % fleet.clients.length]!;
    const own = { ...stage, fleet: { ...fleet, paddock } };
    let count = 0;
    for (const [pauseMs, plan] of draws(fc.tuple(between(0, 600), actor.plans), seed, name)) {
      await delay(pauseMs);
      if (stop.aborted) return;
      const op = `${name}.${++count}`;
      record({ type: "began", op, plan });
      await actor
        .perform(plan, op, own)
        .then((outcome) => record({ type: "finished", op, outcome }), failureOf(op, record));
    }
  }

  await Promise.all(
    actors.flatMap((actor) => Array.from({ length: actor.copies }, (_, copy) => play(actor, copy))),
  );
}
