import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { expect, test } from "vitest";
import { HOUR, MINUTE } from "../testing/calls.ts";
import { startLeasing } from "../testing/harness.ts";
import { testHook } from "../testing/hook.ts";

const ONE_DIRTY = "{type: board, state: dirty, names: [b1]}";

async function cleaning(keys = "", entries = ONE_DIRTY) {
  const hook = await testHook();
  const config = `paddock: {clean: {url: "${hook.url}", ${keys}}}\nresources: [${entries}]`;
  const server = await startLeasing(config);
  const becomes = (wanted) =>
    eventually(async () => expect(await server.resource("b1")).toMatchObject(wanted));
  return { hook, server, becomes };
}

test("a hook gets the resource and a current token, and its reply edits the user data", async () => {
  const entry = "{type: board, names: [b1], paddock: {labels: {zone: a}}}";
  const { hook, server } = await cleaning("token-file: token", entry);
  writeFileSync(join(server.dir, "token"), "sesame\n");
  const { id } = await server.acquire("board");
  await server.rpc.updateLease({ id, userData: { kept: "1", stale: "2" } });
  const waiter = await server.queue("board");
  await server.release({ id });

  const call = await hook.next();
  expect(call).toMatchObject({
    step: "clean",
    resource: { name: "b1", type: "board", labels: { zone: "a" }, userData: { stale: "2" } },
    attempt: 1,
    headers: { authorization: "Bearer sesame" },
  });
  const token = { resource: "b1", fencingToken: call.fencingToken };
  expect(await server.rpc.checkToken(token)).toEqual({ current: true });
  call.answer(200, { userData: { stale: "", fresh: "3" } });
  expect((await waiter.outcome).resources[0].userData).toEqual({ kept: "1", fresh: "3" });
});

test("types that inherit a step share its limit, and a type's own step has its own", async () => {
  const own = await testHook();
  const { hook, server } = await cleaning(
    "concurrency: 2",
    `{type: a, state: dirty, names: [a1, a2]}, {type: b, state: dirty, names: [b1, b2]},
     {type: c, state: dirty, names: [c1], paddock: {clean: {url: "${own.url}"}}},
     {type: d, state: dirty, names: [d1], paddock: {clean: false}}`,
  );
  const inStep = async () =>
    (await server.rpc.listResources({ state: "cleaning" })).resources.map(({ name }) => name);
  const calls = [await hook.next(), await hook.next()];
  expect(await inStep()).toEqual(["a1", "a2", "c1"]);
  calls.find(({ resource }) => resource.name === "a1").answer();
  await hook.next();
  expect(await inStep()).toEqual(["a2", "b1", "c1"]);
});

test("a step that outlasts its timeout is cut off, and fails", async () => {
  const { hook, server, becomes } = await cleaning("timeout: 1m");
  const call = await hook.next();
  await server.advance(MINUTE - 1);
  await becomes({ state: "cleaning" });
  await server.advance(1);
  await call.closed;
  await becomes({
    state: "dirty",
    failure: { message: expect.stringMatching(/^timed out after 1m/) },
  });
});

test("a reply that is not the expected JSON fails the step, unquoted", async () => {
  const { hook, becomes } = await cleaning();
  (await hook.next()).answer(200, { userData: { secret: 12345 } });
  await becomes({
    failure: { message: 'its output is not JSON like {"userData": {"key": "text"}}' },
  });
});

test("a back-off survives a restart, and success clears the failure", async () => {
  const { hook, server, becomes } = await cleaning("backoff: 1m");
  (await hook.next()).answer(503);
  await becomes({ failure: { attempts: 1 } });
  await server.restart(MINUTE - 1);
  await server.settled();
  await becomes({ state: "dirty" });
  await server.advance(1);
  (await hook.next()).answer(204);
  await becomes({ state: "free", failure: undefined });
});

test("quarantine is announced, and lifting it starts the count again", async () => {
  const { hook, server, becomes } = await cleaning("attempts: 1");
  const lift = () => server.rpc.liftQuarantine({ name: "b1" });
  const call = await hook.next();
  expect((await refusal(lift())).reason).toBe("NOT_QUARANTINED");
  call.answer(500);
  await becomes({ state: "quarantined" });
  expect((await server.events()).events.at(-1)?.kind).toBe("resource.quarantined");
  await lift();
  expect((await hook.next()).attempt).toBe(1);
});

test("a restart in mid-step runs it again under a new token, and counts no failure", async () => {
  const { hook, server, becomes } = await cleaning("attempts: 1");
  const first = await hook.next();
  await server.restart(HOUR);
  await first.closed;
  const second = await hook.next();
  expect(second.fencingToken).toBeGreaterThan(first.fencingToken);
  second.answer();
  await becomes({ state: "free" });
});

test("no caller can take or give back a step's resource, but revoking restarts the step", async () => {
  const { hook, server } = await cleaning();
  const { leaseId: id, closed } = await hook.next();
  expect((await server.boskos.reset("board", "cleaning", "0s")).body).toBe("{}");
  expect((await server.boskos.release("b1", "paddock")).status).toBe(401);
  expect((await refusal(server.release({ id }))).reason).toBe("MANAGED_BY_PADDOCK");
  await server.rpc.revokeLease({ id });
  await closed;
  expect((await hook.next()).leaseId).not.toBe(id);
});

test("cleaning is off until a reload turns it on, which reaches what is already dirty", async () => {
  const hook = await testHook();
  const server = await startLeasing(`resources: [${ONE_DIRTY}]`);
  await server.advance(HOUR);
  expect(await server.states("board")).toEqual({ dirty: 1 });
  await server.reload(`paddock: {clean: {url: "${hook.url}"}}\nresources: [${ONE_DIRTY}]`);
  expect((await hook.next()).resource.name).toBe("b1");
});

test("a name that leaves the config in mid-step goes when the step ends", async () => {
  const { hook, server } = await cleaning();
  const call = await hook.next();
  await server.reload("resources: [{type: rack, names: [r1]}]");
  call.answer(500);
  await eventually(async () => expect(await server.resources("board")).toEqual([]));
});
