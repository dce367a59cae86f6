// The state machine, as maintenance-controller has it, and a swap in the middle of a rollout.
import { sleep } from "@paddock/runtime";
import { describe, expect, test } from "vitest";
import { configWith, cycle } from "./testing/configs.ts";
import { Simulation } from "./testing/simulation.ts";

const PROFILE = "cloud.sap/maintenance-profile";
const STATE = "cloud.sap/maintenance-state";
const DATA = "cloud.sap/maintenance-data";
const THEN = "2026-03-02T11:59:00.123456789+00:00";

function inherited(current: string, previous = current, unschedulable = false) {
  const Profiles = { default: { Transition: THEN, Current: current, Previous: previous } };
  const annotations = { [DATA]: JSON.stringify({ Profiles, Notifications: {} }) };
  return {
    metadata: { labels: { [STATE]: current, due: "1" }, annotations },
    spec: { unschedulable },
  };
}

/** As the API server records it. The controller's entry has the annotation. */
function cordonedBy(manager: string) {
  const cordon = { "f:spec": { "f:unschedulable": {} } };
  const data = { "f:metadata": { "f:annotations": { [`f:${DATA}`]: {} } } };
  const managedFields = [
    { manager: "manager", fieldsV1: { ...data, ...(manager === "manager" && cordon) } },
    ...(manager === "manager" ? [] : [{ manager, fieldsV1: cordon }]),
  ];
  return { metadata: { managedFields }, spec: { unschedulable: true } };
}

test("a node gets the default profile, upstream's label and annotation, and one write", async () => {
  const sim = await new Simulation(configWith([])).addNodes("a").start();
  await sim.pass("3m");
  expect(sim.node("a").labels).toEqual({ [STATE]: "operational" });
  expect(sim.node("a").annotations).toEqual({
    [DATA]:
      '{"Profiles":{"default":{"Transition":"2026-03-02T12:00:00Z","Current":"operational","Previous":"operational"}},"Notifications":{}}',
  });
  expect([sim.cluster.patches, sim.store.writes]).toEqual([1, 0]);
});

test("with no config, nodes are left alone", async () => {
  const sim = new Simulation().addNodes("a");
  sim.cluster.edit("b", inherited("in-maintenance", "maintenance-required", true));
  await sim.start();
  await sim.pass("3m");
  expect([sim.cluster.patches, sim.store.writes]).toEqual([0, 0]);
});

test("unknown profiles are skipped, and a new profile does not run its enter chain", async () => {
  const sim = new Simulation(configWith({ name: "os", operational: { enter: "reboot" } }));
  await sim.addNodes("a", { [PROFILE]: "typo--os--os" }).start();
  expect([...sim.node("a").profiles.keys()]).toEqual(["os"]);
  expect(sim.node("a").labels.reboot).toBeUndefined();
});

test("a pass makes one move, enter runs in the next, and each move has upstream's event", async () => {
  const sim = await new Simulation(configWith(cycle({ enter: "reboot" }))).addNodes("a").start();
  const versions: string[] = [];
  sim.cluster.afterChange = () => {
    const { profiles, labels } = sim.node("a");
    const { previous, current } = profiles.get("default") ?? {};
    versions.push(`${previous} > ${current}, reboot ${labels.reboot}`);
  };
  await sim.label("a", "due=yes");
  expect(versions.slice(1)).toEqual([
    "operational > maintenance-required, reboot undefined",
    "maintenance-required > in-maintenance, reboot undefined",
    "in-maintenance > in-maintenance, reboot now",
  ]);
  expect(
    sim.cluster.events.map(({ reason, action, note }) => `${reason} ${action} ${note}`),
  ).toEqual([
    "ChangedMaintenanceState ChangeMaintenanceState The node is now in the maintenance-required state caused by profile default",
    "ChangedMaintenanceState ChangeMaintenanceState The node is now in the in-maintenance state caused by profile default",
  ]);
});

test("a later profile sees an earlier one's edits", async () => {
  const moving = (name: string, trigger?: string) => ({
    name,
    operational: { transitions: [{ check: "go", trigger, next: "maintenance-required" }] },
  });
  const sim = new Simulation(configWith([moving("first", "spend"), moving("second")]));
  await sim.addNodes("a", { [PROFILE]: "first--second", go: "1" }).start();
  expect(sim.node("a").profiles.get("first")?.current).toBe("maintenance-required");
  expect(sim.node("a").profiles.get("second")?.current).toBe("operational");
});

