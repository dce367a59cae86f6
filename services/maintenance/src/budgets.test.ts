import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { budgetUsage } from "./domain/budgets.ts";
import { deleteBudget, freezeFleet, putBudget, resumeFleet } from "./domain/controls.ts";
import { configWith, cycle, names } from "./testing/configs.ts";
import { CAUSE, Simulation } from "./testing/simulation.ts";

const PADDOCK = { labels: { "app.kubernetes.io/name": "paddock" } };
const DUE = { due: "1" };

test.each([
  { rule: "a percentage rounds down", budgets: [{ maxUnavailable: "35%" }], want: 2 },
  { rule: "but not to nothing", budgets: [{ maxUnavailable: "1%" }], want: 1 },
  {
    rule: "each domain has its own",
    budgets: [{ maxUnavailable: "50%", groupBy: "zone" }],
    want: 4,
  },
  { rule: "a selector narrows it", budgets: [{ maxUnavailable: 1, selector: "zone=a" }], want: 5 },
  {
    rule: "nodes without the label are one domain",
    budgets: [{ maxUnavailable: 1, groupBy: "rack" }],
    want: 1,
  },
  { rule: "domains alone can be capped", budgets: [{ maxDomains: 1, groupBy: "zone" }], want: 4 },
  {
    rule: "all must have room",
    budgets: [{ maxUnavailable: 3, groupBy: "zone" }, { maxUnavailable: 5 }],
    want: 5,
  },
])("$rule", async ({ budgets, want }) => {
  const named = budgets.map((budget, index) => ({ name: `b${index}`, ...budget }));
  const sim = new Simulation(configWith(cycle(), { budgets: named }));
  for (const zone of ["a", "b"]) sim.addNodes(names(4, zone), { zone, ...DUE });
  await sim.start();
  expect(sim.cordoned()).toHaveLength(want);
});

test("broken nodes need no room, but their repairs are capped", async () => {
  const sim = new Simulation(
    configWith(cycle(), { budgets: [{ name: "all", maxUnavailable: 2 }] }),
  );
  sim.addNodes(["healthy", "x", "y", "z"], DUE);
  await sim.setReady(["x", "y", "z"], false);
  await sim.start();
  expect(sim.cordoned()).toEqual(["x", "y"]);
  const world = { ledger: sim.store.ledger, fleet: sim.cluster.fleet, config: sim.config.current };
  expect(budgetUsage({ nowMs: 0, ...world })[0]?.domains).toEqual([
    { value: "", nodes: 4, limit: 2, unavailable: 3, inMaintenance: 2 },
  ]);
  await sim.label("x", "due-");
  expect(sim.cordoned()).toEqual(["y", "z"]);
});

test("a broken node that recovers during its pre-flight needs room after all", async () => {
  const sim = new Simulation(configWith([], { budgets: [{ name: "all", maxUnavailable: 1 }] }));
  await (await sim.addNodes(["a", "b"]).start()).setReady(["a", "b"], false);
  sim.cluster.podsOn = async () => {
    const conditions = [{ type: "Ready", status: "True" }];
    if (!sim.node("a").ready) sim.cluster.edit("a", { status: { conditions } });
    return [];
  };
  await sim.request("r", ["a"]);
  expect([sim.cordoned(), sim.store.ledger.slots.size]).toEqual([[], 0]);
});

test("no node is admitted while the watch on Nodes is broken, but one comes back", async () => {
  const sim = await new Simulation(configWith(cycle())).addNodes(["a", "b", "c"]).start();
  await sim.request("first", ["a"]);
  sim.cluster.following = false;
  await sim.request("second", ["b"]);
  await sim.label("c", "due=1");
  await sim.complete("first", "a");
  expect(sim.cordoned()).toEqual([]);
  for (const node of ["b", "c"]) {
    expect(await sim.explain(node)).toContainEqual(
      expect.stringMatching(/^CLUSTER_ERROR .* watch/),
    );
  }
  sim.cluster.following = true;
  await sim.pass("5s");
  expect(sim.cordoned()).toEqual(["b", "c"]);
});

