import { refusal } from "@paddock/testing/services";
import { expect, test } from "vitest";
import { HOUR, MINUTE, SECOND, seconds } from "../testing/calls.ts";
import { startLeasing } from "../testing/harness.ts";

const board = (keys = "", state = "free") =>
  `resources: [{type: board, state: ${state}, names: [b1], paddock: {${keys}}},
    {type: rack, names: [r1]}]`;

/** Checks both sides of the moment that a lease must end. */
async function expectEnd(server, lease, afterMs, reason) {
  await server.advance(afterMs - 1);
  expect((await server.lease(lease)).phase).toBe("LEASE_PHASE_HELD");
  await server.advance(1);
  expect((await server.lease(lease)).endReason).toBe(`END_REASON_${reason}`);
}

async function takeOverHttp(server) {
  const { leaseId } = await server.resource(await server.boskos.take("board", "ann"));
  return { id: leaseId };
}

test.each([
  { rule: "a TTL is ten minutes by default", keys: "", lastsMs: 10 * MINUTE },
  { rule: "a type's ttl is its default", keys: "ttl: 1h", lastsMs: HOUR },
  { rule: "a caller's TTL beats the type's", keys: "ttl: 1h", ttl: seconds(5), lastsMs: 5000 },
  { rule: "max-ttl caps the default", keys: "max-ttl: 1m", lastsMs: MINUTE },
])("$rule", async ({ keys, ttl, lastsMs }) => {
  const server = await startLeasing(board(keys));
  await expectEnd(server, await server.acquire("board", { ttl }), lastsMs, "EXPIRED");
});

test("a lease on several types lives by the strictest", async () => {
  const server = await startLeasing(`paddock: {ttl: 1h}\n${board("ttl: 1m")}`);
  const lease = await server.acquire([{ type: "rack" }, { type: "board" }]);
  await expectEnd(server, lease, MINUTE, "EXPIRED");
});

test("a TTL over max-ttl is refused, on acquiring and on renewing", async () => {
  const server = await startLeasing(board("max-ttl: 1m"));
  const tooLong = { reason: "TTL_TOO_LONG", details: { field: "ttl" } };
  expect(await refusal(server.acquire("board", { ttl: seconds(61) }))).toMatchObject(tooLong);
  const { id } = await server.acquire("board", { ttl: seconds(60) });
  expect(await refusal(server.rpc.renewLease({ id, ttl: seconds(61) }))).toMatchObject(tooLong);
});

test("a TTL starts at the grant, however long the wait", async () => {
  const server = await startLeasing(board());
  await server.acquire("board", { ttl: seconds(60) });
  const waiter = await server.queue("board", { ttl: seconds(5) });
  await server.advance(MINUTE);
  await expectEnd(server, await waiter.outcome, 5 * SECOND, "EXPIRED");
});

test("a renewal restarts the TTL, and neither a shorter one nor a clock step brings the end forward", async () => {
  const server = await startLeasing(board());
  const { id } = await server.acquire("board", { ttl: seconds(60) });
  await server.advance(59 * SECOND);
  await server.rpc.renewLease({ id });
  await server.advance(-10 * SECOND);
  await server.rpc.renewLease({ id });
  await server.rpc.renewLease({ id, ttl: seconds(1) });
  await expectEnd(server, { id }, 70 * SECOND, "EXPIRED");
  expect(await refusal(server.rpc.renewLease({ id }))).toMatchObject({
    reason: "LEASE_ENDED",
    details: { end_reason: "END_REASON_EXPIRED" },
  });
});

test("max-hold ends a lease however it is renewed, and the holder learns at once", async () => {
  const server = await startLeasing(board("max-hold: 15m"));
  const lease = await server.acquire("board");
  const watch = await server.watchLease(lease.id);
  await server.advance(9 * MINUTE);
  await server.rpc.renewLease({ id: lease.id });
  await expectEnd(server, lease, 6 * MINUTE, "MAX_HOLD");
  await watch.outcome;
  expect(watch.messages.map(({ phase }) => phase)).toEqual([
    "LEASE_PHASE_HELD",
    "LEASE_PHASE_ENDED",
  ]);
});

test("an HTTP lease has no TTL unless its type sets one, which heartbeats then restart", async () => {
  const server = await startLeasing(board("ttl: 1m"));
  await server.boskos.take("rack", "ann");
  const lease = await takeOverHttp(server);
  await server.advance(59 * SECOND);
  await server.boskos.update("b1", "ann");
  await expectEnd(server, lease, MINUTE, "EXPIRED");
  expect((await server.boskos.update("b1", "ann")).status).toBe(401);
  await server.advance(1000 * HOUR);
  expect(await server.states("rack")).toEqual({ busy: 1 });
});

test("turning reaping on reaches a holder that is already silent, after a grace", async () => {
  const server = await startLeasing(board());
  const lease = await takeOverHttp(server);
  await server.advance(HOUR);
  await server.reload(board("ttl: 30m"));
  await expectEnd(server, lease, 5 * MINUTE, "EXPIRED");
});

test("turning reaping off spares those that it would have reaped", async () => {
  const server = await startLeasing(board("ttl: 1m"));
  await takeOverHttp(server);
  await server.reload(board());
  await server.advance(HOUR);
  expect(await server.states("board")).toEqual({ busy: 1 });
});

test.each([
  { rule: "in its entry's state by default", keys: "", from: "free", to: "dirty" },
  { rule: "in return-state if set", keys: "return-state: used", from: "free", to: "used" },
  { rule: "dirty if a janitor had it", keys: "return-state: free", from: "dirty", to: "dirty" },
])("an expired resource returns $rule", async ({ keys, from, to }) => {
  const server = await startLeasing(board(keys, "dirty"));
  await server.rpc.updateResource({ resource: { name: "b1", state: from } });
  await server.acquire("board", { state: from });
  await server.advance(HOUR);
  expect(await server.states("board")).toEqual({ [to]: 1 });
});

test("notice reaches the holder, outlasts renewals, and can only be brought forward", async () => {
  const server = await startLeasing(board());
  const { id } = await server.acquire("board");
  const watch = await server.watchLease(id);
  for (const notice of [60, 30, 90]) {
    await server.rpc.revokeLease({ id, notice: seconds(notice), reason: `in ${notice}` });
  }
  await server.rpc.renewLease({ id });
  await expectEnd(server, { id }, 30 * SECOND, "REVOKED");
  await watch.outcome;
  expect(watch.messages.at(-2)).toMatchObject({
    phase: "LEASE_PHASE_HELD",
    revocation: { reason: "in 30", revokeTime: new Date(server.clock.now()) },
  });
});

test("after an outage a holder gets its TTL again, up to --leasing-grace", async () => {
  const server = await startLeasing(board(), { flags: { leasingGrace: "2m" } });
  const short = await server.acquire("board", { ttl: seconds(30) });
  const long = await server.acquire("rack", { ttl: seconds(600) });
  await server.restart(HOUR);
  await expectEnd(server, short, 30 * SECOND, "EXPIRED");
  await expectEnd(server, long, 90 * SECOND, "EXPIRED");
});

test("an outage postpones neither a revocation nor max-hold", async () => {
  const server = await startLeasing(board("max-hold: 1m"));
  const [capped, noticed] = [await server.acquire("board"), await server.acquire("rack")];
  await server.rpc.revokeLease({ id: noticed.id, notice: seconds(60) });
  await server.restart(MINUTE);
  expect((await server.lease(capped)).endReason).toBe("END_REASON_MAX_HOLD");
  expect((await server.lease(noticed)).endReason).toBe("END_REASON_REVOKED");
});
