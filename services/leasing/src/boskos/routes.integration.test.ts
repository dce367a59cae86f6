import { expect, test } from "vitest";
import { MINUTE, namesOf, SECOND } from "../testing/calls.ts";
import { startLeasing } from "../testing/harness.ts";

const FLEET = "resources: [{type: board, names: [b1]}, {type: rack, names: [r1, r2, r3]}]";

test("a poller of rank n gets the nth oldest, and the first is kept for the one ahead", async () => {
  const server = await startLeasing(FLEET);
  const { boskos } = server;
  await boskos.post("acquirebystate", { names: "r1,r2,r3", state: "free", dest: "x", owner: "o" });
  for (const id of ["first", "second"]) await boskos.acquire("rack", id, { request_id: id });
  for (const name of ["r3", "r1"]) {
    await boskos.release(name, "o");
    await server.advance(SECOND);
  }
  expect((await boskos.acquire("rack", "no id")).status).toBe(404);
  expect(await boskos.take("rack", "second", { request_id: "second" })).toBe("r1");
  expect(await boskos.take("rack", "first", { request_id: "first" })).toBe("r3");
});

test("each poll renews a place, which lapses after --request-ttl", async () => {
  const server = await startLeasing(FLEET, { flags: { requestTtl: "10s" } });
  const { boskos } = server;
  await boskos.take("board", "ann");
  await boskos.acquire("board", "bob", { request_id: "r" });
  await server.advance(9 * SECOND);
  await boskos.acquire("board", "bob", { request_id: "r" });
  await boskos.release("b1", "ann");
  await server.advance(10 * SECOND - 1);
  expect((await boskos.acquire("board", "cy")).status).toBe(404);
  await server.advance(1);
  expect(await boskos.take("board", "cy")).toBe("b1");
});

test("both protocols stand in one queue", async () => {
  const server = await startLeasing(FLEET);
  const held = await server.acquire("board");
  await server.boskos.acquire("board", "bob", { request_id: "r" });
  const behind = await server.queue("board");
  expect(behind.latest.queue?.position).toBe(2);
  await server.release(held);
  expect(await server.boskos.take("board", "bob", { request_id: "r" })).toBe("b1");
  await server.boskos.release("b1", "bob");
  expect(namesOf(await behind.outcome)).toEqual(["b1"]);
});

test("acquire by state takes any type, oldest first, counts a name once and ignores the queue", async () => {
  const server = await startLeasing(FLEET);
  await server.advance(SECOND);
  await server.release(await server.acquire("board"));
  await server.acquire({ name: "r1" });
  await server.queue({ type: "rack", count: 3 });
  const query = { names: "b1,r2,b1", state: "free", dest: "busy", owner: "ann" };
  const { body } = await server.boskos.post("acquirebystate", query);
  expect(namesOf({ resources: JSON.parse(body) })).toEqual(["r2", "b1"]);
});

test("null deletes a key, and any key or value comes back as Go would write it", async () => {
  const { boskos } = await startLeasing(FLEET);
  await boskos.take("board", "ann");
  const body = '{"gone":"x","10":"a","9":"\\u0000\\u2028é","__proto__":"p","constructor":"c"}';
  await boskos.post("update", { name: "b1", owner: "ann", state: "busy" }, { body });
  await boskos.update("b1", "ann", { gone: null });
  await boskos.release("b1", "ann");
  expect((await boskos.acquire("board", "bob")).body).toContain(
    '"userdata":{"10":"a","9":"\\u0000\\u2028é","__proto__":"p","constructor":"c"}',
  );
});

test.each([
  { rule: "a null body is a heartbeat", body: "null", status: 200 },
  { rule: "a list is no user data", body: "[]", status: 400 },
  { rule: "user data is bounded", body: JSON.stringify({ k: "x".repeat(300_000) }), status: 400 },
  { rule: "a body is bounded", body: " ".repeat(9_000_000), status: 413 },
])("$rule", async ({ body, status }) => {
  const server = await startLeasing(FLEET);
  await server.boskos.take("board", "ann");
  const query = { name: "b1", owner: "ann", state: "busy" };
  expect((await server.boskos.post("update", query, { body })).status).toBe(status);
  expect((await server.resource("b1")).userData).toEqual({});
});

test("an owner that is too long, or holds a control character, is refused by name", async () => {
  const { boskos } = await startLeasing(FLEET);
  expect(await boskos.acquire("board", "a\0b")).toMatchObject({
    status: 400,
    body: "owner: must not hold control characters\n",
  });
  expect((await boskos.acquire("board", "a".repeat(513))).status).toBe(400);
});

test("reset takes what has been idle for at least `expire`, and a heartbeat restarts that", async () => {
  const server = await startLeasing(FLEET);
  const { boskos } = server;
  const [silent, lively] = [await boskos.take("rack", "ann"), await boskos.take("rack", "bob")];
  await boskos.update(silent, "ann", { kept: "yes" });
  await server.advance(30 * MINUTE - 1);
  await boskos.update(lively, "bob");
  expect((await boskos.reset("rack", "busy", "30m0s")).body).toBe("{}");
  await server.advance(1);
  expect((await boskos.reset("rack", "busy", "30m0s")).body).toBe(`{"${silent}":"ann"}`);
  expect(await server.resource(silent)).toMatchObject({
    state: "dirty",
    owner: "",
    userData: { kept: "yes" },
  });
  expect((await boskos.reset("rack", "busy", "-1s")).body).toBe(`{"${lively}":"bob"}`);
});

test("a renewal over gRPC counts as a heartbeat for the stock reaper", async () => {
  const server = await startLeasing(FLEET);
  const { id } = await server.acquire("board");
  await server.advance(5 * MINUTE);
  await server.rpc.renewLease({ id });
  expect((await server.boskos.reset("board", "busy", "1m")).body).toBe("{}");
});

test("a lease on several resources is given back one at a time, and ends with the last", async () => {
  const server = await startLeasing(FLEET);
  const lease = await server.acquire([{ name: "r1" }, { name: "b1" }], { owner: "ann" });
  await server.boskos.release("r1", "ann");
  expect(namesOf(await server.lease(lease))).toEqual(["b1"]);
  await server.boskos.release("b1", "ann");
  expect((await server.lease(lease)).endReason).toBe("END_REASON_RELEASED");
  expect((await server.rpc.listHolds({})).holds).toHaveLength(2);
});
