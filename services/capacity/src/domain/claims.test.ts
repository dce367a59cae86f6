import { describe, expect, test } from "vitest";
import { Desk, MINUTE_MS, rules } from "../testing/desk.ts";
import { expireClaims, putClaims, releaseClaims, settlePin } from "./claims.ts";
import { mistaintedNodes, pinBlocker } from "./pins.ts";
import { refuse } from "./refusals.ts";
import { autoScale, endResize, requestResize } from "./resizing.ts";

const demand = (count, rest = {}) => ({
  name: "need",
  demand: { pool: "farm", count, ref: "", ...rest },
});
const pin = (node, holder = "", nodeUid = "") => ({
  name: `pin-${node}-${holder}`,
  pin: { node, nodeUid, holder, ref: "lease/1" },
});
const drain = (node, allowPending = false) => ({
  name: `drain-${node}`,
  drain: { node, pool: "", allowPending, ref: "request/1" },
});

const put = (desk, ...claims) => desk.decide((tx) => putClaims(tx, "owner", claims));
const outcomes = (desk, ...claims) =>
  put(desk, ...claims).map(({ blocker }) => blocker?.reason ?? "ok");
const release = (desk, { name }) => desk.decide((tx) => releaseClaims(tx, "owner", [name]));
const sizing = (desk) => desk.picture.sizing.pools.find(({ pool }) => pool === "farm");

describe("demand", () => {
  test("counts until its deadline, whether or not it has been swept", () => {
    const desk = Desk.withFarm([]);
    put(desk, { ...demand(3, { resources: { cpu: "4" } }), ttlMs: 100 });
    desk.nowMs += 99;
    expect(sizing(desk).addNodes).toBe(2);
    desk.nowMs += 1;
    expect(sizing(desk).addNodes).toBe(0);
    desk.decide(expireClaims);
    expect(desk.events()).toEqual(["claim.granted owner/need", "claim.expired owner/need"]);
  });

  test("is renewed in silence, and replaced with an event", () => {
    const desk = Desk.withFarm([]);
    put(desk, demand(1));
    desk.nowMs += MINUTE_MS;
    expect(put(desk, demand(1))[0].claim.expiresAtMs).toBe(desk.nowMs + 5 * MINUTE_MS);
    expect(desk.events()).toHaveLength(1);
    put(desk, demand(2));
    expect([desk.events().length, sizing(desk).addNodes]).toEqual([1, 2]);
  });

  test("that is refused leaves the earlier claim as it was", () => {
    const desk = Desk.withFarm([]);
    put(desk, demand(1));
    expect(outcomes(desk, demand(5, { pool: "absent" }))).toEqual(["POOL_NOT_FOUND"]);
    expect(outcomes(desk, { ...drain("a"), name: "need" })).toEqual(["CLAIM_CONFLICT"]);
    expect(sizing(desk).addNodes).toBe(1);
  });

  test("for whole nodes does not count a pinned one", () => {
    const desk = Desk.withFarm(["a", "b"]);
    put(desk, demand(2), pin("a"));
    expect(sizing(desk).addNodes).toBe(1);
  });
});

