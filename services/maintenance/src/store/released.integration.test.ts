// Rows are the domain's own types as JSON, so renaming a field changes the stored format.
// A dump in testdata is never regenerated: a new format adds a migration, and a new dump.
import { readFileSync } from "node:fs";
import { ROOT_CONTEXT } from "@opentelemetry/api";
import { MaintenanceServiceDefinition } from "@paddock/api/maintenance";
import { startServices } from "@paddock/runtime";
import { loadStore } from "@paddock/store";
import { cleanUp, freePortBase, ManualClock, tempDir, testDatabase } from "@paddock/testing";
import { expect, test } from "vitest";
import { configOf } from "../config/testing.ts";
import { isLeftOver } from "../domain/chores/steps.ts";
import { drainWishes } from "../domain/drains.ts";
import { FleetIndex } from "../domain/fleet.ts";
import { LEASE_RULES } from "../domain/gates/claims.ts";
import { rankOf } from "../domain/gates/turns.ts";
import { viewOf } from "../domain/node.ts";
import { forgetNode, isBehind, observe } from "../domain/records.ts";
import { markReturned } from "../domain/requests/holds.ts";
import { Inspector } from "../reconciler/inspector.ts";
import { worldOf } from "../reconciler/shift.ts";
import { maintenanceHandlers } from "../rpc/handlers.ts";
import { maintenanceSettings } from "../settings.ts";
import { MaintenanceStore, SCHEMAS } from "./maintenance-store.ts";

const DUMP = readFileSync(new URL("testdata/version-1.dump", import.meta.url), "utf8");
const MADE_AT_MS = Date.UTC(2030, 0, 1);
const CONFIG = `
intervals: { requeue: 1m }
paddock: { drain: { preflight: true } }
instances: { check: [{ type: hasLabel, name: due, config: { key: zone } }] }
profiles: [{ name: default, operational: { transitions: [{ check: due, next: in-maintenance }] } }]
`;

/** The handlers on the dumped store, with nodes that stand still and nothing that reconciles. */
async function restored(engine) {
  const clock = new ManualClock(MADE_AT_MS + 60_000);
  const location = {
    dataDir: tempDir(),
    ...(engine === "PostgreSQL" && { databaseUrl: await testDatabase() }),
  };
  await loadStore({ service: "maintenance", ...location }, SCHEMAS, DUMP.split("\n"), clock.now(), {
    recover: false,
  });
  let store;
  const start = async (runtime, settings) => {
    store = await MaintenanceStore.open(runtime, settings);
  };
  const running = await startServices(
    [{ name: "maintenance", settings: maintenanceSettings, start }],
    {
      env: {},
      clock,
      flags: { ...location, portBase: `${await freePortBase()}`, logLevel: "error" },
    },
  );
  cleanUp(() => running.stop());

  const fleet = new FleetIndex();
  for (const name of "n1 n2 n3 n4 n5 n6 n7 n8 n9 p1 p2 p3".split(" ")) {
    fleet.put(viewOf({ metadata: { name, labels: { zone: "a" } } }));
  }
  const sources = { clock, store, fleet, config: { current: configOf(CONFIG) }, problem: () => {} };
  const handlers = maintenanceHandlers({ store, clock, inspector: new Inspector(sources) });
  const call = (method, fields = {}) =>
    handlers[method](MaintenanceServiceDefinition.methods[method].requestType.create(fields), {
      caller: { name: "ann", groups: [] },
      trace: ROOT_CONTEXT,
      may: async () => true,
      signal: new AbortController().signal,
    });
  const decide = (decision) => store.decide((tx) => decision(tx, worldOf(sources)));
  return { call, decide, fleet, clock };
}

