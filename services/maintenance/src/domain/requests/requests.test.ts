import { parseSelector } from "@paddock/resources";
import { MOST_NODES } from "@paddock/runtime/limits";
import { describe, expect, test } from "vitest";
import { blockHold, failHold, markDrained, markReturned, startDrain } from "./holds.ts";
import { holdBlocker } from "./rollout.ts";
import { approve, cancel, pause, resume } from "./steering.ts";
import { chooseNodes, findTwin } from "./submit.ts";
import { by, Desk } from "./testing/desk.ts";
import { assign, complete, giveUp } from "./work.ts";

const PDB = { reason: "PDB", message: "a budget allows no disruption" };
const TIMED_OUT = { reason: "DRAIN_DEADLINE", message: "the deadline passed" };
const RETRY = { skipFailed: false };
const SKIP = { skipFailed: true };

const at = (node, request = "r") => ({ request, node });
const why = (desk, node) => holdBlocker(desk.book, desk.book.get("r", node))?.reason;

function started(nodes, terms?) {
  const desk = new Desk();
  desk.ask(nodes, terms);
  desk.run();
  return desk;
}

test("the book gives the holds after an index, and those that changed since a version", () => {
  const desk = started(["a", "b", "c", "d"]);
  const { book } = desk;
  const nodesOf = (holds: Iterable<{ node: string }>) => Array.from(holds, ({ node }) => node);
  expect(nodesOf(book.holdsAfter("r", 1))).toEqual(["c", "d"]);
  expect(nodesOf(book.changedSince("r", 0)).sort()).toEqual(["a", "b", "c", "d"]);
  const { version } = book;
  expect(book.changedSince("r", version)).toEqual([]);
  desk.finish("a");
  expect(nodesOf(book.changedSince("r", version)).sort()).toEqual(["a", "b"]);
});

describe("choosing nodes", () => {
  const node = (rack, more?) => ({ labels: { rack }, down: false, runsPaddock: false, ...more });
  const fleet = new Map([
    ["e", node("1")],
    ["a", node("1", { runsPaddock: true })],
    ["d", node("1", { down: true })],
    ["c", node("1")],
    ["b", node("2")],
  ]);
  const selecting = (text) => ({ text, parsed: parseSelector(text) });

  test("named nodes keep their order, once each", () => {
    expect(chooseNodes(fleet, ["e", "b", "e", "c"], undefined)).toEqual(["e", "b", "c"]);
  });

  test("those that are down go first, and those that run Paddock last", () => {
    expect(chooseNodes(fleet, ["e"], selecting("rack=1"))).toEqual(["d", "e", "c", "a"]);
  });

  test("an unknown node is refused by name", () => {
    expect(chooseNodes(fleet, ["b", "x", "y"], undefined)).toMatchObject({
      reason: "NODE_NOT_FOUND",
      message: expect.stringContaining('"x", nor 1 more'),
    });
  });

  test("a selector that matches nothing is refused, even beside named nodes", () => {
    expect(chooseNodes(fleet, ["b"], selecting("rack=9")).reason).toBe("NO_NODES_SELECTED");
  });
});