describe("a pin", () => {
  test("keeps its node, whose idle time starts again when it goes", () => {
    const desk = Desk.withFarm(["a", "b"]);
    put(desk, pin("a"));
    expect(sizing(desk).removeNodes).toEqual(["b"]);
    release(desk, pin("a"));
    expect(sizing(desk).removeNodes).toEqual(["b"]);
    desk.nowMs += 10 * MINUTE_MS;
    expect(sizing(desk).removeNodes).toHaveLength(2);
  });

  test("is refused for a node that shrinking has chosen, before any mark is on it", () => {
    const desk = Desk.withFarm(["a"]);
    desk.decide((tx) => autoScale(tx, ["farm"]));
    expect(outcomes(desk, pin("a"))).toEqual(["NODE_LEAVING"]);
  });

  test("is for one node, and not for its namesake", () => {
    const desk = Desk.withFarm(["a"]);
    expect(outcomes(desk, pin("a", "x", "other"), pin("z"))).toEqual([
      "NODE_NOT_FOUND",
      "NODE_NOT_FOUND",
    ]);
    put(desk, pin("a", "x"));
    expect(mistaintedNodes(desk.picture)).toEqual(["a"]);
    desk.node("a", { metadata: { uid: "reborn" } });
    expect(mistaintedNodes(desk.picture)).toEqual([]);
  });

  test("that is exclusive needs a node that is active, idle and nobody else's", () => {
    const desk = Desk.withFarm(["cordoned", "busy", "drained", "free"]);
    desk.node("cordoned", { spec: { unschedulable: true } });
    desk.pod("work", "1", "busy");
    put(desk, drain("drained"));
    const pins = ["cordoned", "busy", "drained", "free"].map((node) => pin(node, "x"));
    expect(outcomes(desk, ...pins, pin("free", "y"), pin("busy"))).toEqual([
      "NODE_UNSCHEDULABLE",
      "NODE_IN_USE",
      "NODE_DRAINING",
      "ok",
      "NODE_PINNED",
      "ok",
    ]);
  });

  test("that is exclusive lapses unless it is confirmed", () => {
    const desk = Desk.withFarm(["a", "b"]);
    const [first] = put(desk, pin("a", "x"), pin("b", "x"));
    expect(desk.events()).toEqual([]);
    desk.decide((tx) => settlePin(tx, first.claim));
    desk.nowMs += MINUTE_MS;
    desk.decide(expireClaims);
    expect([...desk.registry.claims.values()]).toMatchObject([
      { pin: { node: "a" }, granted: true },
    ]);
    expect(desk.events()).toEqual(["claim.granted owner/pin-a-x"]);
  });

  test("that is confirmed stays so, whatever a slower repeat of the call finds", () => {
    const desk = Desk.withFarm(["a"]);
    const [{ claim }] = put(desk, pin("a", "x"));
    desk.decide((tx) => settlePin(tx, claim));
    desk.pod("holder's", "1", "a");
    expect(
      desk.decide((tx) => settlePin(tx, claim, pinBlocker("NODE_IN_USE", "a"))).blocker,
    ).toBeUndefined();
    expect(put(desk, pin("a", "x"))).toMatchObject([{ claim: { granted: true } }]);
  });

  test("that fails its check, or is released meanwhile, is not granted", () => {
    const desk = Desk.withFarm(["a", "b"]);
    const [failed, released] = put(desk, pin("a", "x"), pin("b", "x")).map(({ claim }) => claim);
    release(desk, released);
    desk.decide((tx) => settlePin(tx, failed, pinBlocker("NODE_IN_USE", "a")));
    expect(desk.decide((tx) => settlePin(tx, released)).blocker.reason).toBe("CLAIM_CONFLICT");
    expect([desk.registry.claims.size, desk.events()]).toEqual([0, []]);
  });
});

