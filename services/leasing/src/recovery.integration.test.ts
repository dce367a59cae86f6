import { dumpStore, loadStore } from "@paddock/store";
import { eventually, tempDir, testDatabase } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { expect, test } from "vitest";
import { leasingSchemas } from "./store/schema.ts";
import { callersOf, tokenFile } from "./testing/callers.ts";
import { MINUTE, SECOND } from "./testing/calls.ts";
import { ENGINES, startLeasing } from "./testing/harness.ts";

const CONFIG = `resources:
  - {type: rig, names: [rig-1]}
  - {type: seat, names: [seat-1], paddock: {return-state: dirty}}
  - {type: vm, max-count: 1}`;
const reasonOf = async (call) => (await refusal(call)).reason;

/** A service, a backup of it as it is now, and a way to lose the one and restore the other. */
async function backedUp({ engine = "libsql", flags = {}, before = async (_) => {} } = {}) {
  const dataDir = tempDir();
  const lost = await startLeasing(CONFIG, { flags: { ...flags, dataDir } });
  await before(lost);
  const lines = [];
  await dumpStore({ service: "leasing", dataDir }, leasingSchemas, (line) => void lines.push(line));

  async function restore() {
    const { clock } = lost;
    await lost.stop();
    clock.advance(SECOND);
    const databaseUrl = engine === "libsql" ? undefined : await testDatabase();
    const place = { dataDir: tempDir(), databaseUrl };
    await loadStore({ service: "leasing", ...place }, leasingSchemas, lines, clock.now());
    return startLeasing(CONFIG, { clock, flags: { ...flags, ...place } });
  }
  return { lost, restore };
}

const recoveryOf = async ({ rpc }) => (await rpc.getFleet({})).recovery;

test.each(ENGINES)(
  "on %s, a holder reclaims, and nobody else is granted meanwhile",
  async (engine) => {
    const { lost, restore } = await backedUp({ engine });
    const { id, receipt, fencingToken } = await lost.acquire("rig");
    const server = await restore();
    const { rpc } = server;

    const waiter = await server.queue("rig");
    expect(waiter.latest.queue.blocker.reason).toBe("RECOVERING");
    expect((await server.boskos.acquire("seat", "job")).status).toBe(404);
    expect(await server.metrics()).toContain('paddock_store_recovering{service="leasing"} 1\n');
    expect(await reasonOf(rpc.checkToken({ resource: "rig-1", fencingToken }))).toBe("RECOVERING");
    expect((await refusal(rpc.renewLease({ id }))).message).toContain("reclaim it");

    const resources = [{ name: "rig-1", userData: { key: "kept" } }];
    const { lease } = await rpc.reclaimLease({ receipt, resources });
    expect(lease).toMatchObject({ id, fencingToken, resources, reclaimTime: expect.any(Date) });

    expect(await rpc.finishRecovery({})).toMatchObject({ returnedCount: 1 });
    expect(await server.states("seat")).toEqual({ dirty: 1 });
    expect((await server.lease(waiter.latest)).phase).toBe("LEASE_PHASE_WAITING");
    await server.release(lease);
    expect((await waiter.outcome).fencingToken).toBeGreaterThan(fencingToken);
    await server.restart();
    expect(await recoveryOf(server)).toBeUndefined();
  },
);

test("the wait ends by itself, and a restart starts it afresh", async () => {
  const { restore } = await backedUp({ flags: { leasingRecovery: "2m" } });
  const server = await restore();
  const { cursor } = await server.rpc.listTypeStatuses({});
  await server.advance(MINUTE);
  await server.restart(10 * MINUTE);
  expect((await recoveryOf(server)).endTime).toEqual(new Date(server.clock.now() + 2 * MINUTE));

  const waiter = await server.queue("rig");
  await server.advance(MINUTE);
  await server.advance(MINUTE - 1);
  expect(await recoveryOf(server)).toBeDefined();
  server.clock.advance(1);
  expect((await waiter.outcome).phase).toBe("LEASE_PHASE_HELD");
  expect((await server.events(cursor)).events.map(({ kind }) => kind)).toContain("fleet.recovered");
});

test("a receipt is good only as it was given, and only for a lease that was live", async () => {
  let ended;
  const { lost, restore } = await backedUp({
    before: async (server) => server.release((ended = await server.acquire("rig"))),
  });
  const { receipt } = await lost.acquire("rig");
  const { rpc } = await restore();
  const [body, signature] = receipt.split(".");
  const altered = Buffer.from(body, "base64url").toString().replaceAll("rig-1", "seat-1");
  const foreign = (await (await startLeasing(CONFIG)).acquire("rig")).receipt;
  for (const bad of [`${Buffer.from(altered).toString("base64url")}.${signature}`, body, foreign]) {
    expect(await reasonOf(rpc.reclaimLease({ receipt: bad }))).toBe("INVALID_FIELD");
  }
  expect(await reasonOf(rpc.reclaimLease({ receipt: ended.receipt }))).toBe("LEASE_ENDED");
});

test("a Boskos client reclaims by its heartbeat, even what was made after the backup", async () => {
  const { lost, restore } = await backedUp({ before: ({ boskos }) => boskos.take("rig", "past") });
  await lost.boskos.release("rig-1", "past");
  await lost.boskos.take("rig", "job");
  const vm = await eventually(() => lost.boskos.take("vm", "job", { request_id: "r" }));
  const server = await restore();
  const { boskos } = server;

  for (const name of ["rig-1", vm]) expect((await boskos.update(name, "job")).status).toBe(200);
  expect((await boskos.update("rig-1", "past")).status).toBe(401);
  expect((await boskos.update(crypto.randomUUID(), "job")).status).toBe(404);
  expect(await boskos.reset("rig", "busy", "0s")).toMatchObject({ status: 200, body: "{}" });
  await server.rpc.finishRecovery({});
  expect(await server.resource(vm)).toMatchObject({ type: "vm", state: "busy", owner: "job" });
  expect((await boskos.release("rig-1", "job")).status).toBe(200);
  expect((await boskos.update("seat-1", "job")).status).toBe(401);
});

test("a recovery lets no caller take what is another's", async () => {
  const flags = { authTokenFile: tokenFile(), insecure: "boskos" };
  const { lost, restore } = await backedUp({
    flags,
    before: (server) => callersOf(server).ann.acquire("seat"),
  });
  const { receipt } = await callersOf(lost).ann.acquire("rig");
  const server = await restore();
  const { ann, bob, olga } = callersOf(server);

  expect(await reasonOf(bob.rpc.reclaimLease({ receipt }))).toBe("NOT_OWNER");
  expect(await reasonOf(bob.rpc.finishRecovery({}))).toBe("PERMISSION_DENIED");
  expect((await server.boskos.update("seat-1", "squatter")).status).toBe(401);
  await server.boskos.update("rig-1", "squatter");
  await ann.rpc.reclaimLease({ receipt });
  await olga.rpc.finishRecovery({});
  const { leases } = await ann.rpc.listLeases({});
  expect(leases.map(({ caller }) => caller.name)).toEqual(["ann", "ann"]);
});
