import { describe, expect, test } from "vitest";
import { configWith, cycle } from "./testing/configs.ts";
import { Simulation } from "./testing/simulation.ts";

const JOB = { labels: { kind: "job" } };

async function blockedNode(config?: string) {
  const sim = new Simulation(config).addNodes("a", { due: "1" });
  sim.cluster.addPod("db", "a", { budgets: ["db"] });
  return sim.start();
}

test("a DaemonSet's pods stay, and each eviction has upstream's event", async () => {
  const sim = new Simulation().addNodes("a");
  sim.cluster.addPod("agent", "a", { owner: { kind: "DaemonSet", name: "agent" } });
  sim.cluster.addPod("bare", "a", { lingersMs: 20_000 });
  await sim.start();
  await sim.request("upgrade", ["a"]);
  expect(await sim.explain("a")).toEqual([
    "POD_TERMINATING pod/app/bare: pod app/bare is terminating",
  ]);
  await sim.pass("20s");
  expect(await sim.explain("a")).toEqual([expect.stringMatching(/^REQUESTER request\/upgrade/)]);
  expect(sim.cluster.events).toMatchObject([
    { reason: "Evicting", action: "Drain", pod: { name: "bare" } },
  ]);
});

describe("at its deadline, a request's drain", () => {
  const terms = { preflight: false, timeoutMs: 10_000 };

  test("fails, and gives the node back", async () => {
    const sim = await blockedNode();
    await sim.request("upgrade", ["a"], terms);
    await sim.pass("5s");
    await sim.act("a restart", () => sim.start());
    await sim.pass("10s");
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      > request upgrade for a
      0s      a: slot taken
      0s      a: cordoned
      0s      a: drain started
      0s      a: drain blocked: pod app/db cannot be evicted: PodDisruptionBudget db allows no disruption
      5s      > a restart
      10s     a: drain overdue: For request upgrade, the drain did not end in 10s: pod app/db cannot be evicted: PodDisruptionBudget db allows no disruption. It gives the node back.
      10s     a: uncordoned
      10s     a: drain stopped
      10s     a: slot freed
      10s     a: failed for upgrade
      "
    `);
  });

  test("deletes what is left, and so needs no pre-flight", async () => {
    const sim = await blockedNode();
    await sim.request("upgrade", ["a"], { timeoutMs: 10_000, onTimeout: "force" });
    await sim.pass("15s");
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      > request upgrade for a
      0s      a: slot taken
      0s      a: cordoned
      0s      a: drain started
      0s      a: drain blocked: pod app/db cannot be evicted: PodDisruptionBudget db allows no disruption
      10s     a: drain overdue: For request upgrade, the drain did not end in 10s: pod app/db cannot be evicted: PodDisruptionBudget db allows no disruption. The pods that are left are deleted.
      10s     a: pod db deleted
      10s     a: drain finished
      10s     a: drained for upgrade
      "
    `);
  });

  test("or says so once, and goes on", async () => {
    const sim = await blockedNode();
    await sim.request("upgrade", ["a"], { onTimeout: "wait", ...terms });
    await sim.pass("30s");
    await sim.act("the PDB allows a disruption", () => sim.cluster.liftedBudgets.add("db"));
    await sim.pass("5s");
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      > request upgrade for a
      0s      a: slot taken
      0s      a: cordoned
      0s      a: drain started
      0s      a: drain blocked: pod app/db cannot be evicted: PodDisruptionBudget db allows no disruption
      10s     a: drain overdue: For request upgrade, the drain did not end in 10s: pod app/db cannot be evicted: PodDisruptionBudget db allows no disruption. Evictions go on.
      30s     > the PDB allows a disruption
      34.414s a: pod db evicted
      34.414s a: drain finished
      34.414s a: drained for upgrade
      "
    `);
  });

  test("ends for that requester alone", async () => {
    const sim = await blockedNode();
    await sim.request("hasty", ["a"], terms);
    await sim.request("patient", ["a"]);
    await sim.pass("15s");
    await sim.act("the pod goes", () => sim.cluster.removePod("db"));
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      > request hasty for a
      0s      a: slot taken
      0s      a: cordoned
      0s      a: drain started
      0s      a: drain blocked: pod app/db cannot be evicted: PodDisruptionBudget db allows no disruption
      0s      > request patient for a
      10s     a: drain overdue: For request hasty, the drain did not end in 10s: pod app/db cannot be evicted: PodDisruptionBudget db allows no disruption. It gives the node back.
      10s     a: failed for hasty
      15s     > the pod goes
      15s     a: drain finished
      15s     a: drained for patient
      "
    `);
  });
});

test("with `hold`, a profile stops evicting and keeps the node until it is empty", async () => {
  const drain = { timeout: "10s", onTimeout: "hold" };
  const sim = await blockedNode(configWith(cycle({ enter: "drain && reboot" }), { drain }));
  await sim.pass("10s");
  sim.cluster.liftedBudgets.add("db");
  await sim.pass("2m");
  expect(await sim.explain("a")).toEqual([
    "POD_SPARED pod/app/db: pod app/db was not evicted by the deadline",
  ]);
  await sim.act("the pod goes", () => sim.cluster.removePod("db"));
  expect(sim.node("a").labels.reboot).toBe("now");
});

