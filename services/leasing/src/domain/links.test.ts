import { describe, expect, test } from "vitest";
import { grpcRequest, World } from "../testing/world.ts";
import { acquire, setPresence } from "./acquiring.ts";
import { acquireByState, poll, releaseByName } from "./boskos.ts";
import { noteCharge } from "./charges.ts";
import { putClaim, releaseClaim, standingOf } from "./claims.ts";
import { demandOn } from "./demand.ts";
import { release } from "./holding.ts";
import { revocationOf } from "./lease.ts";
import { barNode, mirrorNode, mirrorPool } from "./nodes.ts";
import { notePin } from "./offers.ts";
import { EVERY_LEASE } from "./reach.ts";
import { QueueReport } from "./status.ts";
import { finishStep } from "./step-results.ts";
import { startSteps } from "./step-starts.ts";

const seen = (name, fields = {}) => ({
  name,
  uid: `uid-${name}`,
  pool: "gpu",
  labels: { model: "a100", zone: name },
  condition: "active",
  empty: true,
  ...fields,
});

/** A world with a static type `rig` of one resource, and a type `gpu` that mirrors these nodes. */
function fleetOf(nodes, { paddock = "", rig = "", growthLimit = 0 } = {}) {
  const world = new World();
  world.configure(`resources:
    - {type: rig, names: [rig-1], paddock: {labels: {arch: arm}, ${rig}}}
    - {type: gpu, paddock: {pool: gpu, ${paddock}}}`);
  const { fleet } = world;
  const pool = { growthLimit, newNodeLabels: { model: "a100" } };
  world.decide((tx) => mirrorPool(tx, "gpu", pool, nodes));
  const now = ({ id }) => fleet.leases.get(id);
  const pinAll = () => {
    for (const { name } of Array.from(fleet.resources.values())) {
      world.decide((tx) => notePin(tx, fleet.resource(name)));
    }
  };
  const ask = (clause, fields = {}) => {
    const request = { ...grpcRequest([{ count: 1, ...clause }]), ...fields };
    return world.decide((tx) => acquire(tx, request, { kind: "attached" }));
  };
  return {
    world,
    fleet,
    now,
    ask,
    pinAll,
    hold(clause) {
      const lease = ask(clause);
      pinAll();
      return now(lease);
    },
    see: (name, node) => world.decide((tx) => mirrorNode(tx, name, node)),
    blocker: (lease) => new QueueReport(fleet).of(now(lease)).blocker,
    demand: () => demandOn(fleet, fleet.nodeTypes.get("gpu"))?.count ?? 0,
    free: (lease) => world.decide((tx) => release(tx, lease.id)),
    claim(resource, { wait = true, ...fields } = {}) {
      const wanted = { owner: "mx", name: resource, resource, reason: "firmware", ref: "node/x" };
      return world.decide((tx) => putClaim(tx, { ...wanted, ...fields }, { wait }));
    },
    unclaim: (name) => world.decide((tx) => releaseClaim(tx, { owner: "mx", name })),
  };
}

