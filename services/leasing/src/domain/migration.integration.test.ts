import { eventually } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { expect, test } from "vitest";
import { collect, HOUR, MINUTE, namesOf } from "../testing/calls.ts";
import { startLeasing } from "../testing/harness.ts";
import { testHook } from "../testing/hook.ts";

const FLEET = `resources:
- {type: board, state: dirty, names: [b1, b2, b3]}
- {type: vm, min-count: 2, max-count: 2, lifespan: 1h}`;
const flags = { leasingStandby: true };
const at = (minutes) => new Date(Date.UTC(2030, 0, 1) + minutes * MINUTE);
const BOSKOS = {
  resources: [
    { name: "b1", type: "board", state: "busy", owner: "ann", userData: { key: "value" } },
    { name: "b2", type: "board", state: "free" },
    { name: "v1", type: "vm", state: "free", expireTime: at(30) },
  ].map((resource) => ({ ...resource, updateTime: at(-20) })),
  dynamicTypes: [{ name: "vm", minCount: 1, maxCount: 1 }],
};

async function exportFleet(server, standby = false) {
  if (standby) await server.rpc.pauseFleet({});
  const parts = await collect(server.rpc.exportFleet({}));
  return {
    resources: parts.flatMap(({ resources }) => resources),
    dynamicTypes: parts.flatMap(({ dynamicTypes }) => dynamicTypes),
  };
}

/** The fleet after Boskos has changed some resources, by name. */
const changed = (fleet, changes) => ({
  ...fleet,
  resources: fleet.resources.map((resource) => ({ ...resource, ...changes[resource.name] })),
});

async function imported(config = FLEET, fleet = BOSKOS) {
  const server = await startLeasing(config, { flags });
  await server.rpc.importFleet(fleet);
  return server;
}

test("on standby nothing is created, acquires are busy and other calls unavailable", async () => {
  const server = await startLeasing(FLEET, { flags });
  const { boskos } = server;
  await server.reload(`${FLEET}\n- {type: rack, names: [r1]}`);
  await server.restart();
  expect(await server.rpc.listTypeStatuses({})).toMatchObject({ statuses: [] });
  expect(await server.rpc.getFleet({})).toMatchObject({ standby: true });
  const byName = { names: "b1", state: "free", dest: "busy", owner: "o" };
  for (const reply of [
    await boskos.acquire("board", "ann", { request_id: "r" }),
    await boskos.post("acquirebystate", byName),
  ]) {
    expect(reply).toMatchObject({ status: 404, body: expect.stringContaining("try again later") });
  }
  const others = [
    boskos.update("b1", "ann"),
    boskos.release("b1", "ann"),
    boskos.reset("board", "busy", "1s"),
    boskos.metric("board"),
  ];
  for (const { status } of await Promise.all(others)) expect(status).toBe(503);
  expect(await refusal(server.acquire("board"))).toMatchObject({ code: "UNAVAILABLE" });

  await server.rpc.importFleet(BOSKOS);
  expect(await server.states("rack")).toEqual({ free: 1 });
});

test("a start without the flag ends the wait for an import", async () => {
  const server = await startLeasing(FLEET, { flags });
  await server.stop();
  await server.start({ leasingStandby: false });
  expect(await server.states("board")).toEqual({ dirty: 3 });
});

test("an import keeps owners, states, times, user data and names, under config sync", async () => {
  const server = await imported();
  for (const resource of BOSKOS.resources) {
    expect(await server.resource(resource.name)).toMatchObject(resource);
  }
  expect(await server.states("board")).toEqual({ busy: 1, free: 1, dirty: 1 });
  expect(await server.states("vm")).toEqual({ free: 2 });
  // With the flag still set.
  await server.restart();
  expect((await server.boskos.update("b1", "ann")).status).toBe(200);
  await server.advance(30 * MINUTE);
  expect((await refusal(server.resource("v1"))).reason).toBe("RESOURCE_NOT_FOUND");
});

test("a holder whose TTL ran out before the import gets the grace", async () => {
  const server = await imported(`paddock: {ttl: 10m}\n${FLEET}`);
  await server.advance(5 * MINUTE - 1);
  expect((await server.resource("b1")).owner).toBe("ann");
  await server.advance(1);
  expect(await server.resource("b1")).toMatchObject({ owner: "", state: "dirty" });
});