test("a deadline passes though another check has begun to fail", async () => {
  const profiles = [cycle({ name: "os" }), cycle({ name: "bios", when: "outdated" })];
  const sim = new Simulation(configWith(profiles, { drain: { timeout: "10s" } }));
  sim.addNodes("a", { "cloud.sap/maintenance-profile": "os--bios", due: "1", version: "1.0.0" });
  sim.cluster.addPod("db", "a", { budgets: ["db"] });
  await sim.start();
  await sim.label("a", "version-");
  expect(sim.cordoned()).toEqual(["a"]);
  await sim.pass("10s");
  expect([sim.cordoned(), sim.store.ledger.slots.size]).toEqual([[], 0]);
  expect(sim.node("a").labels["cloud.sap/maintenance-state"]).toBe("maintenance-required");
});

test("a job is left to finish, even from a requester who would not wait", async () => {
  const sim = new Simulation().addNodes("a");
  sim.cluster.addPod("training", "a", { budgets: ["training"], ...JOB });
  sim.cluster.addPod("web", "a");
  await sim.start();
  await sim.request("patient", ["a"], { waitForPods: "kind=job" });
  await sim.request("hasty", ["a"], { timeoutMs: 10_000, onTimeout: "force" });
  await sim.pass("2m");
  await sim.act("the job finishes", () => sim.cluster.finishPod("training"));
  expect(sim.transcript()).toMatchInlineSnapshot(`
    "
    0s      > request patient for a
    0s      a: slot taken
    0s      a: cordoned
    0s      a: drain started
    0s      a: pod web evicted
    0s      a: drain blocked: pod app/training is left to finish
    0s      > request hasty for a
    10s     a: drain overdue: For request hasty, the drain did not end in 10s: pod app/training is left to finish. The pods that are left are deleted.
    2m      > the job finishes
    2m      a: drain finished
    2m      a: drained for patient
    2m      a: drained for hasty
    "
  `);
});

test("a node that a request has out is cordoned again, and a later cordon is not ours", async () => {
  const sim = await new Simulation().addNodes("a").start();
  await sim.request("upgrade", ["a"]);
  await sim.edit("a", { spec: null }, "uncordoned by hand");
  expect(sim.cordoned()).toEqual(["a"]);
  await sim.complete("upgrade", "a");
  await sim.edit("a", { spec: { unschedulable: true } }, "cordoned by hand");
  await sim.request("again", ["a"]);
  await sim.complete("again", "a");
  expect(sim.cordoned()).toEqual(["a"]);
});

test("deleting a node fails its drain, but not the work on a drained one", async () => {
  const sim = (await blockedNode()).addNodes("b");
  await sim.request("replace", ["a", "b"], { preflight: false, most: 2 });
  sim.transcript();
  await sim.act("both are deleted", () =>
    ["a", "b"].forEach((node) => sim.cluster.deleteNode(node)),
  );
  await sim.act("b registers again", () => sim.addNodes("b"));
  await sim.complete("replace", "b");
  await sim.act("a registers again", () => sim.addNodes("a"));
  expect(sim.transcript()).toMatchInlineSnapshot(`
    "
    0s      > both are deleted
    0s      a: drain stopped
    0s      a: failed for replace
    0s      > b registers again
    0s      b: cordoned
    0s      > replace completes b
    0s      b: uncordoned
    0s      b: slot freed
    0s      b: succeeded for replace
    0s      > a registers again
    0s      a: slot freed
    "
  `);
});

test("a Node that cannot be written is not drained, and its hold says why", async () => {
  const sim = await blockedNode();
  sim.cluster.liftedBudgets.add("db");
  sim.cluster.inTransit = () => Promise.reject(new Error("forbidden"));
  await sim.request("upgrade", ["a"], { timeoutMs: 10_000 });
  await sim.pass("1m");
  expect(await sim.explain("a")).toEqual([
    "CLUSTER_ERROR node/a: node a: it cannot be written: forbidden",
  ]);
  await sim.act("it can be written again", () => (sim.cluster.inTransit = undefined));
  await sim.pass("30s");
  expect(sim.transcript()).toMatchInlineSnapshot(`
    "
    0s      > request upgrade for a
    0s      a: slot taken
    0s      a: drain started
    0s      a: drain blocked: node a: it cannot be written: forbidden
    12.5s   a: drain overdue: For request upgrade, the drain did not end in 10s: node a: it cannot be written: forbidden. It gives the node back.
    1m      > it can be written again
    1m16.5s a: drain stopped
    1m16.5s a: slot freed
    1m16.5s a: failed for upgrade
    "
  `);
});

test("a move whose chain leaves the config in mid-drain is undone", async () => {
  const sim = await blockedNode(configWith(cycle({ trigger: "drain", enter: "" })));
  expect(sim.cordoned()).toEqual(["a"]);
  await sim.reload(configWith(cycle({ check: "go" })));
  expect([sim.cordoned(), sim.store.ledger.slots.size]).toEqual([[], 0]);
  expect(Object.keys(sim.node("a").annotations)).toEqual(["cloud.sap/maintenance-data"]);
});