test("a transition to the same state runs no trigger, and hides the later ones", async () => {
  const transitions = [
    { check: "due", trigger: "reboot", next: "operational" },
    { check: "due", next: "maintenance-required" },
  ];
  const sim = new Simulation(configWith({ name: "default", operational: { transitions } }));
  await sim.addNodes("a", { due: "1" }).start();
  expect(sim.node("a").labels).toEqual({ due: "1", [STATE]: "operational" });
});

test("an error in any check discards every profile's edits, and is told once", async () => {
  const sim = new Simulation(
    configWith([cycle({ name: "os" }), cycle({ name: "bios", when: "outdated" })]),
  );
  await sim.addNodes("a", { [PROFILE]: "os--bios", due: "1", version: "latest" }).start();
  await sim.pass("2m");
  expect(sim.cluster.patches).toBe(0);
  expect(sim.failures).toEqual(["bios", "bios", "bios"]);
  expect(sim.cluster.events.map(({ note }) => note)).toEqual([
    "At least one check plugin failed for profile bios: Will stay in operational state",
  ]);
  expect(await sim.explain("a")).toEqual([
    expect.stringMatching(/^CHECK_FAILED check\/outdated: /),
  ]);
});

test("explain names the checks and the window that hold a node, and time opens it", async () => {
  const sim = new Simulation(configWith(cycle({ check: "due && go && office" })));
  await sim.addNodes("a", { due: "1" }).start();
  expect(await sim.explain("a")).toMatchInlineSnapshot(`
    [
      "CHECK check/go: profile default, check go: label go not present",
      "WINDOW check/office: profile default, check office: the window from 14:00 to 17:00 UTC is closed",
    ]
  `);
  await sim.label("a", "go=1");
  await sim.pass("2h");
  expect(sim.cordoned()).toEqual([]);
  await sim.pass("1m");
  expect(sim.cordoned()).toEqual(["a"]);
});

describe("a patch trigger", () => {
  const config = configWith(cycle({ trigger: "cordon && evacuate && reboot", enter: "" }), {
    drain: { timeout: "2m" },
  });

  test("follows the edits before it, and holds back those after it until it succeeds", async () => {
    const sim = new Simulation(config).addNodes("a", { due: "1" });
    const { patch } = { ...sim.plugins };
    sim.plugins.patch = () => Promise.reject(new Error("no such Hypervisor"));
    await sim.start();
    await sim.pass("10s");
    expect(sim.node("a").labels.reboot).toBeUndefined();
    expect(await sim.explain("a")).toEqual([
      "TRIGGER_FAILED trigger/evacuate: profile default: trigger evacuate failed: no such Hypervisor",
    ]);
    await sim.act("the Hypervisor appears", () => (sim.plugins.patch = patch));
    await sim.pass("2m");
    expect(sim.node("a").labels.reboot).toBe("now");
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      a: default is maintenance-required
      0s      a: slot taken
      0s      a: cordoned
      10s     > the Hypervisor appears
      15s     a: an object is patched
      15s     a: default is in-maintenance
      "
    `);
  });

  test("is not followed by a check on facts from before it", async () => {
    const busy = { transitions: [{ check: "quiet", next: "operational" }], enter: "evacuate" };
    const sim = new Simulation(configWith({ ...cycle({ when: "go" }), "in-maintenance": busy }));
    let value = 1;
    sim.plugins.patch = async (_patch, _subject, signal) => {
      await sleep(sim.clock, 1000, signal);
      value = 0;
    };
    sim.plugins.gather = async (_chains, _subject, signal) => {
      const facts = new Map([["quiet", { kind: "prometheus", value, warnings: [] }]]);
      await sleep(sim.clock, 600, signal);
      return facts;
    };
    await sim.addNodes("a", { go: "1" }).start();
    await sim.pass("1300ms");
    await sim.label("a", "go-");
    await sim.pass("10s");
    expect([value, sim.node("a").labels[STATE]]).toEqual([0, "in-maintenance"]);
  });

  test("that never succeeds gives its slot back", async () => {
    const sim = new Simulation(config).addNodes("a", { due: "1" });
    sim.plugins.patch = () => Promise.reject(new Error("no such Hypervisor"));
    await sim.start();
    await sim.pass("5m");
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      a: default is maintenance-required
      0s      a: slot taken
      0s      a: cordoned
      2m3s    a: uncordoned
      2m3s    a: slot freed
      "
    `);
  });
});