test("a broken node opens its zone", async () => {
  const budgets = [{ name: "zones", groupBy: "zone", maxDomains: 1 }];
  const sim = new Simulation(configWith(cycle(), { budgets })).addNodes("broken", { zone: "b" });
  await sim.setReady("broken", false);
  await sim
    .addNodes("a1", { zone: "a", ...DUE })
    .addNodes("b1", { zone: "b", ...DUE })
    .start();
  expect(sim.cordoned()).toEqual(["b1"]);
});

test("a budget from the API binds requests together, until it is deleted", async () => {
  const sim = await new Simulation().addNodes(["a", "b"]).start();
  await sim.decide("a budget", (tx) =>
    putBudget(tx, { name: "all", selector: "", max: { count: 1 } }, CAUSE),
  );
  await sim.request("first", ["a"]);
  await sim.request("second", ["b"]);
  expect(await sim.explain("b")).toEqual([expect.stringMatching(/^BUDGET budget\/all/)]);
  await sim.decide("no budget", (tx) => deleteBudget(tx, "all", CAUSE));
  expect(sim.cordoned()).toEqual(["a", "b"]);
});

test("maxMaintenance counts a request's node, and a profile shares its slot", async () => {
  const sim = await new Simulation(configWith(cycle({ check: "one" })))
    .addNodes(["a", "b"])
    .start();
  await sim.request("repair", ["a"]);
  await sim.label(["b", "a"], "due=1");
  await sim.complete("repair", "a");
  await sim.label("a", "due-");
  expect(sim.transcript()).toMatchInlineSnapshot(`
    "
    0s      > request repair for a
    0s      a: slot taken
    0s      a: cordoned
    0s      a: drain started
    0s      a: drain finished
    0s      a: drained for repair
    0s      > b, a: due=1
    0s      b: default is maintenance-required
    0s      a: default is maintenance-required
    0s      a: default is in-maintenance
    0s      > repair completes a
    0s      a: succeeded for repair
    0s      > a: due-
    0s      a: uncordoned
    0s      a: default is operational
    0s      a: slot freed
    0s      b: slot taken
    0s      b: default is in-maintenance
    0s      b: cordoned
    0s      b: drain started
    0s      b: drain finished
    "
  `);
});

test("nodes that are only cordoned while they wait do not fill maxMaintenance", async () => {
  const profile = {
    ...cycle({ check: "one" }),
    operational: {
      transitions: [{ check: "due", trigger: "cordon", next: "maintenance-required" }],
    },
  };
  const sim = new Simulation(
    configWith(profile, { budgets: [{ name: "all", maxUnavailable: 3 }] }),
  );
  await sim.addNodes(names(4), DUE).start();
  expect(sim.cordoned()).toHaveLength(3);
  expect(sim.cluster.fleet.inState("default", "in-maintenance").size).toBe(1);
});

test("a freed slot makes a few of the waiting nodes fetch their facts, not all", async () => {
  const sim = new Simulation(configWith(cycle({ check: "quiet && one" }))).addNodes(names(40), DUE);
  const asked = new Set<string>();
  sim.plugins.gather = async (_, { node }) => {
    asked.add(node.name);
    return new Map([["quiet", { kind: "prometheus", value: 1, warnings: [] }]]);
  };
  await sim.start();
  asked.clear();
  await sim.label("n01", "due-");
  expect(sim.cordoned()).toEqual(["n02"]);
  expect(asked.size).toBeLessThan(20);
});

test("a rollout stops at a node that did not come back", async () => {
  const sim = await new Simulation().addNodes(["a", "b"]).start();
  await sim.request("upgrade", ["a", "b"]);
  await sim.setReady("a", false);
  await sim.complete("upgrade", "a");
  expect(await sim.explain("b")).toEqual([
    "MAX_UNAVAILABLE node/a: node a is not ready, and the request allows 1 of its nodes to be unavailable",
  ]);
  await sim.setReady("a", true);
  expect(sim.cordoned()).toEqual(["b"]);
});

test("a freeze admits nothing, and lets nodes come back", async () => {
  const sim = new Simulation(configWith(cycle())).addNodes("a", DUE).addNodes(["b", "c"]);
  await sim.start();
  await sim.decide("freeze", (tx) => freezeFleet(tx, "an incident", CAUSE));
  await sim.label("b", "due=1");
  await sim.request("repair", ["c"]);
  await sim.label("a", "due-");
  expect(sim.cordoned()).toEqual([]);
  expect(await sim.explain("b")).toEqual([
    "FROZEN fleet/freeze: dana froze the fleet (an incident): `paddock maintenance resume` lifts that",
  ]);
  await sim.decide("resume", (tx) => resumeFleet(tx, CAUSE));
  expect(sim.cordoned()).toEqual(["b", "c"]);
});

