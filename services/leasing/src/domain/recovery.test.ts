import { describe, expect, test } from "vitest";
import { grpcRequest, RECOVERY_MS, World } from "../testing/world.ts";
import { acquire } from "./acquiring.ts";
import { reclaimByRelease, reclaimByUpdate } from "./boskos-reclaiming.ts";
import { acquireByState, poll } from "./boskos.ts";
import { putClaim } from "./claims.ts";
import { isCurrentToken, release, renew, reset } from "./holding.ts";
import { deleteResource, updateResource } from "./inventory.ts";
import { mirrorPool } from "./nodes.ts";
import { notePin } from "./offers.ts";
import { EVERY_LEASE } from "./reach.ts";
import { receiptOf } from "./receipt.ts";
import { reclaim } from "./reclaiming.ts";
import { finishRecovery } from "./recovering.ts";
import { QueueReport } from "./status.ts";
import { finishStep } from "./step-results.ts";
import { startSteps } from "./step-starts.ts";

const RIG = "resources: [{type: rig, names: [rig-1], paddock: {return-state: free}}]";
const CLEANED = "resources: [{type: rig, names: [rig-1], paddock: {clean: {command: [x]}}}]";
const asking = { type: "rig", state: "free", heldState: "busy", requestId: undefined };

function fleetOf(config) {
  const world = new World();
  world.configure(config);
  const { fleet } = world;
  const decide = (decision) => world.decide(decision);
  const ask = (type = "rig", fields = {}) => {
    const request = { ...grpcRequest([{ type, count: 1 }]), ...fields };
    return decide((tx) => acquire(tx, request, { kind: "attached" }));
  };
  const claimant = (owner, fields) => {
    const rights = { reach: () => false, contends: true };
    return { name: "rig-1", type: "rig", owner, namespace: undefined, ...rights, ...fields };
  };
  return {
    world,
    fleet,
    decide,
    ask,
    now: ({ id }) => fleet.leases.get(id),
    receipt: ({ id }) => receiptOf(fleet, fleet.leases.get(id)),
    free: ({ id }) => decide((tx) => release(tx, id)),
    renew: ({ id }) => decide((tx) => renew(tx, id, undefined)),
    reclaim: (receipt, userData = {}) =>
      decide((tx) => reclaim(tx, receipt, new Map(Object.entries(userData)))),
    poll: (owner) => decide((tx) => poll(tx, { ...asking, owner })),
    heartbeat: (owner, fields?) =>
      decide((tx) => reclaimByUpdate(tx, claimant(owner, fields), "busy", { from: owner })),
    giveBack: (owner) => decide((tx) => reclaimByRelease(tx, claimant(owner, {}), "dirty")),
    check: (token) => isCurrentToken(fleet, "rig-1", token, world.nowMs),
    owner: () => fleet.resource("rig-1").holder?.owner,
    startSteps: () => decide((tx) => startSteps(tx, new Map())).runs,
  };
}

/** Two fleets that share a past, since a world is deterministic: `lost` goes on, and is lost. */
function backUp<Past>(config, past: (fleet: ReturnType<typeof fleetOf>) => Past = () => undefined) {
  const [lost, restored] = [fleetOf(config), fleetOf(config)];
  past(lost);
  const before = past(restored);
  restored.world.restore();
  return { lost, restored, before };
}