describe("a request", () => {
  test("takes one node through every phase, and keeps the time of each", () => {
    const desk = new Desk();
    desk.ask("a");
    const report = { ...by("ann"), nodes: ["a"], by: { owner: "ann" } };
    for (const step of [startDrain, markDrained, () => complete(desk, report), markReturned]) {
      desk.nowMs += 10;
      step(desk, at("a"));
    }
    expect(desk.holds()[0].enteredAtMs).toEqual({
      queued: 0,
      waiting: 0,
      draining: 10,
      drained: 20,
      returning: 30,
      succeeded: 40,
    });
    expect(desk.verbs()).toEqual(["created", "succeeded"]);
    expect([desk.book.requests.size, desk.book.holds.size]).toEqual([0, 0]);
  });

  test.each([
    { max: 2, want: "ab" },
    { max: "50%", want: "ab" },
    { max: "1%", want: "a" },
    { max: "100%", want: "abcde" },
  ])("with max-unavailable $max drains $want", ({ max, want }) => {
    expect(started("abcde", { max }).phases().drained).toBe(want);
  });

  test("frees room only once a node is back", () => {
    const desk = started("ab");
    complete(desk, { ...by("ann"), nodes: ["a"], by: { request: "r" } });
    expect(why(desk, "b")).toBe("MAX_UNAVAILABLE");
    markReturned(desk, at("a"));
    expect(desk.phases()).toEqual({ succeeded: "a", waiting: "b" });
  });

  test("lets the next node pass one that is blocked, and admits only one of them", () => {
    const desk = new Desk();
    desk.ask("abc");
    blockHold(desk, at("a"), PDB);
    expect(desk.phases()).toEqual({ waiting: "ab", queued: "c" });
    expect([why(desk, "a"), why(desk, "b"), why(desk, "c")]).toEqual(["PDB", undefined, "TURN"]);
    expect([startDrain(desk, at("b")), startDrain(desk, at("a"))]).toEqual([true, false]);
  });

  test("writes nothing for a blocker that it has already", () => {
    const desk = new Desk();
    desk.ask("ab");
    blockHold(desk, at("a"), PDB);
    desk.run();
    desk.memory.keep();
    blockHold(desk, at("a"), { ...PDB });
    desk.advance(1000);
    expect(desk.memory.mark()).toBe(0);
  });

  test("is found again only by the same caller, and not once it is cancelled", () => {
    const desk = started("a");
    const twin = (name, fingerprint = "f") => findTwin(desk, { ...by(name), fingerprint })?.id;
    expect([twin("ann"), twin("bob"), twin("ann", "g")]).toEqual(["r", undefined, undefined]);
    cancel(desk, desk.request(), by("ann"));
    expect(twin("ann")).toBeUndefined();
  });

  test("is refused if it is too large", () => {
    const nodes = Array.from({ length: MOST_NODES + 1 }, (_, index) => `n${index}`);
    expect(new Desk().ask(nodes).reason).toBe("LIMIT_EXCEEDED");
  });
});

describe("approval", () => {
  test("nothing starts before it, and it is recorded once", () => {
    const desk = started("a", { needsApproval: true });
    expect([desk.state(), why(desk, "a")]).toEqual(["unapproved", "APPROVAL"]);
    desk.nowMs = 5;
    approve(desk, desk.request(), by("bob"));
    approve(desk, desk.request(), by("cy"));
    expect(desk.request().approval).toEqual({ caller: by("bob").caller, atMs: 5 });
    expect(desk.phases()).toEqual({ waiting: "a" });
  });

  test("must be another's, unless nobody is authenticated", () => {
    const named = started("a", { needsApproval: true });
    expect(approve(named, named.request(), by("ann")).reason).toBe("SELF_APPROVAL");
    const local = started("a", { needsApproval: true, ...by("local") });
    approve(local, local.request(), by("local"));
    expect(local.state()).toBe("running");
  });

  test("is not got by pausing and resuming", () => {
    const desk = started("a", { needsApproval: true });
    pause(desk, desk.request(), by("ann"), "");
    resume(desk, desk.request(), by("ann"), RETRY);
    expect([desk.state(), desk.phases()]).toEqual(["unapproved", { queued: "a" }]);
  });
});

describe("sharing a node", () => {
  function shared() {
    const desk = started("a");
    desk.ask("a", { id: "s", owner: "bob", reason: "disk" });
    desk.run();
    const report = (whose) =>
      complete(desk, { ...by("local"), manages: true, nodes: ["a"], by: whose });
    return { desk, report };
  }

  test("each owner completes their own hold, and never the other's", () => {
    const { desk, report } = shared();
    report({ owner: "ann" });
    desk.run();
    expect(report({ owner: "ann" })).toMatchObject({
      reason: "HOLD_NOT_FOUND",
      message: expect.stringContaining("s (bob: disk)"),
    });
    expect([desk.state("r"), desk.phases("s")]).toEqual(["succeeded", { drained: "a" }]);
  });

  test("an owner with two holds has to say which", () => {
    const { desk, report } = shared();
    desk.ask("a", { id: "t", owner: "bob" });
    desk.run();
    expect(report({ owner: "bob" }).reason).toBe("AMBIGUOUS_REQUEST");
    expect(report({ request: "t" })).toMatchObject([{ request: "t", phase: "returning" }]);
  });
});

