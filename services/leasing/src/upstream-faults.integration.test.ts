// The faults of Boskos that Paddock must not repeat.
import { connect } from "@paddock/client";
import { cleanUp, eventually } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { expect, test } from "vitest";
import { poll, releaseByName } from "./domain/boskos.ts";
import { EVERY_LEASE } from "./domain/reach.ts";
import { HOUR, MINUTE, namesOf, SECOND } from "./testing/calls.ts";
import { startLeasing } from "./testing/harness.ts";
import { testHook } from "./testing/hook.ts";
import { samples } from "./testing/prometheus.ts";
import { World } from "./testing/world.ts";

const ONE = "resources: [{type: board, names: [b1]}]";
const TWO = "resources: [{type: board, names: [b1, b2]}]";
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

test("fault 1: a failed /acquirebystate takes nothing", async () => {
  const server = await startLeasing(TWO);
  await server.acquire({ name: "b2" });
  const query = { names: "b1,b2", state: "free", dest: "busy", owner: "ann" };
  expect((await server.boskos.post("acquirebystate", query)).status).toBe(404);
  expect(await server.resource("b1")).toMatchObject({ state: "free", owner: "" });
});

test("fault 2: repeating a granted request id gives the same resource", async () => {
  const server = await startLeasing(TWO);
  const take = () => server.boskos.take("board", "ann", { request_id: "r" });
  const name = await take();
  await server.restart();
  expect(await take()).toBe(name);
  expect(await server.states("board")).toEqual({ busy: 1, free: 1 });
});

test("fault 3: a dynamic type with no resources exists", async () => {
  const server = await startLeasing("resources: [{type: slice, max-count: 1}]");
  expect((await server.boskos.acquire("slice", "ann")).body).toContain("try again later");
  expect(await server.states("slice")).toEqual({});
});

test("fault 4: concurrent requests do not grow a type past max-count", async () => {
  const server = await startLeasing("resources: [{type: slice, max-count: 2}]");
  await Promise.all(times(10, (n) => server.boskos.acquire("slice", "o", { request_id: `r${n}` })));
  expect(await server.states("slice")).toEqual({ free: 2 });
});

test("fault 5: an idle server retires a resource when it expires", async () => {
  const server = await startLeasing("resources: [{type: slice, max-count: 1, lifespan: 1h}]");
  await server.release(await server.acquire("slice"));
  server.clock.advance(HOUR);
  await eventually(async () => expect(await server.states("slice")).toEqual({}));
  expect((await server.boskos.acquire("slice", "ann")).status).toBe(404);
});

test("fault 6: concurrent acquirers get a resource each, and can release it at once", async () => {
  const names = times(20, (n) => `b${n}`);
  const { boskos } = await startLeasing(`resources: [{type: board, names: [${names.join()}]}]`);
  const cycles = names.map(async (owner) => {
    const name = await boskos.take("board", owner);
    return { name, status: (await boskos.release(name, owner, "dirty")).status };
  });
  expect(new Set(await Promise.all(cycles))).toEqual(
    new Set(names.map((name) => ({ name, status: 200 }))),
  );
});

test("fault 7: a hand-over takes no time, and a vanished waiter delays it by five seconds", async () => {
  const server = await startLeasing(ONE);
  const held = await server.acquire("board");
  const next = await server.queue("board");
  const vanished = await server.queue("board", { requestId: "r" });
  const last = await server.queue("board");
  await server.release(held);
  expect((await next.outcome).grantTime).toEqual(held.grantTime);

  await server.drop(vanished);
  await server.release(next.latest);
  await server.advance(5 * SECOND - 1);
  expect(await server.states("board")).toEqual({ free: 1 });
  server.clock.advance(1);
  expect(namesOf(await last.outcome)).toEqual(["b1"]);
});

test("fault 8: negative counts and self-referring needs are errors, and a misspelt key a warning", async () => {
  const start = (entry) => startLeasing(`resources: [{type: slice, max-count: 2, ${entry}}]`);
  await expect(start("min-count: -1")).rejects.toThrow(/min-count/);
  await expect(start("needs: {slice: 1}")).rejects.toThrow(/needs/);
  expect((await start("min-cuont: 1")).logs.join()).toMatch(/min-cuont.*min-count/);
});

test("fault 9: a cycle reads a few resources and writes one, however many there are", () => {
  const world = new World();
  world.configure(`resources: [{type: a, min-count: 10000, max-count: 10000},
    {type: b, min-count: 10000, max-count: 10000}]`);
  const read = new Set();
  for (const resource of Array.from(world.fleet.resources.values())) {
    const get = (target, key) => (read.add(resource), target[key]);
    world.fleet.resources.put(new Proxy(resource, { get }));
  }
  world.memory.keep();
  read.clear();

  world.nowMs++;
  const asking = { type: "a", state: "free", heldState: "busy", owner: "o", requestId: "r" };
  const [{ name }] = world.decide((tx) => poll(tx, asking)).resources;
  world.decide((tx) => releaseByName(tx, { name, owner: "o", state: "free" }, EVERY_LEASE));
  // Each search of a sorted index reads about log2(10,000) of them.
  expect(read.size).toBeGreaterThan(0);
  expect(read.size).toBeLessThan(60);
  expect(world.memory.changedKeys().get(world.fleet.resources)).toEqual(new Set([name]));
});

