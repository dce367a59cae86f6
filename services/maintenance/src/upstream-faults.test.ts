// maintenance-controller's faults, by number. 11 needs a file and is in cluster.integration.test.ts;
// 13 lies in the calendar, and is tested there.
import { describe, expect, test } from "vitest";
import type { Fact } from "./domain/checks/types.ts";
import { configWith, cycle, names } from "./testing/configs.ts";
import { Simulation } from "./testing/simulation.ts";

const PROFILE = "cloud.sap/maintenance-profile";
const STATE = "cloud.sap/maintenance-state";
const DATA = "cloud.sap/maintenance-data";
const UP = new Map<string, Fact>([["quiet", { kind: "prometheus", value: 1, warnings: [] }]]);
const forever = () => new Promise<never>(() => undefined);

test("1: two profiles that are both ready do not enter maintenance together", async () => {
  const config = configWith([cycle({ name: "os" }), cycle({ name: "bios", when: "go" })]);
  const sim = new Simulation(config).addNodes("a", { [PROFILE]: "os--bios", due: "1", go: "1" });
  await sim.start();
  expect(await sim.explain("a")).toContain(
    "OTHER_PROFILE profile/os: profile os has the node in maintenance, and only one may at a time",
  );
  await sim.label("a", "due-");
  expect(sim.transcript()).toMatchInlineSnapshot(`
    "
    0s      a: bios is maintenance-required
    0s      a: os is maintenance-required
    0s      a: slot taken
    0s      a: os is in-maintenance
    0s      a: cordoned
    0s      a: drain started
    0s      a: drain finished
    0s      > a: due-
    0s      a: uncordoned
    0s      a: os is operational
    0s      a: slot freed
    0s      a: slot taken
    0s      a: bios is in-maintenance
    0s      a: cordoned
    0s      a: drain started
    0s      a: drain finished
    "
  `);
});

test("2: the trigger that runs is that of the transition which passed", async () => {
  const transitions = [
    { check: "go", trigger: "reboot", next: "maintenance-required" },
    { check: "due", trigger: "skip", next: "maintenance-required" },
  ];
  const sim = new Simulation(configWith({ name: "default", operational: { transitions } }));
  await sim.addNodes("a", { due: "yes" }).start();
  expect(sim.node("a").labels).toEqual({
    due: "yes",
    skipped: "true",
    [STATE]: "maintenance-required",
  });
});

test("3: a drain in a transition holds a slot, and its cordon is stored first", async () => {
  const profile = cycle({ check: "go && one", trigger: "spend && drain", enter: "" });
  const sim = new Simulation(configWith(profile)).addNodes(["a", "b"], { due: "1", go: "1" });
  for (const node of ["a", "b"]) sim.cluster.addPod(`on-${node}`, node, { lingersMs: 20_000 });
  await sim.start();
  await sim.pass("10s");
  await sim.act("a restart", () => sim.start());
  await sim.pass("50s");
  await sim.label("a", "due-");
  expect(sim.transcript()).toMatchInlineSnapshot(`
    "
    0s      a: default is maintenance-required
    0s      b: default is maintenance-required
    0s      a: slot taken
    0s      a: cordoned
    0s      a: drain started
    0s      a: pod on-a evicted
    10s     > a restart
    20s     a: drain finished
    20s     a: default is in-maintenance
    1m      > a: due-
    1m      a: uncordoned
    1m      a: default is operational
    1m      a: slot freed
    1m      b: slot taken
    1m      b: cordoned
    1m      b: drain started
    1m      b: pod on-b evicted
    "
  `);
});

