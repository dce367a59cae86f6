import { eventually } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { expect, test } from "vitest";
import { HOUR, namesOf, SECOND, seconds } from "../testing/calls.ts";
import { startLeasing } from "../testing/harness.ts";

const FLEET = `resources:
- {type: board, names: [b1]}
- {type: gpu, names: [g1, g2], paddock: {labels: {zone: a}}}
- {type: gpu, names: [g3], paddock: {labels: {zone: b}}}`;

async function withBoardHeld() {
  const server = await startLeasing(FLEET);
  return { server, held: await server.acquire("board", { ttl: seconds(86_400) }) };
}

const expectPosition = (stream, position) =>
  eventually(() => expect(stream.latest.queue?.position).toBe(position));

test("priority goes first, and then arrival", async () => {
  const { server, held } = await withBoardHeld();
  const waiters = [];
  for (const priority of [0, -1, 5, 0, 5]) waiters.push(await server.queue("board", { priority }));
  let holder = held;
  for (const index of [2, 4, 0, 3, 1]) {
    await server.release(holder);
    holder = await waiters[index].outcome;
  }
  expect(holder.priority).toBe(-1);
});

test("a large request holds up only what it could use", async () => {
  const server = await startLeasing(FLEET);
  await server.acquire({ name: "g1" });
  await server.queue({ type: "gpu", selector: "zone=a", count: 2 });
  expect(namesOf(await server.acquire("gpu"))).toEqual(["g3"]);
  expect((await refusal(server.acquire("gpu"))).reason).toBe("WAIT_TIMED_OUT");
});

test("requests that name two types in opposite orders do not deadlock", async () => {
  const { server, held } = await withBoardHeld();
  const gpu = await server.acquire({ name: "g1" });
  const clauses = [{ type: "board" }, { name: "g1" }];
  const [first, second] = [await server.queue(clauses), await server.queue(clauses.toReversed())];
  await server.release(gpu);
  await server.release(held);
  await server.release(await first.outcome);
  expect(namesOf(await second.outcome)).toEqual(["g1", "b1"]);
});

test("a request that can never be met says why, and queues nothing", async () => {
  const server = await startLeasing(FLEET);
  const why = async (wanted) => (await refusal(server.ask(wanted).outcome)).message;
  expect(await why({ type: "gpu", count: 4 })).toMatch(/4 of type "gpu".*only 3/);
  expect(await why({ selector: "zone=c" })).toMatch(/"zone=c".*has none/);
  expect(await why([{ name: "g3" }, { selector: "zone=b" }])).toContain("beside the other");
  expect(await why({ name: "g9" })).toContain('no resource "g9"');
  expect((await server.rpc.listLeases({})).leases).toEqual([]);
});

test("a waiter hears its position move, and which lease is in its way", async () => {
  const { server, held } = await withBoardHeld();
  const [ahead, behind] = [await server.queue("board"), await server.queue("board")];
  await server.release(ahead.latest);
  expect((await refusal(ahead.outcome)).details.end_reason).toBe("END_REASON_CANCELLED");
  await expectPosition(behind, 1);
  expect(behind.latest.queue?.blocker).toMatchObject({
    reason: "RESOURCE_HELD",
    ref: `lease/${held.id}`,
  });
});

test("a wait times out with its position, and leaves the queue", async () => {
  const { server } = await withBoardHeld();
  const waiter = await server.queue("board", { waitTimeout: seconds(5) });
  await server.advance(5 * SECOND - 1);
  expect((await server.lease(waiter.latest)).phase).toBe("LEASE_PHASE_WAITING");
  server.clock.advance(1);
  expect(await refusal(waiter.outcome)).toMatchObject({
    code: "DEADLINE_EXCEEDED",
    message: expect.stringContaining("position 1"),
  });
  expect((await server.lease(waiter.latest)).endReason).toBe("END_REASON_TIMED_OUT");
});

test("a caller that re-attaches keeps its place, and what came free meanwhile", async () => {
  const { server, held } = await withBoardHeld();
  const broken = await server.queue("board", { requestId: "r" });
  await server.queue("board");
  await server.drop(broken);
  await server.release(held);
  expect(await server.ask("board", { requestId: "r" }).outcome).toMatchObject({
    id: broken.latest.id,
    phase: "LEASE_PHASE_HELD",
  });
});

