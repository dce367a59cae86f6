// Problems that users of similar tools reported. Rows 2 and 10 lie in checks, and are tested there.
import { describe, expect, test } from "vitest";
import { configWith, cycle, names } from "./testing/configs.ts";
import { Simulation } from "./testing/simulation.ts";

const CORDON = { spec: { unschedulable: true } };

test("1: a blocked drain keeps its cordon and its state, and ends once the PDB allows", async () => {
  const sim = new Simulation(configWith(cycle({ enter: "drain && reboot" }))).addNodes("a");
  sim.cluster.addPod("web", "a", { budgets: ["web"] });
  await sim.start();
  await sim.label("a", "due=yes");
  await sim.pass("1m");
  expect(sim.node("a").labels).toEqual({
    due: "yes",
    "cloud.sap/maintenance-state": "in-maintenance",
  });
  expect(sim.failures).toEqual([]);

  await sim.act("the PDB allows a disruption", () => sim.cluster.liftedBudgets.add("web"));
  await sim.pass("5s");
  expect(sim.node("a").labels.reboot).toBe("now");
  expect(sim.transcript()).toMatchInlineSnapshot(`
    "
    0s      > a: due=yes
    0s      a: default is maintenance-required
    0s      a: slot taken
    0s      a: default is in-maintenance
    0s      a: cordoned
    0s      a: drain started
    0s      a: drain blocked: pod app/web cannot be evicted: PodDisruptionBudget web allows no disruption
    1m      > the PDB allows a disruption
    1m3.283s a: pod web evicted
    1m3.283s a: drain finished
    "
  `);
});

describe("3: a cordon that someone else set stays", () => {
  test("through a profile", async () => {
    const sim = await new Simulation(configWith(cycle())).addNodes(["a", "b"]).start();
    await sim.edit("a", CORDON, "cordoned by hand");
    await sim.label(["a", "b"], "due=yes");
    expect(sim.cordoned()).toEqual(["a", "b"]);
    await sim.label(["a", "b"], "due-");
    expect(sim.cordoned()).toEqual(["a"]);
    expect(sim.store.ledger.slots.size).toBe(0);
  });

  test("through a request", async () => {
    const sim = await new Simulation().addNodes(["a", "b"]).start();
    await sim.edit("a", CORDON, "cordoned by hand");
    await sim.request("upgrade", ["a", "b"]);
    await sim.complete("upgrade", "a");
    await sim.complete("upgrade", "b");
    expect(sim.cordoned()).toEqual(["a"]);
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      > a: cordoned by hand
      0s      > request upgrade for a, b
      0s      a: slot taken
      0s      a: drain started
      0s      a: drain finished
      0s      a: drained for upgrade
      0s      > upgrade completes a
      0s      a: slot freed
      0s      a: succeeded for upgrade
      0s      b: slot taken
      0s      b: cordoned
      0s      b: drain started
      0s      b: drain finished
      0s      b: drained for upgrade
      0s      > upgrade completes b
      0s      b: uncordoned
      0s      b: slot freed
      0s      b: succeeded for upgrade
      "
    `);
  });
});

describe("4: giving up in mid-drain strands nothing", () => {
  test("a request is cancelled", async () => {
    const sim = new Simulation().addNodes("a");
    sim.cluster.addPod("web", "a", { budgets: ["web"] });
    await sim.start();
    await sim.request("upgrade", ["a"], { preflight: false });
    await sim.cancel("upgrade");
    await sim.act("the PDB allows a disruption", () => sim.cluster.liftedBudgets.add("web"));
    await sim.pass("1m");
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      > request upgrade for a
      0s      a: slot taken
      0s      a: cordoned
      0s      a: drain started
      0s      a: drain blocked: pod app/web cannot be evicted: PodDisruptionBudget web allows no disruption
      0s      > cancel upgrade
      0s      a: uncordoned
      0s      a: drain stopped
      0s      a: slot freed
      0s      a: cancelled for upgrade
      0s      > the PDB allows a disruption
      "
    `);
  });

  test("a profile is deleted from the config", async () => {
    const sim = new Simulation(configWith(cycle({ name: "plan" })));
    sim.addNodes("a", { "cloud.sap/maintenance-profile": "plan", due: "yes" });
    sim.cluster.addPod("web", "a", { budgets: ["web"] });
    await sim.start();
    expect(sim.cordoned()).toEqual(["a"]);
    sim.transcript();
    await sim.reload(configWith([]));
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      > the config changes
      0s      a: uncordoned
      0s      a: plan is operational
      0s      a: drain stopped
      0s      a: slot freed
      "
    `);
  });
});

describe("5: a node that cannot be drained does not take the only slot", () => {
  const blocked =
    "PDB poddisruptionbudget/app/db: pod app/db cannot be evicted: PodDisruptionBudget db allows no disruption";

  test("from a profile", async () => {
    const config = configWith(cycle({ check: "one" }), { drain: { preflight: true } });
    const sim = new Simulation(config).addNodes(["a", "b"], { due: "yes" });
    sim.cluster.addPod("db", "a", { budgets: ["db"] });
    await sim.start();
    expect(sim.cordoned()).toEqual(["b"]);
    await sim.label("b", "due-");
    expect(sim.cordoned()).toEqual([]);
    expect(await sim.explain("a")).toEqual([blocked]);

    sim.cluster.liftedBudgets.add("db");
    await sim.pass("10s");
    expect(sim.cordoned()).toEqual(["a"]);
  });

  test("from a request", async () => {
    const sim = new Simulation().addNodes(["a", "b", "c"]);
    sim.cluster.addPod("db", "a", { budgets: ["db"] });
    await sim.start();
    await sim.request("upgrade", ["a", "b"]);
    await sim.complete("upgrade", "b");
    expect(await sim.explain("a")).toEqual([blocked]);
    await sim.act("the pod goes", () => sim.cluster.removePod("db"));
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      > request upgrade for a, b
      0s      b: slot taken
      0s      b: cordoned
      0s      b: drain started
      0s      b: drain finished
      0s      b: drained for upgrade
      0s      > upgrade completes b
      0s      b: uncordoned
      0s      b: slot freed
      0s      b: succeeded for upgrade
      0s      > the pod goes
      0s      a: slot taken
      0s      a: cordoned
      0s      a: drain started
      0s      a: drain finished
      0s      a: drained for upgrade
      "
    `);
  });
});

