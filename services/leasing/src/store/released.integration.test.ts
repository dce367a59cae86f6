// Rows are the domain's own types as JSON, so renaming a field changes the stored format.
// A dump in testdata is never regenerated: a new format adds a migration, and a new dump.
import { readFileSync } from "node:fs";
import { loadStore } from "@paddock/store";
import { tempDir, testDatabase } from "@paddock/testing";
import { expect, test } from "vitest";
import { refusal } from "../testing/calls.ts";
import { TestClock } from "../testing/clock.ts";
import { ENGINES, startLeasing } from "../testing/harness.ts";
import { SCHEMAS } from "./fleet-store.ts";

const linesOf = (name) =>
  readFileSync(new URL(`testdata/${name}`, import.meta.url), "utf8").split("\n");

async function open(version, engine) {
  const clock = new TestClock();
  const dataDir = tempDir();
  const databaseUrl = engine === "libsql" ? undefined : await testDatabase();
  const location = { service: "leasing", dataDir, databaseUrl };
  await loadStore(location, SCHEMAS, linesOf(`version-${version}.dump`), clock.now(), {
    recover: false,
  });
  return startLeasing(undefined, { clock, flags: { dataDir, databaseUrl } });
}

test.each(ENGINES)("a store of version 1 opens whole on %s", async (engine) => {
  const server = await open(1, engine);
  const { rpc, clock } = server;

  expect(await server.resource("b1")).toMatchObject({
    state: "busy",
    owner: "ann",
    labels: { zone: "a" },
    userData: { key: "välue" },
  });
  expect(await server.resource("b3")).toMatchObject({ owner: "bob", removing: true });
  expect(await server.resource("p1")).toMatchObject({ state: "leased", owner: "paddock" });
  expect(await server.resource("x1")).toMatchObject({
    state: "quarantined",
    failure: { step: "STEP_CLEAN", attempts: 1 },
  });
  expect((await rpc.getDynamicType({ name: "vm" })).dynamicType).toMatchObject({
    maxCount: 1,
    lifespan: { seconds: 7200 },
    needs: { part: 1 },
  });

  const [held] = (await rpc.listLeases({ owner: "ann" })).leases;
  expect(held).toMatchObject({
    clauses: [{ type: "board", selector: "zone=a", count: 2 }],
    ttl: { seconds: 3600 },
    maxHoldTime: new Date(clock.now() + 24 * 3_600_000),
    returnState: "dirty",
    revocation: { reason: "repair", deadline: new Date(clock.now() + 1_800_000) },
  });
  expect((await rpc.listHolds({ owner: "past" })).holds).toMatchObject([
    { resource: "b3", endReason: "END_REASON_RELEASED" },
  ]);
  const repeated = await rpc.createResource({
    requestId: "made",
    resource: { name: "a1", type: "extra" },
  });
  expect(repeated.resource.origin).toBe("ORIGIN_API");

  const waiter = await server.queue("board", { owner: "cy", requestId: "waiting", priority: 3 });
  expect((await rpc.listLeases({ owner: "cy" })).leases).toHaveLength(1);
  await server.release(held, "free");
  const { id, fencingToken, receipt } = await waiter.outcome;
  expect(fencingToken).toBeGreaterThan(held.fencingToken);
  // The migration has given it a key to seal receipts with, which it keeps.
  await server.restart();
  expect((await server.rpc.reclaimLease({ receipt })).lease.id).toBe(id);
});

test.each(ENGINES)("a store of version 2 opens whole on %s", async (engine) => {
  const server = await open(2, engine);
  const { rpc, clock } = server;
  const leaseOf = async (owner) => (await rpc.listLeases({ owner })).leases[0];

  expect(await server.resource("n3")).toMatchObject({
    origin: "ORIGIN_NODE",
    pool: "a100",
    blocker: { reason: "NODE_CORDONED", ref: "node/n3" },
  });
  // Four nodes, and room for two more that would have the pool's labels and the entry's.
  const tooMany = server.acquire({ type: "gpu", selector: "model=a100,tier=gold", count: 7 });
  expect((await refusal(tooMany)).message).toContain("the fleet has only 6");
  expect((await rpc.listHolds({ owner: "past" })).holds).toMatchObject([
    { resource: "n5", endReason: "END_REASON_NODE_GONE" },
  ]);

  const held = await leaseOf("ann");
  const deadline = new Date(clock.now() + 1_800_000);
  expect(held).toMatchObject({
    namespace: "vision",
    toleration: { value: held.id },
    notice: { resource: "n1", reason: "firmware", ref: "node/n1", deadline },
  });
  expect((await rpc.listClaims({ owner: "mx" })).claims).toMatchObject([
    { name: "holds", leaseId: (await leaseOf("mx")).id, createTime: new Date(clock.now()) },
    { name: "waits", revokeTime: deadline, blocker: { ref: `lease/${held.id}` } },
  ]);

  // With no neighbour, only a pin or a charge that was already made can lead to a grant.
  const poll = async (type, owner) =>
    (await server.boskos.acquire(type, owner, { request_id: "r" })).status;
  expect([await poll("gpu", "bob"), await poll("rig", "pull-1")]).toEqual([200, 200]);
  expect((await leaseOf("bob")).toleration).toBeDefined();
  expect([await poll("rig", "pull-2"), await poll("rig", "pull-3")]).toEqual([404, 404]);
  expect(await leaseOf("pull-3")).toMatchObject({ namespace: "ci" });
  expect((await refusal(server.acquire("rig"))).reason).toBe("NAMESPACE_REQUIRED");
});

test.each(ENGINES)("a store of version 3 opens in mid-recovery on %s", async (engine) => {
  const server = await open(3, engine);
  const { rpc } = server;
  // A holder keeps its receipt across an upgrade, so that is a stored format too.
  const [superseded, lost] = linesOf("version-3.receipts");

  expect((await server.resource("a1")).lastEdit.caller.name).toBe("olga");
  expect((await rpc.listHolds({ resource: "a1" })).holds).toMatchObject([
    { endTime: undefined },
    { endedBy: { name: "olga" } },
  ]);
  expect((await refusal(rpc.reclaimLease({ receipt: superseded }))).reason).toBe("RECLAIM_REFUSED");
  expect((await rpc.reclaimLease({ receipt: lost })).lease).toMatchObject({
    caller: { name: "ann" },
    resources: [{ name: "b1" }],
  });
  await rpc.finishRecovery({});
  expect(await server.resource("c1")).toMatchObject({ owner: "job", userData: { from: "bob" } });
});
