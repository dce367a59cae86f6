import { expect, test } from "vitest";
import type { Entry } from "../history.ts";
import { shortfalls, tallyOf } from "../tally.ts";
import { check, PROMISES } from "./index.ts";

const LIMITS = {
  teams: [
    { name: "org", leases: { gpu: 2 }, pods: 2 },
    { name: "a", parent: "org", leases: { gpu: 1 } },
    { name: "b", parent: "org", leases: {} },
  ],
  budgets: [
    { name: "fleet", max: 2 },
    { name: "gpus", pool: "gpu", max: 1 },
  ],
};

// A name such as `gpu-1` begins with its type, or its pool.
const typeOf = (name) => name.split("-")[0];
const began = (op) => ({ type: "began", op, plan: {} });
const finished = (op) => ({ type: "finished", op, outcome: "done" });
const mark = (lease, revision) => ({ type: "mark", lease, revision });
const confirmed = (lease) => ({ type: "confirmed", lease });
const end = (lease, reason) => [{ type: "ended", lease, reason }, finished(lease)];
const release = (lease, revision = 20) => [
  mark(lease, revision),
  confirmed(lease),
  ...end(lease, "released"),
];
function grant(lease, names, namespace = "") {
  const resources = names.split(" ").map((name) => ({ name, type: typeOf(name) }));
  const granted = { type: "granted", op: lease, lease, namespace, resources };
  return [began(lease), granted, mark(lease, 10)];
}
/** From revision 10 to 20. */
const held = (lease, names, namespace = "", ...meanwhile) => [
  ...grant(lease, names, namespace),
  ...meanwhile.flat(),
  ...release(lease),
];
const node = (name, state, revision = 1) => ({
  type: "node",
  name,
  pool: typeOf(name),
  state,
  revision,
});
function pod(key, state = "live", revision = 1, on = "") {
  const [namespace, name] = key.split("/");
  return { type: "pod", namespace, name, state, revision, node: on };
}
const drained = (name) => ({ type: "drained", op: "request", node: name });
const deadline = (name) => ({ type: "deadline", op: "request", nodes: [name] });
const left = (...things) => ({ type: "left", things });

/** For each promise, histories that break it alone, and near misses that keep it. */
const CASES = {
  "one holder at a time": {
    broken: {
      "two holders of one resource": held("x", "rig-1 rig-2", "", held("y", "rig-2")),
    },
    kept: {
      "two holders of two": held("x", "rig-1", "", held("y", "rig-2")),
      "a grant that overtakes the reply to a release": [
        [grant("x", "rig-1"), mark("x", 20), held("y", "rig-1")],
        [confirmed("x"), end("x", "released")],
      ],
    },
  },
  "no leased node is drained": {
    broken: {
      "a cordon that the watch reports late": [held("x", "gpu-1"), node("gpu-1", "out", 20)],
      "a grant of a cordoned node": [
        [node("gpu-1", "out", 5), node("gpu-1", "in service", 11), held("x", "gpu-1")],
      ],
      "an eviction": [held("x", "gpu-1"), pod("default/p", "evicted", 15, "gpu-1")],
      "a requester told that it is drained": held("x", "gpu-1", "", drained("gpu-1")),
    },
    kept: {
      "cordons just before and after, reported meanwhile": held("x", "gpu-1", "", [
        node("gpu-1", "out", 5),
        node("gpu-1", "in service", 10),
        node("gpu-1", "out", 21),
      ]),
      "a drain of another node": held("x", "gpu-1", "", [
        node("gpu-2", "out", 12),
        pod("default/p", "evicted", 15, "gpu-2"),
        drained("gpu-2"),
      ]),
      "a drain before the holder hears of its revocation": [
        [grant("x", "gpu-1"), confirmed("x"), deadline("gpu-1")],
        [node("gpu-1", "out", 12), drained("gpu-1"), mark("x", 20), end("x", "revoked")],
      ],
    },
  },
  "no leased node is shrunk away": {
    broken: {
      "a removal that leasing never heard of": [held("x", "gpu-1"), node("gpu-1", "gone", 15)],
      "a lease that ended with its node": [grant("x", "gpu-1"), end("x", "node_gone")],
    },
    kept: { "a removal after the release": [held("x", "gpu-1"), node("gpu-1", "gone", 21)] },
  },
  "only a deadline takes a lease away": {
    broken: {
      "an expiry": [deadline("gpu-1"), grant("x", "gpu-1"), end("x", "expired")],
      "another node's deadline": [deadline("gpu-2"), grant("x", "gpu-1"), end("x", "revoked")],
      "the deadline of a request that is over": [
        [deadline("gpu-1"), finished("request"), grant("x", "gpu-1"), end("x", "revoked")],
      ],
    },
    kept: {
      "a revocation that is heard of after its request": [
        [deadline("gpu-1"), grant("x", "gpu-1"), finished("request"), end("x", "revoked")],
      ],
    },
  },
  "no tree is over quota": {
    broken: {
      "one lease over a team's own": held("x", "gpu-1 gpu-2", "a"),
      "siblings over their parent's": held("x", "gpu-1", "a", held("y", "gpu-2 gpu-3", "b")),
      "too many pods": [pod("a/1"), pod("b/1"), pod("org/1")],
    },
    kept: {
      "a full tree, beside what it does not count": held("x", "gpu-1 rig-1", "a", [
        ...held("y", "gpu-2", "b", held("z", "gpu-3")),
      ]),
      "leases in turn": [held("x", "gpu-1", "a"), held("y", "gpu-2", "a")],
      "pods in turn": [pod("a/1"), pod("a/1"), pod("b/1"), pod("a/1", "gone"), pod("a/2")],
    },
  },
  "no budget is exceeded": {
    broken: {
      "a pool's": [node("gpu-1", "out"), node("gpu-2", "out")],
      "the fleet's": [node("gpu-1", "out"), node("cpu-1", "out"), node("cpu-2", "out")],
    },
    kept: {
      "nodes in turn": [
        [node("cpu-1", "out"), node("gpu-1", "out"), node("gpu-1", "out")],
        [node("gpu-1", "in service"), node("gpu-2", "out")],
      ],
    },
  },
  "nothing fails without cause": {
    broken: { "an error": [began("x"), { type: "failed", op: "x", error: "INTERNAL" }] },
    kept: {},
  },
  "every waiter is served": {
    broken: { "one that never finished": [began("x"), began("y"), finished("y")] },
    kept: {},
  },
  "nothing is left held": { broken: { "a taint": [left("a taint")] }, kept: {} },
};

const brokenBy = (entries) => Object.keys(check([left(), ...entries.flat(2)], LIMITS));

for (const promise of Object.keys(PROMISES)) {
  const { broken, kept } = CASES[promise];
  test.each(Object.entries(broken))(`"${promise}" is broken by %s`, (_, entries) => {
    expect(brokenBy(entries)).toEqual([promise]);
  });
  for (const [name, entries] of Object.entries(kept)) {
    test(`"${promise}" allows ${name}`, () => expect(brokenBy(entries)).toEqual([]));
  }
}

test("a history that was cut short does not pass", () => {
  expect(check([], LIMITS)).toEqual({ "nothing is left held": ["nobody looked"] });
});

test("a run falls short of each thing that it did not exercise", () => {
  const history = [{ type: "healed", name: "kill quota" }, node("gpu-1", "out")] as Entry[];
  const missing = shortfalls(tallyOf(history, LIMITS)).join("\n");
  expect(missing).toMatch(/kill graph: 0/);
  expect(missing).toMatch(/lease, released: 0/);
  expect(missing).not.toMatch(/kill quota|budget full/);
});
