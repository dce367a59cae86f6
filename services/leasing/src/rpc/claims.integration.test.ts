import { refusal } from "@paddock/testing/services";
import { expect, test } from "vitest";
import { HOUR, MINUTE, seconds } from "../testing/calls.ts";
import { ENGINES, startLeasing } from "../testing/harness.ts";

const CONFIG = "resources: [{type: rig, names: [a, b]}, {type: old, state: dirty, names: [c]}]";
const on = (resource, rest = {}) => ({ name: `fix-${resource}`, resource, ...rest });

test.each(ENGINES)("a batch's claims are decided one by one, and last, on %s", async (engine) => {
  const server = await startLeasing(CONFIG, { engine });
  const held = await server.acquire({ name: "a" }, { owner: "ann" });
  const claims = [on("a"), on("b", { ref: "node/b" }), on("c"), on("unknown")];
  const { results } = await server.rpc.putClaims({ owner: "mx", claims });
  expect(results).toMatchObject([
    { granted: false, blocker: { reason: "RESOURCE_HELD", ref: `lease/${held.id}` } },
    { granted: true, claim: { owner: "mx", leaseId: expect.stringMatching(/./) } },
    { granted: true },
    { granted: true, claim: { leaseId: "" } },
  ]);

  await server.restart(48 * HOUR);
  await server.advance(48 * HOUR);
  const again = await server.rpc.putClaims({ owner: "mx", claims: claims.slice(1) });
  expect(again.results).toEqual(results.slice(1));
  const waiter = await server.queue({ name: "b" });
  expect(waiter.latest.queue.blocker).toMatchObject({ reason: "RESOURCE_HELD", ref: "node/b" });

  await server.rpc.releaseClaims({ owner: "someone-else", names: ["fix-b"] });
  expect((await server.resource("b")).owner).toBe("mx");
  await server.rpc.releaseClaims({ owner: "mx", names: ["fix-b", "fix-c", "never-put"] });
  expect((await waiter.outcome).resources).toMatchObject([{ name: "b" }]);
  expect(await server.resource("c")).toMatchObject({ state: "dirty", owner: "" });
});

test("one that waits tells the holder, revokes at its time, and passes the queue", async () => {
  const server = await startLeasing(CONFIG);
  const { rpc, clock } = server;
  const held = await server.acquire({ name: "a" }, { ttl: seconds(3600) });
  await server.queue({ name: "a" }, { priority: 100 });
  const { cursor } = await server.events();
  const revokeTime = new Date(clock.now() + MINUTE);
  await rpc.putClaims({ claims: [on("a", { wait: true, reason: "fan", revokeTime })] });
  expect((await server.lease(held)).notice).toMatchObject({ reason: "fan", revokeTime });

  await server.advance(MINUTE - 1);
  expect((await rpc.listClaims({})).claims).toMatchObject([{ owner: "local", leaseId: "" }]);
  await server.advance(1);
  expect((await rpc.listClaims({})).claims).toMatchObject([{ blocker: undefined }]);
  expect((await server.events(cursor)).events).toMatchObject([
    { kind: "lease.noticed" },
    { kind: "lease.revoked", lease: { id: held.id, revocation: { reason: "fan" } } },
    { kind: "lease.granted", lease: { source: "LEASE_SOURCE_CLAIM" } },
  ]);
});

test("a dry run, a repeat and a bad batch hold nothing", async () => {
  const { rpc } = await startLeasing(CONFIG);
  const tried = await rpc.putClaims({ claims: [on("a")], validateOnly: true });
  expect(tried.results).toMatchObject([{ granted: true }]);

  const request = { requestId: "once", claims: [on("b")] };
  const first = await rpc.putClaims(request);
  await rpc.releaseClaims({ names: ["fix-b"] });
  expect(await rpc.putClaims(request)).toEqual(first);

  expect(await refusal(rpc.putClaims({ claims: [on("a"), { name: "x" }] }))).toMatchObject({
    reason: "INVALID_FIELD",
    message: expect.stringContaining("claims[1].resource"),
  });
  expect((await rpc.listClaims({})).claims).toEqual([]);
  expect((await rpc.listLeases({})).leases).toEqual([]);
});

test("the list is paged, by owner and name", async () => {
  const { rpc } = await startLeasing(CONFIG);
  await rpc.putClaims({ owner: "z", claims: [on("c"), on("a")] });
  await rpc.putClaims({ owner: "y", claims: [on("b")] });
  const resourcesOf = ({ claims }) => claims.map(({ resource }) => resource);
  const page = await rpc.listClaims({ pageSize: 2 });
  const next = await rpc.listClaims({ pageToken: page.nextPageToken });
  expect([resourcesOf(page), resourcesOf(next)]).toEqual([["b", "a"], ["c"]]);
  expect(resourcesOf(await rpc.listClaims({ owner: "z" }))).toEqual(["a", "c"]);
});
