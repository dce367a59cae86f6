import { freePortBase, tcpProxy } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { expect, test } from "vitest";
import { callersOf, tokenFile } from "../testing/callers.ts";
import { collect, LeaseStream, seconds } from "../testing/calls.ts";
import { startLeasing } from "../testing/harness.ts";

const CONFIG = `resources:
  - {type: rig, names: [rig-1]}
  - {type: seat, names: [seat-1]}
  - {type: used, state: dirty, names: [used-1]}`;
const SECRET = "hunter2";
const reasonOf = async (call) => (await refusal(call)).reason;

/** Ann holds the rig, and has put a secret in it. */
async function start(flags = {}) {
  const server = await startLeasing(CONFIG, { flags: { authTokenFile: tokenFile(), ...flags } });
  const callers = callersOf(server);
  const { id } = await callers.ann.acquire("rig", { owner: "nightly" });
  await callers.ann.rpc.updateLease({ id, userData: { password: SECRET } });
  return { server, id, ...callers };
}

async function eventsSeenBy({ rpc }) {
  const { cursor } = await rpc.listTypeStatuses({});
  const events = [];
  for await (const each of rpc.watch({ cursor: "earliest" })) {
    if (each.event) events.push({ ...each.event, type: each.metadata.type });
    if (each.cursor === cursor) break;
  }
  return events;
}

test("only its holder or an operator acts on a lease", async () => {
  const { id, ann, bob, olga } = await start();
  const { receipt } = (await ann.rpc.getLease({ id })).lease;
  const actions = [
    ({ rpc }) => rpc.renewLease({ id, requestId: "renew" }),
    ({ rpc }) => rpc.updateLease({ id, userData: { more: "1" } }),
    ({ rpc }) => rpc.reclaimLease({ receipt }),
    ({ rpc }) => rpc.releaseLease({ id, requestId: "release" }),
  ];
  for (const act of actions.slice(0, -1)) await act(ann);
  for (const act of actions) {
    expect(await refusal(act(bob))).toMatchObject({
      code: "PERMISSION_DENIED",
      reason: "NOT_OWNER",
    });
    expect((await act(olga)).lease.id).toBe(id);
  }
});

test("naming another as the owner gives that caller nothing, and a waiter is its caller's too", async () => {
  const { ann, bob } = await start();
  const { id } = await ann.ask("rig", { owner: "bob" }).opened;
  expect(await reasonOf(bob.rpc.releaseLease({ id }))).toBe("NOT_OWNER");
  expect((await ann.rpc.releaseLease({ id })).lease.endReason).toBe("END_REASON_CANCELLED");
});

test("a request id is its caller's own, so repeating another's does not give its lease", async () => {
  const { ann, bob } = await start();
  const request = { requestId: "same", owner: "ci" };
  await ann.acquire("seat", request);
  expect(await reasonOf(bob.acquire("seat", request))).toBe("WAIT_TIMED_OUT");
});

test("user data reaches its holder and an operator, and nobody else by any read", async () => {
  const { server, id, ann, bob, eve, olga } = await start();
  const reads = {
    getLease: ({ rpc }) => rpc.getLease({ id }),
    watchLease: ({ rpc }) => new LeaseStream((signal) => rpc.watchLease({ id }, { signal })).opened,
    getResource: ({ rpc }) => rpc.getResource({ name: "rig-1" }),
    listLeases: ({ rpc }) => rpc.listLeases({}),
    listResources: ({ rpc }) => rpc.listResources({}),
    listHolds: ({ rpc }) => rpc.listHolds({}),
    watch: eventsSeenBy,
  };
  async function tellSecret(caller) {
    const telling = [];
    for (const [name, read] of Object.entries(reads)) {
      if (JSON.stringify(await read(caller)).includes(SECRET)) telling.push(name);
    }
    return telling;
  }
  for (const caller of [ann, olga]) {
    expect(await tellSecret(caller)).toEqual(["getLease", "watchLease", "getResource"]);
  }
  for (const caller of [bob, eve]) expect(await tellSecret(caller)).toEqual([]);
  const { receipt } = (await bob.rpc.getLease({ id })).lease;
  expect(Buffer.from(receipt, "base64url").toString()).not.toContain(SECRET);
  expect(await reasonOf(collect(bob.rpc.exportFleet({})))).toBe("PERMISSION_DENIED");

  await ann.rpc.releaseLease({ id });
  expect(await tellSecret(ann)).toEqual([]);
  expect(await tellSecret(olga)).toEqual(["getResource"]);
  expect(server.logs.join()).not.toContain(SECRET);
});