describe("completing", () => {
  test("takes all of the nodes or none", () => {
    const desk = started("ab");
    const report = { ...by("ann"), nodes: ["a", "b"], by: { request: "r" } };
    expect(complete(desk, report)).toMatchObject({ reason: "NODE_NOT_DRAINED" });
    expect(desk.phases()).toEqual({ drained: "a", queued: "b" });
  });

  test("twice is once, but a success cannot become a failure", () => {
    const desk = started("ab");
    desk.finish("a");
    const events = desk.changes.length;
    desk.finish("a");
    expect(desk.changes).toHaveLength(events);
    expect(() => desk.finish("a", "late")).toThrow("is succeeded in request r, not drained");
  });
});

describe("waves", () => {
  test("grow, and each waits for the one before", () => {
    const desk = started("abcdefghij", { canary: 1, max: 10 });
    const waves = [];
    while (desk.state() === "running") {
      const { drained } = desk.phases();
      waves.push(drained);
      desk.finish(drained.slice(1));
      expect(desk.phases().drained).toBe(drained[0]);
      desk.finish(drained[0]);
    }
    expect(waves).toEqual(["a", "bc", "defg", "hij"]);
  });

  test("keep to max-unavailable within a wave", () => {
    const desk = started("abcdef", { canary: 4, max: 2 });
    desk.finish("a");
    expect(desk.phases().drained).toBe("bc");
    desk.finish("bc");
    expect([desk.phases().drained, why(desk, "e")]).toEqual(["d", "WAVE"]);
  });

  test("soak until the very end of the time, and not after the last", () => {
    const desk = started("ab", { canary: 1, soakMs: 100 });
    desk.finish("a");
    desk.advance(99);
    expect([desk.state(), why(desk, "b")]).toEqual(["soaking", "SOAK"]);
    desk.advance(1);
    desk.finish("b");
    expect(desk.verbs()).toEqual(["created", "soaking", "advanced", "succeeded"]);
  });

  test("do not advance while paused, though the soak's time passes", () => {
    const desk = started("ab", { canary: 1, soakMs: 100 });
    desk.finish("a");
    pause(desk, desk.request(), by("bob"), "errors are up");
    desk.advance(500);
    expect(holdBlocker(desk.book, desk.book.get("r", "b")).message).toContain(
      "bob (errors are up)",
    );
    resume(desk, desk.request(), by("bob"), RETRY);
    expect(desk.phases().waiting).toBe("b");
  });

  test("take another node as the canary if the first is blocked", () => {
    const desk = new Desk();
    desk.ask("abc", { canary: 1, max: 3 });
    blockHold(desk, at("a"), PDB);
    desk.run();
    expect(desk.phases()).toEqual({ waiting: "a", drained: "b", queued: "c" });
  });
});