test("a rollout across the fleet is no mass failure", async () => {
  const sim = await new Simulation(configWith(cycle({ check: "one" })))
    .addNodes(names(6), DUE)
    .start();
  expect(sim.store.ledger.fleet.massFailure).toBeUndefined();
  await sim.setReady(names(6).slice(3), false);
  expect(sim.store.ledger.fleet.massFailure).toMatchObject({ failingNodes: 3, totalNodes: 6 });
});

describe("a node that runs Paddock", () => {
  const admitted = ({ changes }: Simulation) =>
    changes.flatMap((change) =>
      change.kind === "slot" && change.verb === "taken" ? change.node : [],
    );

  test("goes last in a profile, but does not wait for a node that lacks more than room", async () => {
    const sim = new Simulation(configWith(cycle({ check: "go && one" })));
    sim.addNodes(["a", "b", "c", "unapproved"], DUE).cluster.addPod("paddock-0", "a", PADDOCK);
    await sim.start();
    await sim.label(["a", "b", "c"], "go=1");
    await sim.label("b", "due-");
    await sim.label("c", "due-");
    expect(admitted(sim)).toEqual(["b", "c", "a"]);
  });

  test("goes last in a request", async () => {
    const sim = new Simulation().addNodes(["a", "b", "c"]);
    sim.cluster.addPod("paddock-0", "a", PADDOCK);
    await sim.start();
    await sim.request("upgrade", ["a", "b", "c"], { most: 2 });
    await sim.complete("upgrade", "b");
    expect(admitted(sim)).toEqual(["b", "c", "a"]);
  });
});

test("no run of restarts, pauses and conflicts exceeds a budget or strands a node", async () => {
  const nodes = ["a1", "a2", "a3", "b1", "b2", "b3"];
  const budgets = [{ name: "zones", groupBy: "zone", maxUnavailable: 2, maxDomains: 1 }];
  const config = configWith(cycle({ trigger: "drain", enter: "" }), { budgets });
  const kinds = ["due", "done", "request", "cancel", "restart", "pause", "touch"] as const;
  const step = fc.tuple(fc.constantFrom(...kinds), fc.constantFrom(...nodes), fc.nat(6));

  const holds = fc.asyncProperty(
    fc.array(step, { minLength: 15, maxLength: 30 }),
    async (steps) => {
      const sim = new Simulation(config);
      for (const node of nodes) sim.addNodes(node, { zone: node.slice(0, 1) });
      await sim.start();
      const seen = new Set<string>();
      sim.cluster.afterChange = () => {
        const out = sim.cordoned();
        seen.add(
          out.every((node) => sim.store.ledger.slots.get(node))
            ? out.map(([zone]) => zone).join("")
            : "no slot",
        );
      };
      const open = () => [...sim.store.ledger.book.requests.values()].map(({ id }) => id);
      const underWay: Promise<unknown>[] = [];
      for (const [index, [kind, node, turns]] of steps.entries()) {
        // A step does not wait for the one before to settle, so it lands in the middle of passes.
        if (kind === "due" || kind === "done")
          underWay.push(sim.label(node, kind === "due" ? "due=1" : "due-"));
        else if (kind === "request") underWay.push(sim.request(`r${index}`, [node]));
        else if (kind === "cancel")
          underWay.push(
            ...open()
              .slice(0, 1)
              .map((id) => sim.cancel(id)),
          );
        else if (kind === "touch") sim.cluster.edit(node, {});
        else underWay.push(sim.start({ paused: kind === "pause" }));
        for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
      }
      await Promise.all(underWay);
      await sim.label(nodes, "due-");
      for (const id of open()) await sim.cancel(id);
      await sim.pass("2s");
      expect(["", "a", "aa", "b", "bb"]).toEqual(expect.arrayContaining([...seen]));
      expect([sim.cordoned(), sim.store.ledger.slots.size, open()]).toEqual([[], 0, []]);
    },
  );
  await fc.assert(holds, { seed: 6, numRuns: 8, endOnFailure: true });
});