test.each(["libsql", "PostgreSQL"])("a store of version 1 opens whole on %s", async (engine) => {
  const { call, decide, fleet, clock } = await restored(engine);
  const time = expect.toSatisfy((date) => date.getTime() > MADE_AT_MS);
  const byBob = { caller: { name: "bob", groups: ["ops"] }, time };
  const holdsOf = async (request) => (await call("listHolds", { request })).holds;
  const nodeOf = async (name) => (await call("explainNode", { name })).node;

  expect((await call("listRequests")).requests).toMatchObject([
    { id: "retrying", state: "REQUEST_STATE_RUNNING", blocker: { reason: "FROZEN" } },
    { id: "cancelling", cancellation: byBob, drain: { skipPreflight: true } },
    {
      id: "soaking",
      wave: { number: 1, size: 1, soakEndTime: time },
      rollout: { soak: { seconds: 3600 }, onFailure: "FAILURE_ACTION_RETURN" },
    },
    {
      id: "paused",
      caller: { name: "ann" },
      owner: "gpu-team",
      reason: "driver",
      selector: "zone=a",
      needsApproval: true,
      approval: byBob,
      pause: { reason: "TOO_MANY_FAILURES", message: "paused after 1 failure", time },
      rollout: { maxUnavailable: "3", canary: 1, growth: 4, maxFailures: 1 },
      drain: {
        skipPreflight: false,
        waitForPods: "job",
        timeout: { seconds: 1 },
        onTimeout: "TIMEOUT_ACTION_WAIT",
        gracePeriod: { seconds: 5 },
      },
      createTime: time,
    },
    {
      id: "ended",
      state: "REQUEST_STATE_SUCCEEDED",
      progress: { total: 1, done: 1 },
      endTime: time,
    },
  ]);
  expect(await holdsOf("paused")).toMatchObject([
    { node: "n1", phase: "HOLD_PHASE_DONE", wave: 1, attempt: 1, completion: { time } },
    { node: "n2", phase: "HOLD_PHASE_WAITING" },
    { node: "n3", phase: "HOLD_PHASE_QUARANTINED", failure: { message: "exit 1" }, wave: 2 },
    { node: "n4", phase: "HOLD_PHASE_DRAINED", assignment: { worker: "laptop", expireTime: time } },
    { node: "n5", phase: "HOLD_PHASE_DRAINING", blocker: { ref: "poddisruptionbudget/shop/db" } },
    { node: "n6", phase: "HOLD_PHASE_QUEUED" },
  ]);
  const [{ phases }] = await holdsOf("ended");
  expect(phases.map(({ duration }) => duration?.seconds)).toEqual([0, 1, 1, 1, 1, undefined]);
  expect((await call("listHistory", { request: "paused" })).entries.at(-2)).toMatchObject({
    type: "request.approved",
    act: byBob,
  });
  const again = { nodes: ["n7", "n8"], reason: "bios", reuse: true };
  const rollout = { soak: { seconds: 3600 }, onFailure: "FAILURE_ACTION_RETURN" };
  expect((await call("requestMaintenance", { ...again, rollout })).request.id).toBe("soaking");
  const replayed = await call("completeNodes", {
    requestId: "n1",
    request: "ended",
    nodes: ["n1"],
  });
  expect(replayed.holds).toMatchObject([{ phase: "HOLD_PHASE_RETURNING" }]);

  // The slots of n3, n4, n5, n9 and p1, and that of a node which is gone.
  expect((await call("listBudgets")).budgets).toMatchObject([
    {
      selector: "zone",
      maxUnavailable: "90%",
      maxDomains: 1,
      domains: [{ value: "a", unavailable: 6 }],
    },
  ]);
  expect(await call("getFleet")).toMatchObject({
    freeze: { reason: "release", act: byBob },
    alerts: [{ message: expect.stringContaining("8 of 13") }],
  });
  expect((await nodeOf("p1")).slot).toMatchObject({ holders: ["profile/os"], startTime: time });
  await call("resumeFleet");
  expect((await nodeOf("p2")).blockers).toMatchObject([{ reason: "PDB" }]);
  expect((await nodeOf("p3")).blockers[0].message).toMatch(/01:00:00.000Z: the drain did not end/);
  expect(await decide((_, world) => drainWishes(world, fleet.get("n5")))).toMatchObject([
    { lapsed: true },
  ]);
  expect(await decide((_, world) => isBehind(world, viewOf({ metadata: { name: "p4" } })))).toBe(
    true,
  );
  await decide((tx, world) => observe(tx, world, fleet.get("p1")));
  expect((await call("listHistory", { node: "p1" })).entries[0].event.transition).toMatchObject({
    profile: "os",
    previous: "NODE_STATE_IN_MAINTENANCE",
    duration: { seconds: 60 },
  });
  expect(await decide((tx) => forgetNode(tx, "gone", 600_000))).toBeLessThan(clock.now() + 600_000);

  expect((await call("getRequest", { id: "paused" })).request).toMatchObject({
    drain: { allowPending: true, revokeAfter: { seconds: 3600 } },
    work: { verifyObjects: 1, namespace: "ops", timeout: { seconds: 60 } },
  });
  await decide(({ ledger, book }, world) => {
    const clearance = ledger.clearanceNamed("c1");
    expect(rankOf(clearance)).toBe("short");
    expect(LEASE_RULES.claimOf(world, clearance)).toMatchObject({
      resource: "p2",
      reason: "profile default",
      wait: true,
      revokeTime: new Date(MADE_AT_MS + 3_630_000),
    });
    expect([...ledger.chores.values()].map((chore) => isLeftOver(ledger, chore))).toEqual([false]);
    expect(book.bundles.get("paused").verify).toHaveLength(1);
  });

  await decide((tx) => markReturned(tx, { request: "retrying", node: "n9" }));
  expect((await holdsOf("retrying"))[0]).toMatchObject({ phase: "HOLD_PHASE_WAITING", attempt: 2 });
  clock.advance(3_600_000);
  await call("resumeRequest", { id: "paused" });
  expect((await holdsOf("paused"))[2]).toMatchObject({ phase: "HOLD_PHASE_DRAINED", attempt: 2 });
  expect((await holdsOf("soaking"))[1].phase).toBe("HOLD_PHASE_WAITING");
});