describe("failures", () => {
  test.each([
    { reason: "TOO_MANY_FAILURES", terms: { max: 3, maxFailures: 2 }, failing: "ab" },
    { reason: "CANARY_FAILED", terms: { max: 3, maxFailures: 9, canary: 1 }, failing: "a" },
    { reason: "NO_ROOM_LEFT", terms: { max: 2, maxFailures: 9 }, failing: "ab" },
    { reason: "ONLY_FAILED_LEFT", terms: { max: 9, maxFailures: 9 }, failing: "abcde" },
  ])("pause it with $reason, and no sooner", ({ reason, terms, failing }) => {
    const desk = started("abcde", terms);
    for (const node of failing) {
      expect(desk.state()).toBe("running");
      desk.finish(node, "exit 1");
    }
    expect(desk.request().pause.reason).toBe(reason);
    expect(desk.phases().quarantined).toBe(failing);
  });

  test("a pause lets the nodes in flight finish, and starts no other", () => {
    const desk = started("abc", { max: 2 });
    desk.finish("a", "exit 1");
    desk.finish("b");
    expect(desk.phases()).toEqual({ quarantined: "a", succeeded: "b", queued: "c" });
  });

  test("below the limit, the rollout goes on and ends as failed", () => {
    const desk = started("ab", { maxFailures: 2, onFailure: "return" });
    desk.finish("a", "exit 1");
    desk.finish("b");
    expect([desk.state(), desk.phases()]).toEqual(["failed", { failed: "a", succeeded: "b" }]);
  });

  test("a quarantined node counts once, whatever else befalls it", () => {
    const desk = started("abc", { max: 3, maxFailures: 2 });
    desk.finish("a", "exit 1");
    desk.finish("a", "exit 2");
    failHold(desk, at("a"), { reason: "NODE_DELETED", message: "it was deleted" });
    expect(desk.request().failures).toBe(1);
  });

  test("resuming repeats the work on a quarantined node, as the canary still", () => {
    const desk = started("abc", { canary: 1, max: 3 });
    desk.finish("a", "exit 1");
    resume(desk, desk.request(), by("ann"), RETRY);
    desk.run();
    expect(desk.phases()).toEqual({ drained: "a", queued: "bc" });
    expect(desk.holds()[0]).toMatchObject({ attempt: 2, wave: 1 });
    expect(desk.holds()[0].failure).toBeUndefined();
  });

  test.each([true, false])("resuming drains a failed node again (back already: %s)", (back) => {
    const desk = new Desk();
    desk.ask("ab");
    startDrain(desk, at("a"));
    failHold(desk, at("a"), TIMED_OUT);
    if (back) markReturned(desk, at("a"));
    expect(desk.state()).toBe("paused");
    resume(desk, desk.request(), by("ann"), RETRY);
    desk.run();
    expect(desk.phases()).toEqual({ drained: "a", queued: "b" });
  });

  test("a node that is tried again reopens the wave that was soaking", () => {
    const desk = started("abcd", { canary: 1, soakMs: 100, maxFailures: 9, onFailure: "return" });
    desk.finish("a");
    desk.advance(100);
    desk.finish("b", "exit 1");
    desk.finish("c");
    expect(desk.state()).toBe("soaking");
    resume(desk, desk.request(), by("ann"), RETRY);
    desk.run();
    desk.finish("b");
    expect([desk.state(), desk.phases().queued]).toEqual(["soaking", "d"]);
  });

  test("skipping needs room, which completing the node by hand makes", () => {
    const desk = started("ab");
    desk.finish("a", "exit 1");
    expect(resume(desk, desk.request(), by("ann"), SKIP).reason).toBe("NO_ROOM_LEFT");
    desk.finish("a");
    expect(desk.state()).toBe("paused");
    resume(desk, desk.request(), by("ann"), SKIP);
    desk.run();
    desk.finish("b");
    expect(desk.state()).toBe("succeeded");
  });
});

describe("cancelling", () => {
  test("returns every node that is out, and ends when they are back", () => {
    const desk = started("abcde", { max: 3, maxFailures: 9 });
    desk.finish("a");
    desk.finish("b", "exit 1");
    cancel(desk, desk.request(), by("bob"));
    expect(desk.phases()).toEqual({ succeeded: "a", returning: "bcd", cancelled: "e" });
    expect(resume(desk, desk.request(), by("ann"), RETRY).reason).toBe("REQUEST_ENDED");
    desk.run();
    expect(desk.state()).toBe("cancelled");
    expect(desk.phases()).toEqual({ succeeded: "a", failed: "b", cancelled: "cde" });
  });

  test("is not undone by late news from the cluster", () => {
    const desk = new Desk();
    desk.ask("ab", { max: 2 });
    startDrain(desk, at("a"));
    cancel(desk, desk.request(), by("ann"));
    markDrained(desk, at("a"));
    failHold(desk, at("a"), TIMED_OUT);
    expect(startDrain(desk, at("b"))).toBe(false);
    expect(desk.phases()).toEqual({ returning: "a", cancelled: "b" });
  });

  const mine = { request: "r", nodes: ["a"], worker: "one" };
  test.each([
    ["reports success", (desk) => desk.finish("a"), "succeeded"],
    ["reports failure", (desk) => desk.finish("a", "exit 1"), "failed"],
    ["gives up", (desk) => giveUp(desk, mine), "cancelled"],
    ["falls silent", (desk) => desk.advance(1), "cancelled"],
  ])("keeps an assigned node out until its worker %s", (_, end, phase) => {
    const desk = started("a");
    assign(desk, mine, 100);
    cancel(desk, desk.request(), by("bob"));
    desk.advance(99);
    expect([desk.state(), desk.phases()]).toEqual(["cancelling", { drained: "a" }]);
    end(desk);
    desk.run();
    expect([desk.state(), desk.phases()]).toEqual(["cancelled", { [phase]: "a" }]);
  });
});