describe("nodes", () => {
  test("a request is granted only once every one of its nodes is pinned", () => {
    const { world, fleet, ask, now, pinAll, blocker } = fleetOf([seen("a"), seen("b")]);
    const lease = ask({ type: "gpu", count: 2 });
    world.decide((tx) => notePin(tx, fleet.resource("a")));
    expect(blocker(lease).reason).toBe("PINNING_NODE");
    pinAll();
    expect(now(lease)).toMatchObject({ phase: "held", tainted: true });
  });

  test("a refused pin sends the request to another node, under a new name", () => {
    const { world, fleet, ask, now } = fleetOf([seen("a"), seen("b")]);
    const lease = ask({ type: "gpu" });
    const first = fleet.resource("a").holder.pin.name;
    world.decide((tx) => barNode(tx, "a", { reason: "NODE_IN_USE", message: "", ref: "" }));
    expect(now(lease).offer.resources).toEqual(["b"]);
    expect(fleet.resource("a").holder).toBeUndefined();

    world.decide((tx) => mirrorNode(tx, "a", seen("a")));
    world.decide((tx) => barNode(tx, "b", { reason: "NODE_IN_USE", message: "", ref: "" }));
    expect(fleet.resource("a").holder.pin.name).not.toBe(first);
  });

  test.each([
    [{ condition: "cordoned" }, "NODE_CORDONED"],
    [{ condition: "broken" }, "NODE_NOT_READY"],
    [{ empty: false }, "NODE_IN_USE"],
  ])("a node that is %o keeps its lease, and then goes to nobody", (change, reason) => {
    const { ask, hold, now, see, free, blocker } = fleetOf([seen("a")]);
    const held = hold({ type: "gpu" });
    const waiter = ask({ type: "gpu" });
    see("a", seen("a", change));
    expect(now(held).phase).toBe("held");
    free(held);
    expect(blocker(waiter)).toMatchObject({ reason, ref: "node/a" });
    see("a", seen("a"));
    expect(now(waiter).offer.resources).toEqual(["a"]);
  });

  test("with exclusive off, a node with pods is granted and not tainted", () => {
    const { hold } = fleetOf([seen("a", { empty: false })], { paddock: "exclusive: false" });
    expect(hold({ type: "gpu" })).toMatchObject({ phase: "held", tainted: undefined });
  });

  test.each([
    ["is deleted", undefined],
    ["leaves the pool", seen("a", { pool: "cpu" })],
    ["is replaced by a namesake", seen("a", { uid: "new" })],
  ])("a lease ends when its node %s", (_, after) => {
    const { world, hold, see, fleet } = fleetOf([seen("a"), seen("b")]);
    hold({ type: "gpu", count: 2 });
    const endings = [];
    world.onEvent = ({ lease }) => lease && endings.push(lease.endReason);
    see("a", after);
    expect(endings).toEqual(["node-gone"]);
    expect(fleet.resource("b").holder).toBeUndefined();
  });

  test("an offer to a caller that has gone is withdrawn", () => {
    const { world, ask, now } = fleetOf([seen("a")]);
    const [gone, next] = [ask({ type: "gpu" }), ask({ type: "gpu" })];
    world.decide((tx) => setPresence(tx, now(gone), { kind: "absent", abandonAtMs: Infinity }));
    expect([now(gone).offer, now(next).offer]).toEqual([undefined, { resources: ["a"] }]);
  });

  test("a Boskos client between polls is granted its pinned node only when it asks again", () => {
    const { world, now, pinAll } = fleetOf([seen("a")]);
    const asking = { type: "gpu", state: "free", heldState: "busy", owner: "job", requestId: "r" };
    const lease = world.decide((tx) => poll(tx, asking));
    pinAll();
    expect(now(lease).phase).toBe("waiting");
    expect(world.decide((tx) => poll(tx, asking)).phase).toBe("held");
  });

  test.each([
    ["", "free"],
    ["clean: {command: [scrub]}", "dirty"],
  ])("with {%s}, a node that is released dirty is %s", (paddock, state) => {
    const { world, fleet, hold } = fleetOf([seen("a")], { paddock });
    const { id } = hold({ type: "gpu" });
    world.decide((tx) => release(tx, id, "dirty"));
    expect(fleet.resource("a").state).toBe(state);
  });

  test("a node cannot be taken by name past its pin", () => {
    const { world } = fleetOf([seen("a")]);
    const asking = { state: "free", heldState: "busy", owner: "job" };
    expect(world.decide((tx) => acquireByState(tx, ["a"], asking)).reason).toBe("RESOURCES_BUSY");
  });

  test("a node does not displace a resource that has its name", () => {
    const { see, fleet } = fleetOf([]);
    expect(see("rig-1", seen("rig-1"))).toBe(false);
    expect(fleet.resource("rig-1").type).toBe("rig");
  });

  test("a type dropped from the config loses its nodes as they come free", () => {
    const { world, fleet, hold, free } = fleetOf([seen("a"), seen("b")]);
    const held = hold({ name: "a" });
    world.configure("resources: [{type: rig, names: [rig-1]}]");
    expect([...fleet.resourceNames]).toEqual(["a", "rig-1"]);
    free(held);
    expect([...fleet.resourceNames]).toEqual(["rig-1"]);
  });
});

