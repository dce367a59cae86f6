import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { freezeFleet, resumeFleet } from "./domain/controls.ts";
import { configWith, cycle, names } from "./testing/configs.ts";
import { CAUSE, Simulation } from "./testing/simulation.ts";

const ONE = { budgets: [{ name: "all", maxUnavailable: 1 }] };
const DUE = { due: "1" };
const linked = (config?: string) => new Simulation(config).link("leasing", "capacity");

function lease(sim: Simulation, ...nodes: string[]): Simulation {
  for (const node of nodes) sim.others.holders.set(node, "ann");
  return sim;
}

function release(sim: Simulation, node: string): Promise<void> {
  return sim.act(`ann releases ${node}`, () => sim.others.holders.delete(node));
}

function expectNothingHeld({ others, store }: Simulation): void {
  const held = [others.leaseClaims, others.drainClaims, store.ledger.clearances];
  expect(held.map(({ size }) => size)).toEqual([0, 0, 0]);
}

describe("leases", () => {
  test("idle nodes go first, then the holder gets notice; claims last as long as the slot", async () => {
    const sim = await lease(linked(), "a").addNodes(["a", "b"]).start();
    await sim.request("r", ["a", "b"]);
    await sim.pass("1m");
    await sim.complete("r", "b");
    await sim.pass("1m");
    expect(await sim.explain("a")).toEqual(["RESOURCE_HELD lease/ann: a is leased to ann"]);
    await release(sim, "a");
    await sim.pass("5s");
    await sim.complete("r", "a");
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      > request r for a, b
      0s      a: leasing refuses
      0s      b: leasing grants
      0s      b: capacity grants
      0s      b: slot taken
      0s      b: cordoned
      0s      b: drain started
      0s      b: drain finished
      0s      b: drained for r
      1m      > r completes b
      1m      b: uncordoned
      1m      b: slot freed
      1m      b: succeeded for r
      1m      b: released in leasing
      1m      b: released in capacity
      1m1s    a: leasing gives notice
      2m      > ann releases a
      2m0.875s a: leasing grants
      2m0.875s a: capacity grants
      2m0.875s a: slot taken
      2m0.875s a: cordoned
      2m0.875s a: drain started
      2m0.875s a: drain finished
      2m0.875s a: drained for r
      2m5s    > r completes a
      2m5s    a: uncordoned
      2m5s    a: slot freed
      2m5s    a: succeeded for r
      2m5s    a: released in leasing
      2m5s    a: released in capacity
      "
    `);
    expectNothingHeld(sim);
  });

  test.each([
    { limit: "a budget", config: configWith(cycle(), ONE), most: 0 },
    { limit: "maxMaintenance", config: configWith(cycle({ check: "due && one" })), most: 0 },
    { limit: "a budget, for a request", config: configWith([], ONE), most: 300 },
    { limit: "max-unavailable", config: undefined, most: 1 },
  ])("with $limit of one, one node of 300 is claimed", async ({ config, most }) => {
    const all = names(300);
    const sim = lease(linked(config), ...all.filter((node) => node !== "n200"));
    await sim.addNodes(all, most ? {} : DUE).start();
    if (most) await sim.request("r", all, { most });
    await sim.pass("3s");
    expect([sim.cordoned(), sim.others.claimed()]).toEqual([["n200"], ["n200"]]);
    expect(sim.transcript()).not.toContain("notice");

    await (most ? sim.complete("r", "n200") : sim.label("n200", "due-"));
    await sim.pass("3s");
    expect([sim.cordoned(), sim.others.claimed().length]).toEqual([[], 1]);
    expect(sim.others.puts.length).toBeLessThan(15);

    // Whichever node is released goes, though another's holder had the notice.
    await release(sim, "n250");
    await sim.pass("3s");
    expect([sim.cordoned(), sim.others.claimed()]).toEqual([["n250"], ["n250"]]);
  });

  test("each domain gives as many notices as it has room", async () => {
    const budgets = [{ name: "zones", groupBy: "zone", maxUnavailable: 2 }];
    const sim = linked(configWith(cycle(), { budgets }));
    for (const zone of ["a", "b"]) {
      lease(sim, ...names(4, zone)).addNodes(names(4, zone), { zone, ...DUE });
    }
    await sim.addNodes("b5", { zone: "b", ...DUE }).start();
    await sim.pass("5s");
    expect(
      sim.others
        .claimed()
        .map(([zone]) => zone)
        .toSorted(),
    ).toEqual(["a", "a", "b", "b"]);
    expect(sim.cordoned()).toEqual(["b5"]);
  });

  test("a deadline runs from the notice, and no failover or outage moves it", async () => {
    const sim = lease(linked(configWith(cycle(), { drain: { revokeAfter: "1h" } })), "a");
    await sim.addNodes("a", DUE).start();
    sim.others.down.add("leasing");
    await sim.pass("30s");
    expect(await sim.explain("a")).toEqual([expect.stringMatching(/^LEASING_UNAVAILABLE/)]);
    sim.others.down.clear();
    await sim.pass("30s");
    await sim.start();
    await sim.pass("30s");
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      a: default is maintenance-required
      0s      a: leasing refuses
      30.1s   a: leasing gives notice, until 13:00:30
      "
    `);
  });

  test("a notice goes with a freeze, and with its request", async () => {
    const sim = await lease(linked(), "a").addNodes("a").start();
    await sim.request("r", ["a"]);
    await sim.pass("2s");
    await sim.decide("freeze", (tx) => freezeFleet(tx, "", CAUSE));
    expectNothingHeld(sim);
    await sim.decide("resume", (tx) => resumeFleet(tx, CAUSE));
    await sim.pass("2s");
    expect(sim.others.claimed()).toEqual(["a"]);
    await sim.cancel("r");
    expectNothingHeld(sim);
  });

  test("a slot that is older than the link evicts nothing under a holder", async () => {
    const sim = new Simulation().addNodes("a");
    sim.cluster.addPod("job", "a", { budgets: ["guard"] });
    await (await sim.start()).request("r", ["a"], { preflight: false });
    await lease(sim, "a").link("leasing", "capacity").start();
    sim.cluster.liftedBudgets.add("guard");
    await sim.pass("1m");
    expect(await sim.explain("a")).toEqual(["RESOURCE_HELD lease/ann: a is leased to ann"]);
    await release(sim, "a");
    await sim.pass("10s");
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      > request r for a
      0s      a: slot taken
      0s      a: cordoned
      0s      a: drain started
      0s      a: drain blocked: pod app/job cannot be evicted: PodDisruptionBudget guard allows no disruption
      0s      a: leasing gives notice
      0s      a: drain blocked: a is leased to ann
      1m      > ann releases a
      1m1.875s a: leasing grants
      1m1.875s a: capacity grants
      1m1.875s a: pod job evicted
      1m1.875s a: drain finished
      1m1.875s a: drained for r
      "
    `);
  });

  test("a profile that has only cordoned a leased node does not go on into maintenance", async () => {
    const transitions = [{ check: "go", trigger: "reboot", next: "in-maintenance" }];
    const profile = {
      ...cycle({ enter: "" }),
      "maintenance-required": { enter: "cordon", transitions },
    };
    const sim = await new Simulation(configWith(profile)).addNodes("a", DUE).start();
    await lease(sim, "a").link("leasing", "capacity").start();
    await sim.label("a", "go=1");
    expect(sim.node("a").labels.reboot).toBeUndefined();
    expect(await sim.explain("a")).toEqual(["RESOURCE_HELD lease/ann: a is leased to ann"]);
    await release(sim, "a");
    await sim.pass("5s");
    expect(sim.node("a").labels.reboot).toBe("now");
  });

  test("a transition that awaits its claims does not lose to a later one", async () => {
    const transitions = [
      { check: "due", next: "in-maintenance" },
      { check: "due", trigger: "skip", next: "maintenance-required" },
    ];
    const sim = linked(configWith({ name: "default", operational: { transitions } }));
    await sim.addNodes("a", DUE).start();
    expect(sim.node("a").profiles.get("default")?.current).toBe("in-maintenance");
  });

  test("claims are given back for a turn that is refused, and for a node that is deleted", async () => {
    const sim = lease(linked(configWith(cycle({ check: "due && turn" }))), "b");
    const ref = { kind: "Lease", namespace: "default", name: "turn" };

    const leases = [{ name: "turn-0", takenUntilMs: -Infinity }];
    sim.plugins.gather = async () => new Map([["turn", { kind: "stagger", leases }]]);
    sim.plugins.takeTurn = async () => ({ granted: false, reason: "taken", ref });
    await sim.addNodes("a", DUE).addNodes("b").start();
    expect(sim.others.puts).toEqual(["a", "a"]);
    await sim.request("r", ["b"]);
    await sim.pass("2s");
    await sim.act("b is deleted", () => sim.cluster.deleteNode("b"));
    expectNothingHeld(sim);
  });
});

describe("room", () => {
  test("a node keeps its turn while its pool grows", async () => {
    const sim = await linked().addNodes(["a", "b"]).start();
    sim.others.shortages.set("a", "POOL_GROWING");
    await sim.request("r", ["a", "b"]);
    await sim.pass("1m");
    expect(sim.others.puts.length).toBeGreaterThan(20);
    expect(await sim.explain("a")).toEqual(["POOL_GROWING pool/p: no room for a's pods"]);
    expect(await sim.explain("b")).toEqual([expect.stringMatching(/^TURN node\/a/)]);
    await sim.act("the pool has grown", () => sim.others.shortages.clear());
    await sim.pass("2s");
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      > request r for a, b
      0s      a: leasing grants
      0s      a: capacity says POOL_GROWING
      1m      > the pool has grown
      1m1.875s a: capacity grants
      1m1.875s a: slot taken
      1m1.875s a: cordoned
      1m1.875s a: drain started
      1m1.875s a: drain finished
      1m1.875s a: drained for r
      "
    `);
  });

  test("a node with no room lets the next pass, and a full cluster is asked slowly", async () => {
    const all = names(10);
    const sim = await linked().addNodes(all).start();
    for (const node of all.slice(0, -1)) sim.others.shortages.set(node, "NO_ROOM");
    await sim.request("r", all);
    await sim.pass("9s");
    expect(sim.others.claimed()).toEqual(["n05"]);
    await sim.pass("11s");
    expect([sim.cordoned(), sim.others.claimed()]).toEqual([["n10"], ["n10"]]);
  });

  test("nodes that keep finding no room do not keep a holder's notice back", async () => {
    const short = names(8);
    const sim = await lease(linked(), "a")
      .addNodes(["a", ...short])
      .start();
    for (const node of short) sim.others.shortages.set(node, "NO_ROOM");
    await sim.request("r", ["a", ...short]);
    await sim.pass("45s");
    expect(sim.transcript().match(/gives notice|a: released/g)).toEqual(["gives notice"]);
  });

  test.each([
    { who: "a profile", drain: {}, goes: true },
    { who: "a profile that opts in", drain: { allowPending: false }, goes: false },
  ])("with no room, $who goes ahead: $goes", async ({ drain, goes }) => {
    const sim = new Simulation(configWith(cycle(), { drain })).link("capacity");
    sim.others.shortages.set("a", "NO_ROOM");
    await sim.addNodes("a", DUE).start();
    await sim.pass("1m");
    expect([sim.node("a").unschedulable, sim.others.drainClaims.size]).toEqual([goes, 1]);
    const blockers = await sim.explain("a");
    expect(blockers.includes("NO_ROOM pool/p: no room for a's pods")).toBe(!goes);
  });

  test("a request that allows pending pods takes a node that another waits for", async () => {
    const sim = await linked().addNodes("a").start();
    sim.others.shortages.set("a", "NO_ROOM");
    await sim.request("strict", ["a"]);
    await sim.pass("5s");
    await sim.request("lenient", ["a"], { allowPending: true });
    await sim.pass("2s");
    expect(sim.store.ledger.slots.get("a")?.holders).toHaveLength(2);
  });

  test("while capacity is down no node leaves service, but one comes back", async () => {
    const sim = await linked().addNodes(["a", "b"]).start();
    await sim.request("r", ["a", "b"]);
    sim.others.down.add("capacity");
    await sim.complete("r", "a");
    await sim.pass("5s");
    expect([sim.cordoned(), sim.others.claimed()]).toEqual([[], ["b"]]);
    expect(await sim.explain("b")).toEqual([expect.stringMatching(/^CAPACITY_UNAVAILABLE/)]);
    sim.others.down.clear();
    await sim.pass("5s");
    expect([sim.cordoned(), sim.others.drainClaims.size]).toEqual([["b"], 1]);
  });
});