test("a dry run reports all that the config would drop, and changes nothing", async () => {
  const server = await startLeasing("resources: [{type: board, names: [b2, b3]}]", { flags });
  const before = await server.rpc.listTypeStatuses({});
  const report = await server.rpc.importFleet({ ...BOSKOS, validateOnly: true, requestId: "r" });
  expect(report).toEqual({
    resourceCount: 3,
    leaseCount: 1,
    dynamicTypeCount: 1,
    addedCount: 1,
    removed: ["b1", "v1"],
  });
  expect(await server.rpc.listTypeStatuses({})).toEqual(before);
  expect(await server.rpc.getFleet({})).toMatchObject({ standby: true });
  expect(await server.rpc.importFleet({ ...BOSKOS, requestId: "r" })).toEqual(report);
  expect(namesOf({ resources: await server.resources() })).toEqual(["b1", "b2", "b3"]);
});

test("a repeated import keeps the leases, and doubles nothing", async () => {
  const server = await imported();
  const before = await server.resource("b1");
  await server.rpc.importFleet(BOSKOS);
  expect(await server.resource("b1")).toEqual(before);
  expect(await server.resources()).toHaveLength(5);
});

test.each([
  { rule: "end a lease granted here", use: ({ boskos }) => boskos.take("board", "bob") },
  { rule: "bring back a released lease", use: ({ boskos }) => boskos.release("b1", "ann") },
  {
    rule: "make a used resource free",
    use: async (server) => server.release(await server.acquire("board"), "dirty"),
  },
])("a stale import is refused rather than $rule", async ({ use }) => {
  const server = await imported();
  await use(server);
  const before = await server.resources();
  expect((await refusal(server.rpc.importFleet(BOSKOS))).reason).toBe("IMPORT_CONFLICT");
  expect(await server.resources()).toEqual(before);
});

test("export --standby freezes the fleet, through restarts, until it is imported again", async () => {
  const server = await imported();
  const lease = await server.acquire("board");
  const fleet = await exportFleet(server, true);
  await server.stop();
  await server.start({ leasingStandby: false });
  await server.advance(HOUR);
  expect((await server.boskos.acquire("vm", "bob")).status).toBe(404);
  expect(await exportFleet(server)).toEqual(fleet);
  await server.rpc.importFleet(fleet);
  expect((await server.rpc.renewLease({ id: lease.id })).lease.fencingToken).toBe(
    lease.fencingToken,
  );
});

test("after a spell on Boskos, its word replaces ours", async () => {
  const server = await imported();
  const lease = await server.acquire("board");
  const fleet = await exportFleet(server, true);
  await server.rpc.importFleet(changed(fleet, { b2: { owner: "cy" } }));
  expect((await server.lease(lease)).endReason).toBe("END_REASON_REPLACED");
  expect((await server.boskos.release("b2", "cy")).status).toBe(200);
});

test("heartbeats that went to Boskos meanwhile count, so no reaper takes a live lease", async () => {
  const server = await imported(`paddock: {ttl: 30m}\n${FLEET}`);
  const fleet = await exportFleet(server, true);
  await server.advance(2 * HOUR);
  await server.rpc.importFleet(changed(fleet, { b1: { updateTime: at(119) } }));
  expect((await server.boskos.reset("board", "busy", "30m")).body).toBe("{}");
  await server.advance(28 * MINUTE);
  expect((await server.resource("b1")).owner).toBe("ann");
});

test("what the API created keeps its origin and labels through a spell on Boskos", async () => {
  const server = await imported();
  const labels = { zone: "a" };
  for (const name of ["m1", "m2"]) {
    await server.rpc.createResource({ resource: { name, type: "rig", labels } });
  }
  await server.acquire({ type: "rig", count: 2 });
  const fleet = await exportFleet(server, true);
  await server.rpc.importFleet(changed(fleet, { m1: { owner: "", state: "free" } }));
  const kept = { origin: "ORIGIN_API", labels, removing: false };
  expect(await server.resources("rig")).toMatchObject([kept, kept]);
});

