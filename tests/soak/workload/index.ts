import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { between, draws } from "../chance.ts";
import type { Actor, Stage } from "./actor.ts";
import { deployer, resizer } from "./cluster.ts";
import { holder } from "./leases.ts";
import { flasher, requester } from "./maintenance.ts";

const ACTORS: readonly Actor<unknown>[] = [holder, requester, flasher, deployer, resizer];

/** Starts no operation once `stop` aborts, and resolves when the last one has finished. */
export async function runWorkload(stage: Stage, seed: number, stop: AbortSignal): Promise<void> {
  async function play(actor: Actor<unknown>, name: string): Promise<void> {
    let count = 0;
    for (const [pauseMs, plan] of draws(fc.tuple(between(0, 600), actor.plans), seed, name)) {
      await delay(pauseMs);
      if (stop.aborted) return;
      const op = `${name}.${++count}`;
      stage.record({ type: "began", op, plan });
      await actor.perform(plan, op, stage).then(
        (outcome) => stage.record({ type: "finished", op, outcome }),
        (error: unknown) => stage.record({ type: "failed", op, error: String(error) }),
      );
    }
  }

  await Promise.all(
    ACTORS.flatMap((actor) =>
      Array.from({ length: actor.copies }, (_, copy) => play(actor, `${actor.name}.${copy + 1}`)),
    ),
  );
}