test("6: a failed drain uncordons at its deadline, and only the next admission waits", async () => {
  const config = configWith(cycle(), { drain: { timeout: "5s", coolDown: "10m" } });
  const sim = new Simulation(config).addNodes("a");
  sim.cluster.addPod("web", "a", { budgets: ["web"] });
  await sim.start();
  await sim.label("a", "due=yes");
  await sim.pass("10m");
  expect(await sim.explain("a")).toMatchInlineSnapshot(`
    [
      "COOL_DOWN node/a: cools down until 2026-03-02T12:10:05.000Z: the drain did not end in 5s: pod app/web cannot be evicted: PodDisruptionBudget web allows no disruption",
    ]
  `);
  await sim.act("the PDB allows a disruption", () => sim.cluster.liftedBudgets.add("web"));
  await sim.pass("5s");
  expect(sim.transcript()).toMatchInlineSnapshot(`
    "
    0s      > a: due=yes
    0s      a: default is maintenance-required
    0s      a: slot taken
    0s      a: default is in-maintenance
    0s      a: cordoned
    0s      a: drain started
    0s      a: drain blocked: pod app/web cannot be evicted: PodDisruptionBudget web allows no disruption
    5s      a: drain overdue: For profile default, the drain did not end in 5s: pod app/web cannot be evicted: PodDisruptionBudget web allows no disruption. It gives the node back.
    5s      a: uncordoned
    5s      a: default is maintenance-required
    5s      a: drain stopped
    5s      a: slot freed
    10m     > the PDB allows a disruption
    10m5s   a: slot taken
    10m5s   a: default is in-maintenance
    10m5s   a: cordoned
    10m5s   a: drain started
    10m5s   a: pod web evicted
    10m5s   a: drain finished
    "
  `);
});