test("one that stays away is passed, has its place back within --request-ttl, and loses it after", async () => {
  const { server } = await withBoardHeld();
  let broken = await server.queue("board", { requestId: "r" });
  const behind = await server.queue("board");
  await server.drop(broken);
  await server.advance(30 * SECOND - 1);
  await expectPosition(behind, 1);
  broken = await server.queue("board", { requestId: "r" });
  await expectPosition(behind, 2);
  await server.drop(broken);
  await server.advance(30 * SECOND);
  const late = server.ask("board", { requestId: "r" });
  expect((await refusal(late.outcome)).reason).toBe("REQUEST_ABANDONED");
});

test("nothing is kept for a caller with no request id, which cannot come back", async () => {
  const { server, held } = await withBoardHeld();
  await server.drop(await server.queue("board"));
  await server.release(held);
  expect(namesOf(await server.acquire("board"))).toEqual(["b1"]);
});

test("the end of a stale stream does not detach the one that took its place", async () => {
  const { server, held } = await withBoardHeld();
  const stale = await server.queue("board", { requestId: "r" });
  const fresh = await server.queue("board", { requestId: "r" });
  await server.drop(stale);
  await server.advance(HOUR);
  await server.release(held);
  expect((await fresh.outcome).id).toBe(stale.latest.id);
});

test("a place survives a restart, after a wait longer than request ids are remembered", async () => {
  const { server, held } = await withBoardHeld();
  const first = await server.queue("board", { requestId: "first" });
  await server.queue("board", { requestId: "second" });
  await server.advance(HOUR);
  await server.restart(HOUR);
  expect((await refusal(first.outcome)).code).toBe("UNAVAILABLE");
  await server.release(held);
  await server.queue("board", { requestId: "second" });
  expect((await refusal(server.acquire("gpu", { requestId: "first" }))).reason).toBe(
    "REQUEST_ID_REUSED",
  );
  expect((await server.acquire("board", { requestId: "first" })).id).toBe(first.latest.id);
});

test("a repeat collects the same grant, and after release is told that it has ended", async () => {
  const server = await startLeasing(FLEET);
  const lease = await server.acquire("gpu", { requestId: "r" });
  expect(await server.acquire("gpu", { requestId: "r" })).toEqual(lease);
  await server.release(lease);
  expect((await refusal(server.acquire("gpu", { requestId: "r" }))).reason).toBe("LEASE_ENDED");
  expect(await server.states("gpu")).toEqual({ free: 3 });
});

test("a request that needs a quarantined resource holds up nobody, and keeps its place", async () => {
  const server = await startLeasing("resources: [{type: rig, names: [r1, r2, r3]}]");
  await server.rpc.updateResource({ resource: { name: "r3", state: "quarantined" } });
  const large = await server.queue({ type: "rig", count: 3 });
  expect((await large.opened).queue.blocker).toMatchObject({
    reason: "RESOURCE_OUT_OF_SERVICE",
    ref: "resource/r3",
  });
  const small = await server.acquire("rig");
  await server.rpc.updateResource({ resource: { name: "r3", state: "free" } });
  await server.queue("rig");
  await server.release(small);
  expect((await large.outcome).resources).toHaveLength(3);
});

test("a watcher does not keep alive a request whose caller has gone", async () => {
  const server = await startLeasing("resources: [{type: rig, names: [r1]}]");
  await server.acquire("rig");
  const stream = await server.queue("rig", { requestId: "r" });
  const waiter = await stream.opened;
  await server.watchLease(waiter.id);
  await server.drop(stream);
  await server.advance(30_000);
  expect((await server.lease(waiter)).endReason).toBe("END_REASON_ABANDONED");
});

test("a lost lease returns in the state that its request named", async () => {
  const server = await startLeasing("resources: [{type: rig, names: [r1]}]");
  const { id } = await server.acquire("rig", { returnState: "dirty" });
  await server.rpc.updateLease({ id, userData: { key: "secret" } });
  const { lease } = await server.rpc.revokeLease({ id, notice: { seconds: 5 } });
  expect(lease.resources).toMatchObject([{ name: "r1" }]);
  expect(lease.resources[0].userData).toEqual({});
  await server.advance(5000);
  expect(await server.states("rig")).toEqual({ dirty: 1 });
  const { queue } = await (await server.queue("rig")).opened;
  expect(queue.blocker.message).toContain("no clean step");
});