describe("while holders have time to reclaim", () => {
  test("a request waits to the last moment, and then gets a token above every lost one", () => {
    const { lost, restored } = backUp(RIG);
    const forgotten = lost.ask();
    const waiter = restored.ask();
    restored.world.advance(RECOVERY_MS - 1);
    const { blocker } = new QueueReport(restored.fleet).of(restored.now(waiter));
    expect(blocker.reason).toBe("RECOVERING");
    restored.world.advance(1);
    expect(restored.now(waiter).token).toBeGreaterThan(forgotten.token);
  });

  test("nothing else takes a resource either", () => {
    const { restored } = backUp(RIG);
    const { decide, owner } = restored;
    const claim = { owner: "mx", name: "c", resource: "rig-1", reason: "", ref: "" };
    const stale = { type: "rig", state: "busy", idleMs: 0 };
    expect([
      restored.poll("bob"),
      decide((tx) => acquireByState(tx, ["rig-1"], { ...asking, owner: "bob" })),
      decide((tx) => reset(tx, stale, "free", EVERY_LEASE)),
      decide((tx) => putClaim(tx, claim, { wait: true })).blocker,
    ]).toMatchObject([
      { reason: "RESOURCES_BUSY" },
      { reason: "RECOVERING" },
      { reason: "RECOVERING" },
      { reason: "RECOVERING" },
    ]);
    expect(owner()).toBeUndefined();
    restored.world.advance(RECOVERY_MS);
    expect(owner()).toBe("mx");
  });

  test("what is dirty may be in use, and is not cleaned", () => {
    const { restored } = backUp(CLEANED, ({ decide }) =>
      decide((tx) => updateResource(tx, "rig-1", "", { state: "dirty" })),
    );
    expect(restored.startSteps()).toEqual([]);
    restored.world.advance(RECOVERY_MS);
    expect(restored.startSteps()).toHaveLength(1);
  });

  test("what is idle may be in use, and is not deleted", () => {
    const config =
      "resources: [{type: rig, names: [rig-1]}, {type: vm, min-count: 1, max-count: 1}]";
    const { restored } = backUp(config);
    const [vm] = restored.fleet.matching({ type: "vm", count: 1 });
    expect(restored.decide((tx) => deleteResource(tx, vm.name, "")).reason).toBe("RECOVERING");
    restored.world.configure("resources: [{type: rig, names: [rig-2]}]");
    expect(restored.fleet.resources.get("rig-1")).toBeDefined();
    restored.world.advance(RECOVERY_MS);
    expect([...restored.fleet.resourceNames]).toEqual(["rig-2"]);
  });

  test("no lease expires, and one that stayed silent does at the end", () => {
    const { restored, before } = backUp(RIG, ({ ask }) => ask("rig", { askedTtlMs: 1000 }));
    restored.world.advance(RECOVERY_MS - 1);
    expect(restored.now(before).phase).toBe("held");
    restored.world.advance(1);
    expect(restored.now(before)).toBeUndefined();
  });

  test("a silent holder has a whole TTL from the restore, since it may just have renewed", () => {
    const askedTtlMs = 3 * RECOVERY_MS;
    const { restored, before } = backUp(RIG, ({ ask, world }) => {
      const lease = ask("rig", { askedTtlMs });
      world.advance(askedTtlMs - 1);
      return lease;
    });
    restored.world.advance(askedTtlMs - 1);
    expect(restored.now(before).phase).toBe("held");
    restored.world.advance(1);
    expect(restored.now(before)).toBeUndefined();
  });

  test("a token is in doubt until its resource's holder speaks up, unless it was stale already", () => {
    const { restored, before } = backUp(RIG, ({ ask, free }) => {
      const stale = ask();
      free(stale);
      return { stale, held: ask() };
    });
    const tokens = [before.stale.token, before.held.token, before.held.token + 100];
    const doubt = { reason: "RECOVERING" };
    expect(tokens.map(restored.check)).toMatchObject([false, doubt, doubt]);
    restored.renew(before.held);
    expect(tokens.map(restored.check)).toEqual([false, true, false]);
  });

  test("a holder who was heard before a second restore has to be heard again", () => {
    const { restored, before } = backUp(RIG, ({ ask }) => ask());
    restored.renew(before);
    restored.world.advance(1);
    restored.world.restore();
    expect(restored.check(before.token).reason).toBe("RECOVERING");
    expect(restored.heartbeat("bob", { reach: EVERY_LEASE })).toBe(true);
    expect(restored.owner()).toBe("bob");
  });

  test.each([
    [false, "dirty", 1],
    [true, "free", 0],
  ])("with nothingLost %s, what was free is left %s", (nothingLost, state, returned) => {
    const { restored } = backUp(CLEANED);
    expect(restored.decide((tx) => finishRecovery(tx, { nothingLost }))).toMatchObject({
      returned,
    });
    expect(restored.fleet.resource("rig-1").state).toBe(state);
    expect(restored.fleet.recovery).toBeUndefined();
  });
});