test("a drained node is one worker's for as long as it renews", () => {
  const desk = started("ab");
  const ask = (worker) => ({ request: "r", nodes: ["a", "b", "x"], worker });
  const take = (worker) => assign(desk, ask(worker), 100).map(({ node }) => node);
  expect(take("one")).toEqual(["a"]);
  desk.advance(99);
  giveUp(desk, ask("two"));
  expect([take("two"), take("one")]).toEqual([[], ["a"]]);
  desk.advance(99);
  expect(take("two")).toEqual([]);
  desk.advance(1);
  expect([take("two"), take("one")]).toEqual([["a"], []]);
});

test("a worker reports only on a node that is still its own", () => {
  const desk = started("a");
  const take = (worker) => assign(desk, { request: "r", nodes: ["a"], worker }, 100);
  const report = (worker) =>
    complete(desk, { ...by("ann"), nodes: ["a"], by: { request: "r" }, worker });
  take("one");
  desk.advance(100);
  expect(report("one").reason).toBe("ASSIGNMENT_LOST");
  take("two");
  expect(report("one").message).toContain("two has it now");
  expect(desk.phases()).toEqual({ drained: "a" });
  expect([report("two"), report("two")]).toMatchObject([
    [{ phase: "returning" }],
    [{ phase: "returning" }],
  ]);
});

test("whatever happens, a rollout keeps to its limits and can be finished", () => {
  for (let seed = 1; seed <= 50; seed++) {
    let state = seed * 7919;
    const below = (limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
    const max = 1 + below(4);
    const desk = new Desk();
    desk.ask("abcdefgh", {
      max,
      canary: below(3),
      growth: 1 + below(3) / 2,
      soakMs: below(2) * 30,
      maxFailures: 1 + below(3),
      onFailure: below(2) ? "keep" : "return",
    });
    const report = (node, failure?) =>
      complete(desk, { ...by("ann"), nodes: [node], by: { request: "r" }, failure });
    const moves = [
      (node) => startDrain(desk, at(node)),
      (node) => markDrained(desk, at(node)),
      (node) => markReturned(desk, at(node)),
      (node) => report(node, below(3) ? undefined : "exit 1"),
      (node) => blockHold(desk, at(node), below(2) ? PDB : undefined),
      (node) => below(8) || failHold(desk, at(node), TIMED_OUT),
      () => below(8) || desk.advance(20),
      () => below(16) || pause(desk, desk.request(), by("bob"), ""),
      () => below(4) || resume(desk, desk.request(), by("bob"), below(2) ? SKIP : RETRY),
    ];
    const isLive = () => desk.book.requests.size > 0;
    let worst = 0;
    for (let step = 0; step < 300 && isLive(); step++) {
      moves[below(moves.length)]("abcdefgh"[below(8)]);
      const { draining = "", drained = "", quarantined = "", returning = "" } = desk.phases();
      worst = Math.max(worst, (draining + drained + quarantined + returning).length);
    }
    expect(worst, `seed ${seed}`).toBeLessThanOrEqual(max);

    for (let round = 0; round < 40 && isLive(); round++) {
      resume(desk, desk.request(), by("bob"), RETRY);
      for (const hold of desk.holds()) blockHold(desk, hold, undefined);
      for (const node of desk.phases().drained ?? "") report(node);
      desk.advance(30);
    }
    expect(desk.state(), `seed ${seed}`).toMatch(/succeeded|failed/);
  }
});
