import { refusal } from "@paddock/testing/services";
import { expect, test } from "vitest";
import { HOUR, namesOf } from "../testing/calls.ts";
import { startLeasing } from "../testing/harness.ts";

const vms = (keys) => `resources: [{type: board, names: [b1]}, {type: vm, ${keys}}]`;
const NO_VMS = "resources: [{type: board, names: [b1]}]";
const names = async (server) => namesOf({ resources: await server.resources("vm") });

test("min-count is a total, made in the entry's state and named by UUIDs", async () => {
  const server = await startLeasing(vms("state: dirty, min-count: 2, max-count: 5"));
  await server.boskos.take("vm", "janitor", { state: "dirty" });
  expect(await server.states("vm")).toEqual({ dirty: 1, busy: 1 });
  for (const name of await names(server)) expect(name).toMatch(/^[\da-f]{8}(-[\da-f]{4}){4}/);
});

test("only a new request id grows the pool, by one", async () => {
  const server = await startLeasing(vms("state: dirty, max-count: 5"));
  await server.boskos.acquire("vm", "ann");
  expect(await server.states("vm")).toEqual({});
  for (const id of ["a", "a", "b", "a"]) await server.boskos.acquire("vm", "o", { request_id: id });
  expect(await server.states("vm")).toEqual({ dirty: 2 });
});

test("a request for several grows the pool by what it lacks, and is granted in one call", async () => {
  const server = await startLeasing(vms("min-count: 1, max-count: 5"));
  expect((await server.acquire({ type: "vm", count: 3 })).resources).toHaveLength(3);
  expect(await server.states("vm")).toEqual({ busy: 3 });
});

test("a request above max-count can never be met, counting those that it names", async () => {
  const server = await startLeasing(vms("min-count: 2, max-count: 2"));
  const [name] = await names(server);
  for (const clauses of [[{ type: "vm", count: 3 }], [{ name }, { type: "vm", count: 2 }]]) {
    expect((await refusal(server.acquire(clauses))).reason).toBe("UNSATISFIABLE");
  }
  expect((await server.acquire([{ type: "vm" }, { name }])).resources).toHaveLength(2);
});

test("raising max-count serves those who wait", async () => {
  const server = await startLeasing(vms("max-count: 1"));
  await server.acquire("vm");
  const waiter = await server.queue("vm");
  await server.reload(vms("max-count: 2"));
  expect((await waiter.outcome).resources).toHaveLength(1);
});

test("lowering max-count retires idle ones, highest name first, and held ones on release", async () => {
  const server = await startLeasing(vms("min-count: 4, max-count: 4"));
  const [a, b, , d] = await names(server);
  const held = await server.acquire([{ name: b }, { name: d }]);
  await server.reload(vms("max-count: 3"));
  expect(await names(server)).toEqual([a, b, d]);
  await server.reload(vms("max-count: 1"));
  expect(await names(server)).toEqual([b, d]);
  await server.release(held);
  expect(await names(server)).toEqual([b]);
});

test("lifespan is an idle timeout from each release, which spares the held and the unused", async () => {
  const server = await startLeasing(vms("min-count: 3, max-count: 3, lifespan: 1h"));
  const [idle, held, unused] = await names(server);
  await server.release(await server.acquire([{ name: idle }, { name: held }]));
  await server.boskos.post("acquirebystate", { names: held, state: "free", dest: "x", owner: "o" });
  await server.advance(HOUR - 1);
  expect(await names(server)).toEqual([idle, held, unused]);
  await server.advance(1);
  await server.boskos.release(held, "o");
  await server.advance(HOUR - 1);
  const left = await names(server);
  expect(left).toEqual(expect.arrayContaining([held, unused]));
  expect(left).not.toContain(idle);
  expect(left).toHaveLength(3);
});

test("a reset keeps the expiry", async () => {
  const server = await startLeasing(vms("min-count: 1, max-count: 1, lifespan: 1h"));
  await server.release(await server.acquire("vm"));
  const name = await server.boskos.take("vm", "ann");
  const { expireTime } = await server.resource(name);
  await server.advance(HOUR / 2);
  await server.boskos.reset("vm", "busy", "0s");
  expect(await server.resource(name)).toMatchObject({ state: "dirty", expireTime });
});

test("with retire off, toBeDeleted counts until an outside cleaner makes it a tombstone", async () => {
  const server = await startLeasing(vms("min-count: 1, max-count: 1, paddock: {retire: false}"));
  await server.release(await server.acquire("vm"), "toBeDeleted");
  expect(await server.states("vm")).toEqual({ toBeDeleted: 1 });
  const name = await server.boskos.take("vm", "c", { state: "toBeDeleted", dest: "cleaning" });
  await server.boskos.release(name, "c", "tombstone");
  expect(await server.states("vm")).toEqual({ free: 1 });
  expect(await names(server)).not.toContain(name);
});

test("a removed type grants no more, and goes with its last resource", async () => {
  const server = await startLeasing(vms("min-count: 2, max-count: 2"));
  const held = await server.acquire("vm");
  await server.reload(NO_VMS);
  expect(await names(server)).toEqual(namesOf(held));
  expect((await refusal(server.acquire("vm"))).reason).toBe("UNSATISFIABLE");
  await server.release(held);
  expect((await refusal(server.states("vm"))).reason).toBe("TYPE_NOT_FOUND");
});

test("a type that is removed and put back is topped up again", async () => {
  const server = await startLeasing(vms("min-count: 2, max-count: 2"));
  await server.acquire("vm");
  await server.reload(NO_VMS);
  await server.reload(vms("min-count: 2, max-count: 2"));
  expect(await server.states("vm")).toEqual({ busy: 1, free: 1 });
});

test("`ready` keeps spares beyond those held, up to max-count", async () => {
  const server = await startLeasing(vms("max-count: 3, paddock: {ready: 2}"));
  expect(await server.states("vm")).toEqual({ free: 2 });
  await server.acquire("vm");
  expect(await server.states("vm")).toEqual({ free: 2, busy: 1 });
  await server.acquire("vm");
  expect(await server.states("vm")).toEqual({ free: 1, busy: 2 });
});

test("a selector alone grows the type whose labels it matches", async () => {
  const server = await startLeasing(vms("max-count: 1, paddock: {labels: {os: bsd}}"));
  expect((await server.acquire({ selector: "os=bsd" })).resources).toMatchObject([{ type: "vm" }]);
});

test("a selector that suits several types grows them by what it lacks in all", async () => {
  const entry = (type) => `{type: ${type}, state: dirty, max-count: 9, paddock: {labels: {g: x}}}`;
  const server = await startLeasing(`resources: [${["a", "b", "c"].map(entry).join()}]`);
  await server.queue({ selector: "g=x", count: 4 });
  expect(await server.resources()).toHaveLength(4);
});