describe("4: nothing is checked and then written", () => {
  test("nodes that all see room get no more than there is", async () => {
    const sim = new Simulation(configWith(cycle({ check: "two" })));
    await sim.addNodes(names(30), { due: "yes" }).start();
    expect(sim.cordoned()).toHaveLength(2);
    expect(sim.cluster.fleet.inState("default", "in-maintenance").size).toBe(2);
  });

  test("a paused leader's cordon fails once the slot has been freed", async () => {
    const sim = await new Simulation().addNodes("a").start();
    let resume = () => {};
    const paused = new Promise<void>((resolve) => (resume = resolve));
    sim.cluster.inTransit = () => paused;
    await sim.request("upgrade", ["a"]);
    sim.cluster.inTransit = undefined;
    await sim.cancel("upgrade");
    await sim.act("another replica takes over", () => sim.start({ paused: true }));
    await sim.act("the first goes on", resume);
    await sim.pass("5s");
    expect(sim.cordoned()).toEqual([]);
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      > request upgrade for a
      0s      a: slot taken
      0s      > cancel upgrade
      0s      > another replica takes over
      0s      a: slot freed
      0s      a: cancelled for upgrade
      0s      > the first goes on
      0s      a: a late cordon is refused
      "
    `);
  });

  test("a finalizer that someone adds meanwhile is kept", async () => {
    const sim = new Simulation(configWith(cycle({ trigger: "keep" }))).addNodes("a", { due: "1" });
    sim.cluster.inTransit = (_, { metadata }) => {
      if (!metadata.finalizers) return;
      sim.cluster.inTransit = undefined;
      sim.cluster.edit("a", { metadata: { finalizers: ["example.com/theirs"] } });
    };
    await sim.start();
    expect(sim.node("a").finalizers).toEqual(["example.com/theirs", "example.com/keep"]);
  });
});

describe("5: a hang delays only its own node", () => {
  test("of a check, on more nodes than there are workers", async () => {
    const sim = new Simulation(configWith(cycle({ check: "quiet" })));
    sim.plugins.gather = async (_, { node }) => (node.name === "zero" ? UP : forever());
    await sim.addNodes([...names(70), "zero"], { due: "yes" }).start();
    expect(sim.cordoned()).toEqual(["zero"]);
    await sim.request("repair", ["n01"]);
    expect(sim.cordoned()).toEqual(["n01", "zero"]);
  });

  test("of a notifier, which does not even delay that", async () => {
    const sim = new Simulation(configWith(cycle({ notify: "hourly" })));
    sim.plugins.notify = forever;
    await sim.addNodes(names(70), { due: "yes" }).start();
    expect(sim.cordoned()).toHaveLength(70);
    await sim.label(names(70), "due-");
    expect(sim.cordoned()).toEqual([]);
  });
});

test("6: a pass looks at each node a fixed number of times, and writes nothing", async () => {
  async function looksPerNode(count: number) {
    const profile = cycle({ when: "outdated", check: "considerate && go && two" });
    const sim = new Simulation(
      configWith(profile, { budgets: [{ name: "all", maxUnavailable: 1 }] }),
    );
    sim.addNodes(names(count), { version: "1.0.0", go: "1" }).addNodes("new", { version: "2.0.0" });
    await sim.start();
    expect(sim.cordoned()).toHaveLength(1);
    let looks = 0;
    for (const node of sim.cluster.fleet.nodes()) {
      for (const [field, value] of Object.entries(node)) {
        Object.defineProperty(node, field, { get: () => (looks++, value as unknown) });
      }
    }
    const writes = [sim.store.writes, sim.cluster.patches];
    await sim.pass("1m");
    expect([sim.store.writes, sim.cluster.patches]).toEqual(writes);
    return looks / count;
  }
  const few = await looksPerNode(10);
  expect(few).toBeGreaterThan(1);
  expect(await looksPerNode(100)).toBeLessThanOrEqual(few);
});

describe("7: effects follow the commit", () => {
  test("a write that fails sends no message and spends no turn", async () => {
    const sim = new Simulation(configWith(cycle({ check: "turn", enter: "", notify: "hourly" })));
    const leases = [{ name: "turn-0", takenUntilMs: -Infinity }];
    sim.plugins.gather = async () => new Map([["turn", { kind: "stagger", leases }]]);
    sim.plugins.takeTurn = async () => {
      sim.tell("a: turn taken");
      return { granted: true, giveBack: async () => sim.tell("a: turn given back") };
    };
    await sim.addNodes("a").start();
    let patches = 0;
    sim.cluster.inTransit = () => {
      if (++patches % 2 === 1) return;
      sim.tell("a: changed under a write");
      sim.cluster.edit("a", {});
    };
    await sim.label("a", "due=yes");
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      > a: due=yes
      0s      a: default is maintenance-required
      0s      a: turn taken
      0s      a: slot taken
      0s      a: changed under a write
      0s      a: turn given back
      0s      a: turn taken
      0s      a: default is in-maintenance
      0s      a: changed under a write
      0s      a: message hourly for default
      "
    `);
  });

  test("a failing notifier holds no transition, and its message is tried again", async () => {
    const sim = new Simulation(configWith(cycle({ enter: "", notify: "hourly" })));
    const { notify } = { ...sim.plugins };
    sim.plugins.notify = () => Promise.reject(new Error("Slack is down"));
    await sim.addNodes("a", { due: "yes" }).start();
    await sim.label("a", "due-");
    await sim.pass("10s");
    await sim.act("Slack is back", () => (sim.plugins.notify = notify));
    await sim.pass("5m");
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      a: default is maintenance-required
      0s      a: slot taken
      0s      a: default is in-maintenance
      0s      > a: due-
      0s      a: default is operational
      0s      a: slot freed
      10s     > Slack is back
      15s     a: message hourly for default
      "
    `);
    expect(sim.failures).toEqual(["default", "default"]);
    expect(sim.cluster.events.filter(({ reason }) => reason.endsWith("Failed"))).toMatchObject([
      {
        note: "At least one notification plugin failed for profile default: Will stay in in-maintenance state",
      },
    ]);
  });
});

describe("8: a blocked drain", () => {
  test("lets notifiers run, and the node be called back", async () => {
    const sim = new Simulation(configWith(cycle({ notify: "hourly && once" })));
    sim.addNodes("a", { due: "yes" }).cluster.addPod("web", "a", { budgets: ["web"] });
    await sim.start();
    await sim.pass("3m");
    await sim.label("a", "due-");
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      a: default is maintenance-required
      0s      a: slot taken
      0s      a: default is in-maintenance
      0s      a: cordoned
      0s      a: message hourly for default
      0s      a: drain started
      0s      a: drain blocked: pod app/web cannot be evicted: PodDisruptionBudget web allows no disruption
      1m      a: message once for default
      3m      > a: due-
      3m      a: uncordoned
      3m      a: default is operational
      3m      a: drain stopped
      3m      a: slot freed
      "
    `);
  });

  test.each(["due", "a_minute"])("is not skipped by the exit `%s`", async (check) => {
    const transitions = [{ check, trigger: "reboot && uncordon", next: "maintenance-required" }];
    const profile = {
      name: "default",
      operational: { transitions: [{ check: "due", next: "in-maintenance" }] },
      "in-maintenance": { enter: "drain", transitions },
    };
    const sim = new Simulation(configWith(profile)).addNodes("a", { due: "yes" });
    sim.cluster.addPod("web", "a", { budgets: ["web"] });
    await sim.start();
    await sim.pass("2m");
    expect(sim.node("a").labels).toEqual({ due: "yes", [STATE]: "in-maintenance" });
    await sim.act("the pod goes", () => sim.cluster.removePod("web"));
    expect(sim.node("a").labels.reboot).toBe("now");
  });

  test("with forceEviction deletes a stuck pod after one grace, not two", async () => {
    const sim = new Simulation(configWith(cycle({ enter: "force" }))).addNodes("a", { due: "yes" });
    sim.cluster.addPod("stuck", "a", { lingersMs: 3_600_000 });
    await sim.start();
    await sim.pass("1m");
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      a: default is maintenance-required
      0s      a: slot taken
      0s      a: default is in-maintenance
      0s      a: cordoned
      0s      a: drain started
      0s      a: pod stuck evicted
      30.001s a: pod stuck deleted with no grace
      30.001s a: drain finished
      "
    `);
  });
});

test("9: detaching a profile in mid-maintenance lifts its cordon", async () => {
  const sim = new Simulation(configWith(cycle({ name: "os" })));
  await sim.addNodes("a", { [PROFILE]: "os", due: "yes" }).start();
  sim.transcript();
  await sim.label("a", `${PROFILE}-`);
  expect(sim.transcript()).toMatchInlineSnapshot(`
    "
    0s      > a: cloud.sap/maintenance-profile-
    0s      a: uncordoned
    0s      a: os is operational
    0s      a: slot freed
    "
  `);
  expect(sim.node("a").labels[STATE]).toBe("operational");
  expect(Object.keys(sim.node("a").annotations)).toEqual([DATA]);
});

describe("10: budgets count", () => {
  const config = configWith(cycle(), { budgets: [{ name: "all", maxUnavailable: 1 }] });

  test.each([
    [
      "a node that is not ready",
      { status: { conditions: [{ type: "Ready", status: "Unknown" }] } },
    ],
    ["someone else's cordon", { spec: { unschedulable: true } }],
  ])("%s", async (what, patch) => {
    const sim = await new Simulation(config).addNodes(["a", "b"]).start();
    await sim.edit("a", patch, what);
    await sim.label("b", "due=yes");
    expect(await sim.explain("b")).toEqual([
      "BUDGET budget/all: budget all allows 1 unavailable node, and broken or cordoned nodes take up the room",
    ]);
    await sim.edit("a", { status: null, spec: null }, "back");
    expect(sim.cordoned()).toEqual(["b"]);
  });

  test("a node that was deleted in maintenance, for a while", async () => {
    const sim = await new Simulation(config).addNodes(["a", "b"], { due: "yes" }).start();
    sim.transcript();
    await sim.act("a is deleted", () => sim.cluster.deleteNode("a"));
    await sim.pass("10m");
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      > a is deleted
      10m     a: slot freed
      10m     b: slot taken
      10m     b: default is in-maintenance
      10m     b: cordoned
      10m     b: drain started
      10m     b: drain finished
      "
    `);
  });
});

