// Problems that users of Boskos and of similar tools have reported.
import { eventually, sharedFile } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { expect, test } from "vitest";
import { MINUTE, namesOf, SECOND, seconds } from "./testing/calls.ts";
import { startLeasing } from "./testing/harness.ts";
import { testHook } from "./testing/hook.ts";

const boards = (count) =>
  `resources: [{type: board, names: [${times(count, (n) => `b${n + 1}`).join()}]}]`;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const OPENSHIFT = sharedFile("leasing/data/openshift-release.yaml");

test("case 1: of 50 acquires across two replicas one is granted, and its heartbeat succeeds at once", async () => {
  const first = await startLeasing(boards(1), { engine: "postgres" });
  const replicas = [first, await first.replica()];
  const replies = await Promise.all(
    times(50, (n) => replicas[n % 2].boskos.acquire("board", `job-${n}`)),
  );
  const statuses = replies.map(({ status }) => status);
  expect(statuses.toSorted((a, b) => a - b)).toEqual([200, ...times(49, () => 404)]);
  for (const { boskos } of replicas) {
    expect((await boskos.update("b1", `job-${statuses.indexOf(200)}`)).status).toBe(200);
  }
});

test.skipIf(!OPENSHIFT)(
  "case 2: 32 clients cycle on OpenShift's config with no failure, at one cost for any size of pool",
  async () => {
    const server = await startLeasing(undefined, { flags: { leasingConfig: OPENSHIFT } });
    const { boskos } = server;
    for (const type of ["gcp-quota-slice", "metal-quota-slice"]) {
      const { cursor } = await server.rpc.listTypeStatuses({});
      const client = async (n) => {
        for (let cycle = 0; cycle < 3; cycle++) {
          const name = await boskos.take(type, `job-${n}`, { request_id: `${cycle}` });
          expect((await boskos.release(name, `job-${n}`)).status).toBe(200);
        }
      };
      await Promise.all(times(32, client));
      expect((await server.events(cursor)).events).toHaveLength(32 * 3 * 2);
    }
  },
);

test("case 3: a type added by reload is reaped with no other setting changed", async () => {
  const config = (more) => `paddock: {ttl: 1m}\nresources: [{type: old, names: [o1]}, ${more}]`;
  const server = await startLeasing(config(""));
  await server.reload(config("{type: new, names: [n1]}"));
  await server.boskos.take("new", "silent");
  await server.advance(MINUTE - 1);
  expect(await server.states("new")).toEqual({ busy: 1 });
  await server.advance(1);
  expect(await server.states("new")).toEqual({ free: 1 });
});

test("case 4: a cleaning that outlasts the TTL runs once, and no reaper takes it back", async () => {
  const hook = await testHook();
  const server = await startLeasing(`
    paddock: {ttl: 1m, clean: {url: "${hook.url}"}}
    resources: [{type: board, state: dirty, names: [b1]}]`);
  const cleaning = await hook.next();
  for (let minute = 0; minute < 3; minute++) {
    await server.advance(MINUTE);
    expect((await server.boskos.reset("board", "cleaning", "1m")).body).toBe("{}");
  }
  cleaning.answer();
  await eventually(async () => expect(await server.states("board")).toEqual({ free: 1 }));
  expect(hook.calls).toHaveLength(1);
});

test("case 5: of two that each want 3 of 4, one gets 3 and the other holds none meanwhile", async () => {
  const server = await startLeasing(boards(4));
  const first = await server.acquire({ type: "board", count: 3 });
  const second = await server.queue({ type: "board", count: 3 });
  expect(await server.states("board")).toEqual({ busy: 3, free: 1 });
  await server.release(first);
  expect(new Set(namesOf(await second.outcome)).size).toBe(3);
});