test("whatever happens, no leased node is cordoned, and all ends with nothing held", async () => {
  const all = names(4);
  const steps = ["lease", "release", "ask", "finish", "due", "short", "outage", "restart", "wait"];
  const step = fc.tuple(fc.constantFrom(...steps), fc.constantFrom(...all));
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 15, maxLength: 25 }),
    async (script) => {
      const sim = await linked(configWith(cycle(), ONE)).addNodes(all).start();
      const { others, store } = sim;
      const finish = async () => {
        for (const { phase, request, node } of Array.from(store.ledger.book.holds.values())) {
          if (phase === "drained") await sim.complete(request, node);
        }
        await sim.label(sim.cordoned(), "due-");
      };
      for (const [index, [what, node]] of script.entries()) {
        if (what === "lease" && !others.claimed().includes(node)) lease(sim, node);
        if (what === "release") await release(sim, node);
        if (what === "ask") await sim.request(`r${index}`, [node]);
        if (what === "finish") await finish();
        if (what === "due") await sim.label(node, "due=1");
        if (what === "short") others.shortages.set(node, "NO_ROOM");
        if (what === "outage") others.down.add(node < "n3" ? "leasing" : "capacity");
        if (what === "restart") await sim.start();
        if (what === "wait") others.down.clear();
        await sim.pass("1500ms");
        expect(sim.cordoned().filter((each) => others.holders.has(each))).toEqual([]);
        expect(store.ledger.slots.size).toBeLessThanOrEqual(1);
      }
      for (const each of [others.holders, others.shortages, others.down]) each.clear();
      for (let round = 0; round < 5; round++) {
        await sim.pass("11s");
        await finish();
      }
      expect([store.ledger.book.requests.size, store.ledger.slots.size]).toEqual([0, 0]);
      expectNothingHeld(sim);
    },
  );
  await fc.assert(property, { seed: 8, numRuns: 12 });
});