test.each([
  ["a condition of their own", [{ type: "Sick", status: "True" }]],
  [
    "readiness",
    [
      { type: "Sick", status: "True" },
      { type: "Ready", status: "False" },
    ],
  ],
])("7: 80 of 100 nodes turn bad by %s, and 5 are cordoned", async (_, conditions) => {
  const config = configWith(cycle({ when: "sick" }), {
    budgets: [{ name: "fleet", maxUnavailable: "5%" }],
  });
  const sim = await new Simulation(config).addNodes(names(100)).start();
  let most = 0;
  sim.cluster.afterChange = () => (most = Math.max(most, sim.cordoned().length));
  await sim.edit(names(100).slice(0, 80), { status: { conditions } }, "turn bad");
  await sim.start();
  expect(sim.cordoned()).toHaveLength(5);

  while (sim.cordoned().length > 0) {
    await sim.edit(sim.cordoned(), { status: { conditions: [] } }, "repaired");
  }
  expect(most).toBe(5);
  expect(sim.cluster.fleet.inState("default", "operational").size).toBe(100);
  const alerts = sim.changes.flatMap((change) => (change.kind === "fleet" ? change.verb : []));
  expect(alerts).toEqual(["failing", "recovered"]);
});

test("8: 50 blocked drains do not delay the 51st", async () => {
  const sim = new Simulation(configWith(cycle({ enter: "drain && reboot" })));
  sim.addNodes([...names(50), "zero"], { due: "yes" });
  for (const node of names(50)) sim.cluster.addPod(`on-${node}`, node, { budgets: ["web"] });
  await sim.start();
  expect(sim.cordoned()).toHaveLength(51);
  const rebooting = [...sim.cluster.fleet.nodes()].filter(({ labels }) => labels.reboot);
  expect(rebooting.map(({ name }) => name)).toEqual(["zero"]);
});

test("9: nodes in maintenance never span zones", async () => {
  const budgets = [{ name: "zones", groupBy: "zone", maxUnavailable: 2, maxDomains: 1 }];
  const sim = new Simulation(configWith(cycle(), { budgets }));
  for (const zone of ["a", "b", "c"]) sim.addNodes(names(4, zone), { zone, due: "yes" });
  const seen = new Set<string>();
  sim.cluster.afterChange = () =>
    seen.add(
      sim
        .cordoned()
        .map(([zone]) => zone)
        .join(""),
    );
  await sim.start();
  expect([...(await sim.explain("a3")), ...(await sim.explain("b1"))]).toMatchInlineSnapshot(`
    [
      "BUDGET budget/zones/a: budget zones allows 2 unavailable nodes with zone=a, and has no room left",
      "BUDGET budget/zones: budget zones allows unavailable nodes in 1 value of zone at once, and zone=a has some",
    ]
  `);

  while (sim.cordoned().length > 0) await sim.label(sim.cordoned().slice(0, 1), "due-");
  expect([...seen].toSorted()).toEqual(["", "a", "aa", "b", "bb", "c", "cc"]);
  expect(sim.cluster.fleet.inState("default", "operational").size).toBe(12);
});

test("11: a pod under two PDBs is found before the cordon, and both are named", async () => {
  const sim = new Simulation().addNodes("a");
  sim.cluster.addPod("web", "a", { budgets: ["front", "shop"] });
  await sim.start();
  await sim.request("upgrade", ["a"]);
  await sim.pass("1m");
  expect(sim.cluster.patches).toBe(0);
  expect(await sim.explain("a")).toMatchInlineSnapshot(`
    [
      "OVERLAPPING_PDBS pod/app/web: pod app/web cannot be evicted while it is under more than one PodDisruptionBudget: front, shop",
    ]
  `);
});

test("12: two requesters share one drain and one slot", async () => {
  const sim = new Simulation().addNodes("a");
  sim.cluster.addPod("web", "a", { lingersMs: 10_000 });
  await sim.start();
  await sim.request("driver", ["a"]);
  await sim.request("firmware", ["a"]);
  await sim.pass("10s");
  await sim.request("late", ["a"]);
  await sim.complete("driver", "a");
  await sim.complete("late", "a");
  await sim.complete("firmware", "a");
  expect(sim.transcript()).toMatchInlineSnapshot(`
    "
    0s      > request driver for a
    0s      a: slot taken
    0s      a: cordoned
    0s      a: drain started
    0s      a: pod web evicted
    0s      > request firmware for a
    10s     a: drain finished
    10s     a: drained for driver
    10s     a: drained for firmware
    10s     > request late for a
    10s     a: drained for late
    10s     > driver completes a
    10s     a: succeeded for driver
    10s     > late completes a
    10s     a: succeeded for late
    10s     > firmware completes a
    10s     a: uncordoned
    10s     a: slot freed
    10s     a: succeeded for firmware
    "
  `);
});