test("nodes that lose a stagger's turn take no slot", async () => {
  const sim = new Simulation(configWith(cycle({ check: "turn" }))).addNodes(["a", "b"], {
    due: "1",
  });
  const leases = [{ name: "turn-0", takenUntilMs: -Infinity }];
  const ref = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", name: "turn-0" };
  sim.plugins.gather = async () => new Map([["turn", { kind: "stagger", leases }]]);
  sim.plugins.takeTurn = async (_, node) =>
    node === "b"
      ? { granted: true, giveBack: async () => {} }
      : { granted: false, reason: "taken", ref };
  await sim.start();
  expect(sim.changes.filter(({ kind }) => kind === "slot")).toMatchObject([{ node: "b" }]);
});

describe("taking over from maintenance-controller", () => {
  test("a node in maintenance counts from the first, and its cordon becomes ours", async () => {
    const sim = new Simulation(configWith(cycle({ check: "one" })));
    sim.cluster.edit("waiting", inherited("maintenance-required"));
    sim.cluster.edit("draining", inherited("in-maintenance", "maintenance-required", true));
    sim.cluster.addPod("web", "draining");
    await sim.start();
    expect(sim.node("draining").annotations[DATA]).toContain(THEN);
    await sim.label("draining", "due-");
    expect(sim.transcript()).toMatchInlineSnapshot(`
      "
      0s      waiting: default is maintenance-required
      0s      draining: slot adopted
      0s      draining: default is in-maintenance
      0s      draining: drain started
      0s      draining: pod web evicted
      0s      draining: drain finished
      0s      > draining: due-
      0s      draining: uncordoned
      0s      draining: default is operational
      0s      draining: slot freed
      0s      waiting: slot taken
      0s      waiting: default is in-maintenance
      0s      waiting: cordoned
      0s      waiting: drain started
      0s      waiting: drain finished
      "
    `);
  });

  test("a node that is on its way out is still uncordoned", async () => {
    const sim = new Simulation(configWith({ name: "default", operational: { enter: "uncordon" } }));
    sim.cluster.edit("a", inherited("operational", "in-maintenance", true));
    await sim.start();
    expect([sim.cordoned(), sim.store.ledger.slots.size]).toEqual([[], 0]);
  });

  test("drains that escaped its budget go on one at a time, and are all uncordoned", async () => {
    const sim = new Simulation(configWith(cycle({ check: "one", trigger: "drain", enter: "" })));
    for (const node of ["a", "b"]) {
      sim.cluster.edit(node, inherited("maintenance-required", "maintenance-required", true));
    }
    await sim.start();
    expect([...sim.cluster.fleet.inState("default", "in-maintenance")]).toEqual(["a"]);
    await sim.label(["a", "b"], "due-");
    expect([sim.cordoned(), sim.store.ledger.slots.size]).toEqual([[], 0]);
  });

  test.each([
    {
      cordon: "of a drain that began in operational",
      state: ["operational"],
      profile: {
        operational: { transitions: [{ check: "due", trigger: "drain", next: "in-maintenance" }] },
      },
    },
    {
      cordon: "that was kept for a last check after maintenance",
      state: ["maintenance-required"],
      profile: {
        "maintenance-required": {
          transitions: [{ check: "!due", trigger: "uncordon", next: "operational" }],
        },
      },
    },
    {
      cordon: "of a node that was called off",
      state: ["operational", "maintenance-required"],
      profile: { operational: { enter: "uncordon" }, "maintenance-required": { enter: "cordon" } },
    },
  ])("its cordon $cordon is lifted", async ({ state, profile }) => {
    const sim = new Simulation(configWith({ ...cycle(), ...profile }));
    sim.cluster.edit("a", inherited(state[0], state[1]));
    sim.cluster.edit("a", cordonedBy("manager"));
    await (await sim.start()).label("a", "due-");
    expect([sim.cordoned(), sim.store.ledger.slots.size]).toEqual([[], 0]);
  });

  test("a person's cordon on a node in maintenance stays theirs", async () => {
    const sim = new Simulation(configWith(cycle()));
    sim.cluster.edit("a", inherited("in-maintenance"));
    sim.cluster.edit("a", cordonedBy("kubectl"));
    await (await sim.start()).label("a", "due-");
    expect([sim.cordoned(), sim.store.ledger.slots.size]).toEqual([["a"], 0]);
  });

  test("nor does an old annotation of ours make a person's later cordon ours", async () => {
    const sim = await new Simulation(configWith(cycle())).addNodes("a", { due: "1" }).start();
    await sim.edit("a", cordonedBy("kubectl"), "uncordoned and cordoned, unseen");
    await sim.label("a", "due-");
    expect([sim.cordoned(), sim.store.ledger.slots.size]).toEqual([["a"], 0]);
  });

  test("a profile with no eviction trigger inherits no cordon", async () => {
    const sim = new Simulation(configWith({ name: "default" }));
    sim.cluster.edit("a", inherited("in-maintenance", "in-maintenance", true));
    await (await sim.start()).label("a", `${PROFILE}=none`);
    expect([sim.cordoned(), sim.store.ledger.slots.size]).toEqual([["a"], 0]);
  });

  test("for a second time, with the old store and no annotations of ours", async () => {
    const sim = await new Simulation(configWith(cycle())).addNodes("a", { due: "1" }).start();
    sim.cluster.listener = undefined;
    sim.cluster.edit("a", cordonedBy("paddock-maintenance"));
    sim.cluster.edit("a", { metadata: { annotations: { "paddock.dev/cordoned-for": null } } });
    await (await sim.start()).label("a", "due-");
    expect([sim.cordoned(), sim.store.ledger.slots.size]).toEqual([[], 0]);
  });

  test("a v1 annotation is rewritten as V2, and a V2 one is not touched", async () => {
    const sim = new Simulation(configWith(cycle({ check: "go" })));
    sim.cluster.edit("v2", inherited("maintenance-required"));
    sim.cluster.edit("v1", inherited("maintenance-required"));
    const v1 = { LastTransition: THEN, ProfileStates: { default: "maintenance-required" } };
    sim.cluster.edit("v1", { metadata: { annotations: { [DATA]: JSON.stringify(v1) } } });
    await sim.start();
    expect(sim.node("v1").annotations).toEqual(sim.node("v2").annotations);
    expect(sim.cluster.patches).toBe(1);
  });
});