test("12: a node with no metadata, and a neighbour with no record, are no trouble", async () => {
  const sim = new Simulation(configWith(cycle({ check: "one_recent", trigger: "note" })));
  sim.cluster.edit("bare", {});
  sim.cluster.edit("odd", {
    metadata: { labels: { [STATE]: "in-maintenance" }, annotations: { [DATA]: "{" } },
  });
  await sim.start();
  await sim.label("bare", "due=yes");
  expect(sim.cordoned()).toEqual([]);
  await sim.label("odd", `${STATE}-`);
  expect(sim.node("bare").annotations.note).toBe("here");
});

test("14: each profile has its own stamps, and those of no profile go", async () => {
  const waiting = (name: string) => ({
    name,
    operational: { transitions: [{ check: "due", next: "maintenance-required" }] },
    "maintenance-required": { notify: "once" },
  });
  const sim = new Simulation(configWith([waiting("os"), waiting("bios")]));
  const annotations = { [DATA]: '{"Notifications":{"retired":"2020-01-01T00:00:00Z"}}' };
  sim.cluster.edit("a", { metadata: { annotations, labels: { [PROFILE]: "os--bios", due: "1" } } });
  await sim.start();
  await sim.pass("5m");
  expect(sim.transcript()).toMatchInlineSnapshot(`
    "
    0s      a: bios is maintenance-required
    0s      a: os is maintenance-required
    1m      a: message once for os
    1m      a: message once for bios
    "
  `);
  expect([...sim.node("a").data.notifications.keys()]).toEqual(["once", "once@bios"]);
  await sim.label("a", `${PROFILE}=os`);
  expect([...sim.node("a").data.notifications.keys()]).toEqual(["once"]);
});

test("15: shuffles count the pods that were there before the drain, with their namespace", async () => {
  const sim = new Simulation(configWith(cycle())).addNodes("a", { due: "yes" });
  const owner = { kind: "ReplicaSet", name: "web-5d8" };
  sim.cluster.addPod("web-5d8-x", "a", {
    owner,
    labels: { "pod-template-hash": "5d8" },
    lingersMs: 5000,
  });
  await sim.start();
  expect(sim.shuffles).toEqual([]);
  await sim.pass("2m");
  expect(sim.shuffles).toEqual([{ namespace: "app", kind: "Deployment", name: "web" }]);
});