test("case 6: a waiter sees its position and the counts, and an unknown type fails at once", async () => {
  const server = await startLeasing(boards(3));
  await server.release(await server.acquire("board"), "dirty");
  await server.acquire({ type: "board", count: 2 });
  const ahead = await server.queue("board");
  expect((await server.queue("board")).latest.queue).toEqual({
    position: 2,
    states: { busy: 2, dirty: 1 },
    blocker: {
      reason: "QUEUED_BEHIND",
      message: "1 request is ahead",
      ref: `lease/${ahead.latest.id}`,
    },
  });
  expect(await refusal(server.ask("bored").outcome)).toMatchObject({
    code: "NOT_FOUND",
    reason: "TYPE_NOT_FOUND",
  });
});

test("case 7: a request for the whole pool is served before any later small one", async () => {
  const server = await startLeasing(boards(3));
  const held = await server.acquire("board");
  const whole = await server.queue({ type: "board", count: 3 });
  const small = [await server.queue("board"), await server.queue("board")];
  expect((await server.boskos.acquire("board", "small")).status).toBe(404);
  await server.release(held);
  const granted = await whole.outcome;
  await server.release(granted);
  for (const { outcome } of small) {
    expect((await outcome).fencingToken).toBeGreaterThan(granted.fencingToken);
  }
});

test("case 8: a selector leaves a named resource to its clause, in either order", async () => {
  const server = await startLeasing(
    "resources: [{type: rig, names: [r1, r2], paddock: {labels: {group: a}}}]",
  );
  const clauses = [{ selector: "group=a" }, { name: "r1" }];
  const lease = await server.acquire(clauses);
  expect(namesOf(lease)).toEqual(["r2", "r1"]);
  await server.release(lease);
  expect(namesOf(await server.acquire(clauses.toReversed()))).toEqual(["r1", "r2"]);
});

test("case 9: a killed client's board goes to the waiter when its TTL ends", async () => {
  const server = await startLeasing(boards(1));
  const killed = await server.acquire("board", { ttl: seconds(5) });
  const waiter = await server.queue("board");
  await server.advance(5 * SECOND - 1);
  server.clock.advance(1);
  expect((await waiter.outcome).grantTime).toEqual(killed.expireTime);
});

test("case 10: a revoked holder is told and refused, and its namesake is unaffected", async () => {
  const server = await startLeasing(boards(1));
  const { rpc } = server;
  const a = await server.acquire("board", { owner: "job" });
  const [watch, waiter] = [
    await server.watchLease(a.id),
    await server.queue("board", { owner: "job" }),
  ];
  await rpc.revokeLease({ id: a.id, reason: "needed elsewhere" });
  expect((await watch.outcome).endReason).toBe("END_REASON_REVOKED");
  const b = await waiter.outcome;

  for (const call of [rpc.renewLease, rpc.updateLease, rpc.releaseLease]) {
    expect(await refusal(call({ id: a.id }))).toMatchObject({
      reason: "LEASE_ENDED",
      message: expect.stringContaining("needed elsewhere"),
    });
  }
  const check = ({ fencingToken }) => rpc.checkToken({ resource: "b1", fencingToken });
  expect([await check(a), await check(b)]).toEqual([{ current: false }, { current: true }]);
  expect(await server.lease(b)).toEqual(b);
});

test("case 11: one that cannot be cleaned blocks no other, and is quarantined with its error", async () => {
  const hook = await testHook((call) =>
    call.resource.name === "b1" ? call.answer(500, "disk is stuck") : call.answer(),
  );
  const server = await startLeasing(`
    paddock: {clean: {url: "${hook.url}", concurrency: 1, attempts: 2, backoff: 1m}}
    resources: [{type: board, state: dirty, names: [b1, b2, b3]}]`);
  await eventually(async () => expect(await server.states("board")).toEqual({ free: 2, dirty: 1 }));
  await server.advance(MINUTE);
  await eventually(async () =>
    expect(await server.resource("b1")).toMatchObject({
      state: "quarantined",
      failure: { attempts: 2, message: "the hook answered 500: disk is stuck" },
    }),
  );
  expect(hook.calls.map(({ resource }) => resource.name)).toEqual(["b1", "b2", "b3", "b1"]);
});