describe("a receipt", () => {
  test("brings back a lease's id and token, with its holder's user data", () => {
    const { lost, restored } = backUp(RIG);
    const { id, token } = lost.ask();
    const lease = restored.reclaim(lost.receipt({ id }), { "rig-1": { key: "new" } });
    expect(lease).toMatchObject({ id, token, phase: "held" });
    expect(restored.fleet.resource("rig-1").userData).toEqual({ key: "new" });
    expect(restored.check(token)).toBe(true);
  });

  test("turns the backup's waiter into the holder that it became", () => {
    const { lost, restored, before } = backUp(RIG, ({ ask }) => [ask(), ask()]);
    const [first, second] = before;
    lost.free(first);
    restored.reclaim(lost.receipt(second));
    expect([restored.now(first), restored.now(second).phase]).toEqual([undefined, "held"]);
    expect(restored.fleet.queue.size).toBe(0);
  });

  test.each(["earlier", "later"])("of the later grant wins when the %s comes first", (first) => {
    const { lost, restored } = backUp(RIG);
    const gone = lost.ask();
    const earlier = lost.receipt(gone);
    lost.free(gone);
    const later = lost.receipt(lost.ask());
    const order = first === "earlier" ? [earlier, later] : [later, earlier];
    for (const receipt of order) restored.reclaim(receipt);
    expect(restored.reclaim(earlier).reason).toBe("RECLAIM_REFUSED");
    expect([earlier.token, later.token].map(restored.check)).toEqual([false, true]);
  });

  test("outranks the backup's holder, even one who still renews", () => {
    const { lost, restored, before } = backUp(RIG, ({ ask }) => ask());
    lost.free(before);
    const receipt = lost.receipt(lost.ask());
    restored.renew(before);
    expect(restored.reclaim(receipt).token).toBe(receipt.token);
    expect(restored.renew(before).reason).toBe("LEASE_NOT_FOUND");
  });

  test("outranks a Boskos client's word, whichever comes first", () => {
    const { lost, restored } = backUp(RIG);
    const receipt = lost.receipt(lost.ask());
    expect(restored.heartbeat("bob")).toBe(true);
    restored.reclaim(receipt);
    expect(restored.heartbeat("bob", { reach: EVERY_LEASE })).toBe(false);
    expect(restored.owner()).toBe("ann");
  });

  test("does not revive a lease that had ended before the backup", () => {
    const { restored, before } = backUp(RIG, ({ ask, receipt, free }) => {
      const lease = ask();
      const kept = receipt(lease);
      free(lease);
      return kept;
    });
    expect(restored.reclaim(before).reason).toBe("LEASE_NOT_FOUND");
  });

  test("does not revive a lease that has ended since it was reclaimed", () => {
    const { lost, restored } = backUp(RIG);
    const receipt = lost.receipt(lost.ask());
    restored.free(restored.reclaim(receipt));
    expect(restored.reclaim(receipt).reason).toBe("LEASE_NOT_FOUND");
  });

  test("is void once the recovery is over", () => {
    const { lost, restored } = backUp(RIG);
    restored.world.advance(RECOVERY_MS);
    expect(restored.reclaim(lost.receipt(lost.ask())).reason).toBe("LEASE_NOT_FOUND");
  });

  test("cannot bring back a static resource that the fleet lacks", () => {
    const { lost, restored } = backUp(RIG);
    lost.world.configure("resources: [{type: rig, names: [rig-2]}]");
    expect(restored.reclaim(lost.receipt(lost.ask())).reason).toBe("RECLAIM_REFUSED");
  });

  test("brings back a resource that was built after the backup, and takes its parts", () => {
    const { lost, restored } = backUp(`resources:
      - {type: rig, names: [rig-1]}
      - {type: vm, max-count: 1, needs: {rig: 1}, paddock: {setup: {command: [x]}}}`);
    const waiter = lost.ask("vm");
    const [run] = [...lost.startSteps(), ...lost.startSteps()];
    lost.decide((tx) => finishStep(tx, run, { kind: "succeeded", userData: {} }));

    const [{ name }] = restored.reclaim(lost.receipt(waiter)).resources;
    restored.world.advance(RECOVERY_MS - 1);
    restored.renew(waiter);
    restored.world.advance(1);
    expect(restored.fleet.resource(name)).toMatchObject({ state: "busy", setUp: true });
    expect(restored.fleet.needsOf(name).resources).toMatchObject([{ name: "rig-1" }]);
  });

  test("pins a node again under the pin's old name, which keeps its taint", () => {
    const node = { name: "a", uid: "u", pool: "p", labels: {}, condition: "active", empty: true };
    const { lost, restored } = backUp(
      "resources: [{type: gpu, paddock: {pool: p}}]",
      ({ decide }) =>
        decide((tx) => mirrorPool(tx, "gpu", { growthLimit: 0, newNodeLabels: {} }, [node])),
    );
    const lease = lost.ask("gpu");
    lost.decide((tx) => notePin(tx, lost.fleet.resource("a")));
    const { name } = lost.fleet.resource("a").holder.pin;
    expect(restored.reclaim(lost.receipt(lease)).tainted).toBe(true);
    expect(restored.fleet.resource("a").holder.pin).toEqual({ name, exclusive: true });
  });
});