test("a corrupt node is reported once, left alone, and counted while it is cordoned", async () => {
  const sim = new Simulation(configWith(cycle({ check: "one" }))).addNodes("b", { due: "1" });
  const annotations = { [DATA]: '{"LastProfile":"flatcar"}' };
  const corrupt = sim.cluster.edit("a", {
    metadata: { annotations },
    spec: { unschedulable: true },
  });
  await sim.start();
  await sim.request("repair", ["a"]);
  await sim.act("a restart", () => sim.start());
  expect(sim.node("a").resourceVersion).toBe(corrupt.resourceVersion);
  expect(await sim.explain("a")).toEqual([
    expect.stringMatching(/^CORRUPT_ANNOTATION .*LastProfile/),
  ]);
  await sim.edit("a", { spec: null }, "uncordoned by hand");
  expect(sim.transcript()).toMatchInlineSnapshot(`
    "
    0s      a: corrupt: it has the unknown field "LastProfile"
    0s      b: default is maintenance-required
    0s      > request repair for a
    0s      > a restart
    0s      > a: uncordoned by hand
    0s      b: slot taken
    0s      b: default is in-maintenance
    0s      b: cordoned
    0s      b: drain started
    0s      b: drain finished
    "
  `);
});

test("a transition is reported though the store was down as the Node was written", async () => {
  const sim = await new Simulation(configWith(cycle({ check: "go" }))).addNodes("a").start();
  await sim.act("the store goes down", () => (sim.store.down = true));
  await sim.label("a", "due=1");
  expect(sim.node("a").labels[STATE]).toBe("maintenance-required");
  await sim.label("a", "go=1");
  sim.store.down = false;
  await sim.act("a restart", () => sim.start());
  expect(sim.transcript()).toMatchInlineSnapshot(`
    "
    0s      > the store goes down
    0s      > a: due=1
    0s      > a: go=1
    0s      > a restart
    0s      a: default is maintenance-required
    0s      a: slot taken
    0s      a: default is in-maintenance
    0s      a: cordoned
    0s      a: drain started
    0s      a: drain finished
    "
  `);
});
