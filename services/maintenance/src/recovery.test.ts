import { expect, test } from "vitest";
import { putBudget } from "./domain/controls.ts";
import { resume } from "./domain/requests/steering.ts";
import { configWith, cycle } from "./testing/configs.ts";
import { CAUSE, Simulation } from "./testing/simulation.ts";

const JOB = { labels: { kind: "job" } };

/** Three nodes, of which one may be out. */
async function fleet(config?: string) {
  const sim = await new Simulation(config).addNodes(["a", "b", "c"]).start();
  const budget = { name: "one", selector: "", max: { count: 1 } };
  await sim.decide("a budget", (tx) => putBudget(tx, budget, CAUSE));
  return sim;
}

const goOn = (sim: Simulation, id: string, skipFailed = false) =>
  sim.decide(`resume ${id}`, (tx) => resume(tx, tx.book.requests.get(id)!, CAUSE, { skipFailed }));

async function restore(sim: Simulation, backup) {
  sim.transcript();
  await sim.restore(backup);
  await sim.pass("1m");
}

test("a request that finished after the backup drains nothing again until it is resumed", async () => {
  const sim = await fleet();
  await sim.request("upgrade", ["a", "b"]);
  const backup = sim.store.backUp();
  for (const node of ["a", "b"]) await sim.complete("upgrade", node);
  await restore(sim, backup);
  expect(sim.transcript()).toMatchInlineSnapshot(`
    "
    0s      > a restore
    0s      a: slot freed
    0s      a: failed for upgrade
    "
  `);
  expect(await sim.explain("b")).toEqual([
    expect.stringMatching(/^PAUSED request\/upgrade: paused by a restore/),
  ]);

  await goOn(sim, "upgrade", true);
  expect(sim.cordoned()).toEqual(["b"]);
});

test("a node that is still out as the backup knew it stays its requester's", async () => {
  const sim = await fleet();
  await sim.request("upgrade", ["a"]);
  await restore(sim, sim.store.backUp());
  expect(await sim.explain("a")).toEqual([expect.stringMatching(/^REQUESTER/)]);
  await sim.complete("upgrade", "a");
  expect(sim.cordoned()).toEqual([]);
});

test("a node of a request that the backup lacks counts, keeps its pods, and can be returned", async () => {
  const sim = await fleet();
  const backup = sim.store.backUp();
  sim.cluster.addPod("job", "a", JOB);
  await sim.request("lost", ["a"], { waitForPods: "kind=job" });
  await restore(sim, backup);
  await sim.request("next", ["b"]);
  expect([...(await sim.explain("a")), ...(await sim.explain("b"))]).toEqual([
    expect.stringMatching(/^QUARANTINED request\/lost: .* cordoned after the backup/),
    expect.stringMatching(/^BUDGET .* has no room left/),
  ]);
  expect(sim.cluster.events).toEqual([]);

  await sim.complete("lost", "a");
  expect(sim.cordoned()).toEqual(["b"]);
});

test("a node that its request reached after the backup is drained again before any work", async () => {
  const sim = await fleet();
  await sim.request("upgrade", ["a", "b"]);
  const backup = sim.store.backUp();
  sim.cluster.addPod("db", "b", { lingersMs: 600_000 });
  await sim.complete("upgrade", "a");
  await restore(sim, backup);
  const phases = () => sim.store.ledger.book.holdsOf("upgrade").map(({ phase }) => phase);
  expect([phases(), sim.cordoned()]).toEqual([["failed", "quarantined"], ["b"]]);

  await goOn(sim, "upgrade");
  expect([phases()[1], sim.cordoned()]).toEqual(["draining", ["b"]]);
});

test("a slot that a profile gave back after the backup lets no node past the budget", async () => {
  const sim = await fleet(configWith(cycle()));
  await sim.label("a", "due=1");
  const backup = sim.store.backUp();
  expect(sim.cordoned()).toEqual(["a"]);
  await sim.label("a", "due-");
  await sim.pass("1m");
  await sim.label("b", "due=1");
  await sim.label("a", "due=1");
  expect(sim.cordoned()).toEqual(["b"]);
  await restore(sim, backup);
  expect(sim.cordoned()).toEqual(["b"]);
  expect([...sim.store.ledger.slots.values()].map(({ node }) => node)).toEqual(["b"]);
});