describe("a drain", () => {
  /** Two full nodes and an empty one. */
  function tight(spec?) {
    const desk = Desk.withFarm(["a", "b", "spare"], spec);
    for (const node of ["a", "b"]) desk.pod(`on-${node}`, "8", node);
    return desk;
  }

  test("counts those admitted before it, and its shortfall grows the pool for a minute", () => {
    const desk = tight();
    expect(outcomes(desk, drain("a"), drain("b"))).toEqual(["ok", "POOL_GROWING"]);
    expect(sizing(desk).addNodes).toBe(1);
    desk.nowMs += MINUTE_MS;
    expect(sizing(desk).addNodes).toBe(0);
    desk.node("new");
    expect(outcomes(desk, drain("b"))).toEqual(["ok"]);
  });

  test.each([
    ["no target", { target: undefined }],
    ["no further", { rules: rules({ maxSize: 3 }) }],
  ])("says why the pool cannot grow: %s", (why, spec) => {
    const [, { blocker }] = put(tight(spec), drain("a"), drain("b"));
    expect(blocker.reason).toBe("NO_ROOM");
    expect(blocker.message).toMatch(
      new RegExp(`default/on-b.*\\(.*(${why}).*\\).*--allow-pending`),
    );
  });

  test("does not count on a node that is being removed, or is leased", () => {
    const shrinking = tight();
    shrinking.decide((tx) => autoScale(tx, ["farm"]));
    expect(outcomes(shrinking, drain("a"))).toEqual(["POOL_GROWING"]);
    expect(outcomes(tight(), pin("spare", "x"), drain("a"))).toEqual(["ok", "POOL_GROWING"]);
  });

  test("leaves an admitted drain's evicted pods the room that they were promised", () => {
    const desk = tight();
    put(desk, drain("a"));
    desk.pod("on-a", "8");
    expect(outcomes(desk, drain("b"))).toEqual(["POOL_GROWING"]);
  });

  test("of an empty node waits if an admitted drain's pods need that node", () => {
    const desk = tight();
    const [, { blocker }] = put(desk, drain("a"), drain("spare"));
    expect(blocker).toMatchObject({
      reason: "POOL_GROWING",
      message: expect.stringContaining("default/on-a"),
    });
    expect(sizing(desk).addNodes).toBe(1);
    desk.node("new");
    expect(outcomes(desk, drain("spare"))).toEqual(["ok"]);
  });

  test("is not held up by an admitted drain's pods that have no room anyway", () => {
    const desk = tight();
    desk.pod("on-a", "9", "a");
    expect(outcomes(desk, drain("a", true), drain("spare"))).toEqual(["ok", "ok"]);
  });

  test("is refused for a node that shrinking has chosen, until that is given up", () => {
    const desk = Desk.withFarm(["a"]);
    desk.decide((tx) => autoScale(tx, ["farm"]));
    expect(outcomes(desk, drain("a"), drain("a", true))).toEqual(["NODE_LEAVING", "NODE_LEAVING"]);
    desk.decide((tx) => endResize(tx, "farm/1", refuse("CANNOT_SHRINK", "in a rollout")));
    expect(outcomes(desk, drain("a"))).toEqual(["ok"]);
  });

  test("never takes a leased node that the view lacks", () => {
    const desk = Desk.withFarm(["a"]);
    put(desk, pin("a", "x"));
    desk.node("a", { cpu: "unreadable" });
    expect(outcomes(desk, drain("a"))).toEqual(["NODE_PINNED"]);
  });

  test("keeps a node that joined its pool after the claim was put", () => {
    const desk = Desk.withFarm([]);
    put(desk, drain("a"));
    desk.node("a");
    desk.read(1);
    const shrink = (tx) => requestResize(tx, { name: "farm", size: 0, etag: "" });
    expect(desk.decide(shrink)).toMatchObject({ reason: "NOT_ENOUGH_IDLE_NODES" });
  });

  test("displaces no pod that nothing would recreate, and none of an unknown node", () => {
    const desk = Desk.withFarm(["a"]);
    desk.pod("bare", "8", "a", { owned: false });
    expect(outcomes(desk, drain("a"), drain("unknown"))).toEqual(["ok", "ok"]);
  });

  test("may leave pods pending if it says so, but never takes a leased node", () => {
    const desk = tight();
    put(desk, pin("spare", "x"));
    desk.staleness = { message: "Pod: gone", sinceMs: 0 };
    expect(outcomes(desk, drain("a"), drain("b", true), drain("spare", true))).toEqual([
      "VIEW_STALE",
      "ok",
      "NODE_PINNED",
    ]);
  });

  test("stays granted, and keeps the pool from shrinking until it is released", () => {
    const desk = Desk.withFarm(["a", "b"]);
    put(desk, drain("a"));
    desk.nowMs += 60 * MINUTE_MS;
    expect(sizing(desk).removeNodes).toEqual([]);
    desk.pod("too-big-to-move", "9", "a");
    expect(outcomes(desk, drain("a"))).toEqual(["ok"]);
    release(desk, drain("a"));
    expect(sizing(desk).removeNodes).toEqual(["b"]);
  });
});