test("fault 10: the queue keeps its order through a restart longer than --request-ttl", async () => {
  const server = await startLeasing(ONE);
  const ask = (owner) => server.boskos.acquire("board", owner, { request_id: owner });
  for (const owner of ["ann", "bob", "cy"]) await ask(owner);
  await server.restart(MINUTE);
  await server.boskos.release("b1", "ann");
  expect((await ask("cy")).status).toBe(404);
  expect((await ask("bob")).status).toBe(200);
});

test("fault 11: a fencing token tells a holder from an earlier one of the same name", async () => {
  const server = await startLeasing(ONE);
  const isCurrent = async ({ fencingToken }) =>
    (await server.rpc.checkToken({ resource: "b1", fencingToken })).current;
  const first = await server.acquire("board", { owner: "job" });
  expect(await isCurrent(first)).toBe(true);
  await server.release(first);
  await server.restart();
  const second = await server.acquire("board", { owner: "job" });
  expect(second.fencingToken).toBeGreaterThan(first.fencingToken);
  expect([await isCurrent(first), await isCurrent(second)]).toEqual([false, true]);
});

test("fault 12: user data reaches its holder, and no log, event, list, metric or error", async () => {
  const server = await startLeasing(ONE);
  const { boskos, rpc } = server;
  const userData = { "access-key": "hunter2" };
  await boskos.take("board", "ann");
  await boskos.update("b1", "ann", userData);
  const query = { name: "b1", owner: "ann", state: "busy" };
  const malformed = await boskos.post("update", query, { body: '{"key": hunter2}' });
  await boskos.release("b1", "ann");
  const { id, resources } = await server.acquire("board");
  expect(resources[0].userData).toEqual(userData);

  const shown = [
    malformed,
    await refusal(rpc.updateLease({ id, userData: { big: "hunter2".repeat(50_000) } })),
    await rpc.listLeases({}),
    await rpc.listResources({}),
    await rpc.listHolds({}),
    await server.events(),
    await server.metrics(),
    server.logs,
  ];
  expect(JSON.stringify(shown)).not.toContain("hunter2");
});

test("fault 13: failed cleaning backs off, doubling, and ends in quarantine", async () => {
  const hook = await testHook((call) => call.answer(500));
  const server = await startLeasing(`
    paddock: {clean: {url: "${hook.url}", backoff: 1m, attempts: 3}}
    resources: [{type: board, state: dirty, names: [b1]}]`);
  const failed = (attempts) =>
    eventually(async () => {
      const resource = await server.resource("b1");
      expect(resource.failure?.attempts).toBe(attempts);
      return resource;
    });

  for (const attempts of [1, 2]) {
    const pauseMs = attempts * MINUTE;
    expect((await failed(attempts)).failure.retryTime).toEqual(
      new Date(server.clock.now() + pauseMs),
    );
    await server.advance(pauseMs - 1);
    expect(await server.states("board")).toEqual({ dirty: 1 });
    await server.advance(1);
  }
  expect((await failed(3)).state).toBe("quarantined");
  await server.advance(10 * HOUR);
  expect(await server.states("board")).toEqual({ quarantined: 1 });
  expect(hook.calls.map(({ attempt }) => attempt)).toEqual([1, 2, 3]);
});

test("fault 14: the SDK's renewals send no user data, so later edits stay", async () => {
  const server = await startLeasing(ONE);
  const setZone = (zone) =>
    server.rpc.updateResource({ resource: { name: "b1", userData: { zone } } });
  await setZone("old");
  const paddock = connect({ server: server.address, clock: server.clock });
  cleanUp(() => paddock.close());
  const lease = await paddock.leasing.acquire({ type: "board", ttlMs: HOUR });
  const { expireTime } = lease.latest;
  expect(lease.resources[0].userData).toEqual({ zone: "old" });

  await setZone("new");
  await server.advance(MINUTE);
  await eventually(async () =>
    expect((await server.lease(lease)).expireTime).not.toEqual(expireTime),
  );
  expect((await server.resource("b1")).userData).toEqual({ zone: "new" });
});

test("fault 15: callers cannot add metric labels without limit", async () => {
  const server = await startLeasing(ONE);
  for (let n = 0; n < 30; n++) {
    const headers = { "user-agent": `agent-${n}` };
    const query = { type: "board", state: "free", dest: `state-${n}`, owner: "o" };
    await server.boskos.post("acquire", query, { headers });
    await server.boskos.release("b1", "o");
    await server.boskos.send("GET", `/path-${n}`, { headers });
  }
  const text = await server.metrics();
  const values = (name, label) => new Set(samples(text, name).map((sample) => sample[label]));
  const requests = "boskos_http_request_duration_seconds_count";
  expect(values("boskos_acquire_duration_seconds_count", "dest").size).toBe(8 + 1);
  expect(values(requests, "user_agent").size).toBe(16 + 1);
  expect(values(requests, "path")).toEqual(new Set(["/acquire", "/release", "unmatched"]));
});