describe("demand", () => {
  test("a request beyond the most that the pool could have is refused", () => {
    const { ask } = fleetOf([seen("a")], { growthLimit: 3 });
    expect(ask({ type: "gpu", count: 4 }).reason).toBe("UNSATISFIABLE");
    expect(ask({ type: "gpu", count: 3 }).phase).toBe("waiting");
  });

  test("only waiters that a new node could serve ask for one", () => {
    const { ask, hold, demand, blocker } = fleetOf([seen("a")], { growthLimit: 9 });
    hold({ type: "gpu" });
    ask({ name: "a" });
    ask({ type: "gpu", selector: "zone=a" });
    ask({ type: "gpu" }, { namespace: "over-quota" });
    expect(demand()).toBe(0);
    ask({ type: "gpu", selector: "model=a100", count: 2 }, { priority: 1 });
    const first = ask({ type: "gpu" }, { priority: 2 });
    expect(demand()).toBe(3);
    expect(blocker(first)).toMatchObject({ reason: "POOL_GROWING", ref: "pool/gpu" });
  });

  test("a node is asked for once, through its boot, its set-up and its grant", () => {
    const paddock = "setup: {command: [prepare]}";
    const { world, ask, see, demand, now } = fleetOf([], { paddock, growthLimit: 9 });
    const lease = ask({ type: "gpu" });
    const start = () => world.decide((tx) => startSteps(tx, new Map())).runs;
    const counts = [demand()];
    see("a", seen("a", { condition: "booting" }));
    expect(start()).toEqual([]);
    counts.push(demand());
    see("a", seen("a"));
    counts.push(demand());
    // From here on the node is pinned, so capacity no longer counts it as room.
    const [run] = start();
    counts.push(demand());
    world.decide((tx) => finishStep(tx, run, { kind: "succeeded", userData: {} }));
    expect([...counts, demand()]).toEqual([1, 1, 1, 0, 0]);
    expect(now(lease).offer.resources).toEqual(["a"]);
  });

  test("a node that a listing finds before its event is set up in its waiter's trace", () => {
    const options = { growthLimit: 1, paddock: "setup: {command: [x]}" };
    const { world, fleet, ask, now } = fleetOf([], options);
    const trace = { traceparent: "the waiter's" };
    const waiter = ask({ type: "gpu" });
    world.decide(() => fleet.leases.put({ ...now(waiter), trace }));
    const pool = { growthLimit: 1, newNodeLabels: {} };
    world.decide((tx) => mirrorPool(tx, "gpu", pool, [seen("a")]));
    expect(fleet.resource("a").trace).toEqual(trace);
  });

  test("an empty node that the waiter cannot use is not taken for room", () => {
    const { ask, demand } = fleetOf([seen("a", { labels: { model: "t4" } })], { growthLimit: 9 });
    ask({ type: "gpu", selector: "model=a100" });
    expect(demand()).toBe(2);
  });
});

describe("charges", () => {
  test("a request waits for its charge without holding up a later one", () => {
    const { world, ask, now, free, blocker } = fleetOf([]);
    const charged = ask({ type: "rig" }, { namespace: "team-a" });
    const later = ask({ type: "rig" });
    expect([blocker(charged).reason, later.phase]).toEqual(["CHARGING_QUOTA", "held"]);

    const latest = ask({ type: "rig" });
    world.decide((tx) => noteCharge(tx, now(charged)));
    free(later);
    expect([now(charged).phase, now(latest).phase]).toEqual(["held", "waiting"]);
  });

  test("a type that requires a namespace cannot be reached without one", () => {
    const { world, ask } = fleetOf([], { rig: "require-namespace: true" });
    const asking = { state: "free", heldState: "busy", owner: "job" };
    expect([
      ask({ type: "rig" }).reason,
      ask({ name: "rig-1" }).reason,
      ask({ selector: "arch=arm" }).reason,
      ask({ selector: "arch=arm" }, { namespace: "team-a" }).reason,
      world.decide((tx) => acquireByState(tx, ["rig-1"], asking)).reason,
    ]).toEqual([
      "NAMESPACE_REQUIRED",
      "NAMESPACE_REQUIRED",
      "UNSATISFIABLE",
      "INVALID_FIELD",
      "RESOURCES_BUSY",
    ]);
  });

  test.each([
    ["pull-e2e", "ci"],
    ["pull-gpu", "ml"],
    ["nightly", undefined],
  ])("the Boskos owner %s is charged to %s", (owner, namespace) => {
    const { world } = fleetOf([], { rig: 'namespaces: {pull-gpu: ml, "pull-*": ci}' });
    const asking = { type: "rig", state: "free", heldState: "busy", owner, requestId: "r" };
    expect(world.decide((tx) => poll(tx, asking)).namespace).toBe(namespace);
  });
});