describe("a Boskos client's word", () => {
  test("takes what the backup has as idle, and the first to speak keeps it", () => {
    const { restored } = backUp(RIG);
    const speak = (owner) => restored.heartbeat(owner, { reach: EVERY_LEASE });
    expect([speak("bob"), speak("cy")]).toEqual([true, false]);
    expect(restored.fleet.resource("rig-1")).toMatchObject({
      holder: { owner: "bob" },
      userData: { from: "bob" },
    });
  });

  test("displaces at once a silent holder that is within its reach", () => {
    const { restored } = backUp(RIG, (fleet) => fleet.poll("past"));
    restored.heartbeat("bob", { reach: EVERY_LEASE });
    expect(restored.owner()).toBe("bob");
  });

  test.each([
    ["stays silent", "bob"],
    ["renews", "ann"],
  ])("waits for the end to displace another caller: if that %s, %s has it", (does, winner) => {
    const { restored, before } = backUp(RIG, ({ ask }) => ask("rig", { askedTtlMs: 3_600_000 }));
    expect([restored.heartbeat("bob"), restored.owner()]).toEqual([true, "ann"]);
    if (does === "renews") restored.renew(before);
    restored.world.advance(RECOVERY_MS);
    expect(restored.owner()).toBe(winner);
  });

  test("counts for nothing against another caller if it may not contend", () => {
    const { restored } = backUp(RIG, ({ ask }) => ask());
    expect(restored.heartbeat("bob", { contends: false })).toBe(false);
  });

  test("releases what the backup never granted, and a trailing heartbeat does not undo that", () => {
    const { restored } = backUp(RIG);
    expect([restored.giveBack("bob"), restored.heartbeat("bob")]).toEqual([true, false]);
    expect(restored.fleet.resource("rig-1")).toMatchObject({ state: "dirty", holder: undefined });
  });

  test("counts for nothing outside a recovery", () => {
    expect(fleetOf(RIG).heartbeat("bob")).toBe(false);
  });
});