test("a namespace, a high priority and a state other than free each need a permission", async () => {
  const quota = await tcpProxy(await freePortBase());
  quota.cut();
  const { ann, bob, olga, jan } = await start({ quotaServer: `127.0.0.1:${quota.port}` });
  const lacks = async (call) => (await refusal(call)).details;
  const charge = { resource: "leases", verb: "charge" };
  expect(await lacks(bob.acquire("seat", { namespace: "vision" }))).toMatchObject(charge);
  expect(await lacks(ann.acquire("seat", { namespace: "other" }))).toMatchObject(charge);
  expect((await ann.ask("seat", { namespace: "vision" }).opened).namespace).toBe("vision");

  expect(await lacks(ann.acquire("seat", { priority: 1 }))).toMatchObject({ verb: "prioritize" });
  expect((await olga.acquire("seat", { priority: 1 })).priority).toBe(1);
  const dirty = { state: "dirty" };
  expect(await lacks(ann.acquire("used", dirty))).toMatchObject({ resource: "states" });
  expect((await jan.acquire("used", dirty)).phase).toBe("LEASE_PHASE_HELD");
});

test("claims are their owner's", async () => {
  const { mx, root } = await start();
  const claims = [{ name: "fan", resource: "seat-1" }];
  await root.rpc.putClaims({ claims });
  for (const call of [
    mx.rpc.putClaims({ owner: "root", claims }),
    mx.rpc.releaseClaims({ owner: "root", names: ["fan"] }),
  ].map(refusal)) {
    expect((await call).code).toBe("PERMISSION_DENIED");
  }
  await mx.rpc.releaseClaims({ names: ["fan"] });
  const own = await mx.rpc.putClaims({ owner: "paddock-maintenance", claims });
  expect(own.results).toMatchObject([{ granted: false, blocker: { reason: "RESOURCE_HELD" } }]);
});

test("an anonymous caller has leases of its own, and touches none of an authenticated caller", async () => {
  const { server, id, root } = await start();
  const claims = [{ name: "fan", resource: "used-1" }];
  await root.rpc.putClaims({ claims });
  await server.stop();
  await server.start({ insecure: "grpc" });
  const { rpc } = server;

  const notice = [{ name: "mine", resource: "rig-1", wait: true }];
  for (const act of [
    () => rpc.renewLease({ id }),
    () => rpc.updateLease({ id, userData: { a: "b" } }),
    () => rpc.releaseLease({ id }),
    () => rpc.revokeLease({ id }),
    () => rpc.updateResource({ resource: { name: "rig-1", userData: { a: "b" } } }),
    () => rpc.putClaims({ claims: notice }),
    () => rpc.releaseClaims({ owner: "root", names: ["fan"] }),
    () => rpc.importFleet({ resources: [{ name: "new", type: "rig", state: "free" }] }),
    () => rpc.pauseFleet({}),
    () => rpc.finishRecovery({}),
    () => collect(rpc.exportFleet({})),
  ]) {
    expect(await reasonOf(act()), String(act)).toBe("NOT_OWNER");
  }
  const stale = { type: "rig", state: "busy", idleFor: seconds(0) };
  expect((await rpc.resetResources(stale)).owners).toEqual({});
  const seen = [await server.lease({ id }), await server.resource("rig-1")];
  expect(JSON.stringify(seen)).not.toContain(SECRET);

  const own = await server.acquire("seat");
  expect((await rpc.releaseLease({ id: own.id })).lease.endedBy.name).toBe("anonymous");
});

test("history and events say who acted", async () => {
  const { id, ann, bob, olga } = await start();
  await olga.rpc.revokeLease({ id });
  await bob.rpc.releaseLease({ id: (await bob.acquire("seat")).id });
  await olga.rpc.updateResource({ resource: { name: "used-1", state: "free" } });

  const { holds } = await ann.rpc.listHolds({});
  expect(holds.map(({ owner, caller, endedBy }) => [owner, caller.name, endedBy.name])).toEqual([
    ["bob", "bob", "bob"],
    ["nightly", "ann", "olga"],
  ]);
  expect((await ann.rpc.getResource({ name: "used-1" })).resource.lastEdit).toMatchObject({
    action: "EDIT_ACTION_UPDATED",
    caller: { name: "olga" },
  });
  const events = await eventsSeenBy(ann);
  expect(events.map(({ type, caller }) => `${type.split("v1.")[1]} ${caller.name}`)).toEqual(
    expect.arrayContaining([
      "resource.created paddock",
      "lease.granted ann",
      "lease.revoked olga",
      "lease.released bob",
      "resource.updated olga",
    ]),
  );
});