describe("claims", () => {
  test("one that will not wait leaves no trace on a held resource", () => {
    const { hold, claim, now, fleet } = fleetOf([]);
    const held = hold({ type: "rig" });
    expect(claim("rig-1", { wait: false }).blocker.ref).toBe(`lease/${held.id}`);
    expect([fleet.claims.size, now(held).notice]).toEqual([0, undefined]);
  });

  test("one that waits gives notice, and goes ahead of every waiter and of cleaning", () => {
    const world = fleetOf([], { rig: "clean: {command: [scrub]}" });
    const { hold, ask, claim, now, fleet, free, blocker, unclaim } = world;
    const held = hold({ type: "rig" });
    const urgent = ask({ type: "rig" }, { priority: 1_000_000 });
    const standing = claim("rig-1");
    expect(now(held).notice).toMatchObject({ resource: "rig-1", reason: "firmware" });
    expect(revocationOf(now(held))).toBeUndefined();

    free(held);
    expect(standingOf(fleet, standing.claim)).toMatchObject({ leaseId: expect.any(String) });
    expect(blocker(urgent)).toMatchObject({ reason: "RESOURCE_HELD", ref: "node/x" });
    unclaim("rig-1");
    expect(fleet.resource("rig-1")).toMatchObject({ state: "dirty", holder: undefined });
  });

  test("only its deadline revokes, and releasing it takes the deadline back", () => {
    const { world, hold, claim, now, unclaim, fleet } = fleetOf([]);
    const held = hold({ type: "rig" });
    claim("rig-1", { revokeAtMs: world.nowMs + 1000 });
    unclaim("rig-1");
    world.advance(1000);
    expect(now(held)).toMatchObject({ phase: "held", notice: undefined });

    claim("rig-1", { revokeAtMs: world.nowMs + 1000 });
    world.advance(999);
    expect(now(held).phase).toBe("held");
    world.advance(1);
    expect(fleet.resource("rig-1")).toMatchObject({ state: "claimed", holder: { owner: "mx" } });
  });

  test("it takes a node from under an offer, and one that no user could have", () => {
    const { ask, claim, now } = fleetOf([seen("a"), seen("b", { condition: "cordoned" })]);
    const waiter = ask({ type: "gpu" });
    expect([claim("a").blocker, claim("b").blocker]).toEqual([undefined, undefined]);
    expect(now(waiter).offer).toBeUndefined();
  });

  test("one on a node that leasing has yet to hear of holds it from the start", () => {
    const { ask, claim, see, now, fleet } = fleetOf([], { growthLimit: 1 });
    const waiter = ask({ type: "gpu" });
    expect(claim("a").blocker).toBeUndefined();
    see("a", seen("a"));
    expect([fleet.resource("a").holder.owner, now(waiter).offer]).toEqual(["mx", undefined]);
  });

  test("its deadline spares a holder that has given that resource back", () => {
    const { world, fleet, hold, claim, now } = fleetOf([seen("a"), seen("b")]);
    const lease = hold({ type: "gpu", count: 2 });
    claim("a", { revokeAtMs: 1e15 });
    expect(now(lease).notice.resource).toBe("a");
    world.decide((tx) =>
      releaseByName(tx, { name: "a", owner: lease.owner, state: "free" }, EVERY_LEASE),
    );
    expect(revocationOf(now(lease))).toBeUndefined();
    expect(fleet.resource("a").holder.owner).toBe("mx");
  });

  test("its lease cannot be released by id", () => {
    const { claim, free } = fleetOf([]);
    expect(free({ id: claim("rig-1").leaseId }).reason).toBe("MANAGED_BY_PADDOCK");
  });
});