const clusters = (paddock) => `resources:
- {type: project, state: dirty, names: [p1, p2]}
- {type: cluster, state: dirty, min-count: 1, max-count: 1, needs: {project: 1}, paddock: {${paddock}}}`;
const MASON = {
  resources: [
    { name: "c1", type: "cluster", state: "free", userData: { leasedResources: "- p1\n" } },
    { name: "p1", type: "project", state: "c1" },
    { name: "p2", type: "project", state: "free" },
  ],
  dynamicTypes: [{ name: "cluster", initialState: "dirty", maxCount: 1, needs: { project: 1 } }],
};

test("mason's parts rest where it left them, for its clients, until their parent is retired", async () => {
  const server = await imported(clusters(""), MASON);
  const query = { names: "p1", state: "c1", dest: "busy", owner: "job" };
  expect((await server.boskos.post("acquirebystate", query)).status).toBe(200);
  await server.boskos.release("p1", "job", "c1");
  await server.rpc.deleteResource({ name: "c1" });
  expect(await server.states("project")).toEqual({ dirty: 1, free: 1 });
});

test("what mason built is torn down with its parts", async () => {
  const hook = await testHook((call) => call.answer());
  const server = await imported(clusters(`teardown: {url: "${hook.url}"}`), MASON);
  await server.rpc.deleteResource({ name: "c1" });
  expect(await hook.next()).toMatchObject({ step: "teardown", parts: [{ name: "p1" }] });
  await eventually(async () => expect((await server.resource("p1")).state).toBe("dirty"));
});

test("what mason built is set up afresh once used, and its old parts are given back", async () => {
  const hook = await testHook();
  const server = await imported(clusters(`setup: {url: "${hook.url}"}`), MASON);
  await server.release(await server.acquire("cluster"));
  expect(await hook.next()).toMatchObject({ resource: { name: "c1" }, parts: [{ name: "p2" }] });
  expect(await server.states("project")).toEqual({ dirty: 1, leased: 1 });
});

test("parts are exported as mason would leave them, and stay with a parent that Boskos has leased out", async () => {
  const hook = await testHook((call) => call.answer());
  const server = await imported(clusters(`setup: {url: "${hook.url}"}`), MASON);
  await server.release(await server.acquire("cluster"));
  await eventually(async () => expect(await server.states("cluster")).toEqual({ free: 1 }));
  const fleet = await exportFleet(server, true);
  expect(fleet.resources).toMatchObject([
    { userData: { leasedResources: '- "p2"\n' } },
    { state: "dirty" },
    { state: "c1", owner: "" },
  ]);
  await server.rpc.importFleet(changed(fleet, { c1: { state: "busy", owner: "job" } }));
  expect((await exportFleet(server)).resources[2]).toMatchObject({ name: "p2", state: "c1" });
});

test("a resource in mid-step is exported as still to be done, and --standby stops the step", async () => {
  const hook = await testHook();
  const server = await startLeasing(`
    paddock: {clean: {url: "${hook.url}"}}
    resources: [{type: board, state: dirty, names: [b1]}]`);
  const cleaning = await hook.next();
  expect((await exportFleet(server)).resources).toMatchObject([{ state: "dirty", owner: "" }]);
  const fleet = await exportFleet(server, true);
  await cleaning.closed;
  await server.rpc.importFleet(fleet);
  expect((await hook.next()).attempt).toBe(1);
});

test("a repeated import keeps what was made since, and brings back nothing that has gone", async () => {
  const server = await imported();
  const made = (await server.acquire({ type: "vm", count: 2 })).resources.map(({ name }) => name);
  const theirs = BOSKOS.resources.filter(({ type }) => type !== "vm");
  await server.rpc.importFleet({ ...BOSKOS, resources: theirs });
  expect(namesOf({ resources: await server.resources("vm") })).toEqual(
    expect.arrayContaining(made),
  );

  const gone = { name: "torn-down", type: "vm", state: "busy", owner: "ann" };
  const again = server.rpc.importFleet({ ...BOSKOS, resources: [...theirs, gone] });
  expect((await refusal(again)).reason).toBe("IMPORT_CONFLICT");
});
