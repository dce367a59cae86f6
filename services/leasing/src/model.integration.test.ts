import { expect, test } from "vitest";
import { Crowd } from "./testing/crowd.ts";
import { Dice } from "./testing/dice.ts";
import { ENGINES, startLeasing } from "./testing/harness.ts";

// A seed fixes the moves, but not the random names of dynamic resources, which break ties.
// For a longer search: MODEL_SEEDS=7,8,9 MODEL_STEPS=5000.
const SEEDS = process.env.MODEL_SEEDS?.split(",").map(Number);
const STEPS = Number(process.env.MODEL_STEPS ?? 400);
const RUNS = ENGINES.flatMap((engine, index) =>
  (SEEDS ?? [index + 1]).map((seed) => ({ engine, seed })),
);

const WEIGHTS = {
  ask: 16,
  poll: 6,
  pollAgain: 6,
  takeByName: 1,
  release: 16,
  renew: 2,
  revoke: 2,
  reset: 1,
  clean: 5,
  drop: 4,
  reattach: 4,
  wait: 5,
  configure: 2,
  changeType: 1,
  restart: 1,
};

/** The service takes a stall of real time for an outage, and gives every waiter its place back. */
const STALL_MS = 1500;

test.each(RUNS)(
  "on $engine with seed $seed: one holder each, rising tokens, a fair queue and no needless wait",
  async ({ engine, seed }) => {
    const dice = new Dice(seed);
    const server = await startLeasing(dice.config(), { engine });
    const crowd = new Crowd(server, dice);
    const { oracle } = crowd;
    let cursor = "earliest";

    async function hearEvents(inQueueOrder) {
      const heard = await server.events(cursor);
      cursor = heard.cursor;
      const nowMs = inQueueOrder() ? server.clock.now() : undefined;
      for (const event of heard.events) oracle.hear(event, nowMs);
      await crowd.collectGrants();
      for (const { name, owner } of crowd.told.splice(0)) {
        expect(oracle.holderOf(name)?.owner, `the holder of ${name}`).toBe(owner);
      }
    }

    async function compareWithService() {
      const brief = (resources) =>
        Array.from(resources, (r) => `${r.name} ${r.type} ${r.state} ${r.leaseId}`).toSorted();
      const [resources, { leases }] = await Promise.all([
        server.resources(),
        server.rpc.listLeases({ pageSize: 1000 }),
      ]);
      expect(brief(resources)).toEqual(brief(oracle.resources.values()));
      expect(new Set(leases.map(({ id }) => id))).toEqual(
        new Set([...oracle.held.keys(), ...oracle.waiting.keys()]),
      );
      const now = server.clock.now();
      const overdue = leases.filter(({ expireTime }) => expireTime && expireTime <= now);
      expect(overdue).toEqual([]);
    }

    await hearEvents(() => true);
    let lastStepMs = performance.now();
    for (let step = 0; step < STEPS; step++) {
      const stalled = () => performance.now() - lastStepMs > STALL_MS;
      const move = dice.weighted(WEIGHTS);
      try {
        await crowd[move]();
        // Taking by name ignores the queue, as it does in Boskos.
        await hearEvents(() => move !== "takeByName" && !stalled());
        if (step % 5 === 0 || move === "restart") await compareWithService();
        if (stalled()) {
          await crowd.restart();
          await hearEvents(() => false);
        }
        lastStepMs = performance.now();
        expect(oracle.neglected(server.clock.now())).toEqual([]);
      } catch (cause) {
        throw new Error(`step ${step}, ${move}: ${String(cause)}`, { cause });
      }
    }
    expect(oracle.handOvers).toBeGreaterThan(STEPS / 80);
  },
);
