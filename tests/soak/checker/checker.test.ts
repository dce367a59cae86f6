import { expect, test } from "vitest";
import { SERVICE_NAMES } from "../../support/fleet/values.ts";
import { type Entry, READERS } from "../history.ts";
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
/** Its token goes by its place in the alphabet. */
function granted(lease, names, namespace = "") {
  const resources = names.split(" ").map((name) => ({ name, type: typeOf(name) }));
  return { type: "granted", op: lease, lease, token: lease.charCodeAt(0), namespace, resources };
}
const mark = (lease, revision) => ({ type: "mark", lease, revision });
const confirmed = (lease) => ({ type: "confirmed", lease });
const end = (lease, reason, leftMs = 500) => [
  { type: "ended", lease, reason, leftMs },
  finished(lease),
];
const release = (lease, revision = 20) => [
  mark(lease, revision),
  confirmed(lease),
  ...end(lease, "released"),
];
const grant = (lease, names, namespace = "") => [
  began(lease),
  granted(lease, names, namespace),
  mark(lease, 10),
];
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
const step = (ms, service = "leasing") => ({ type: "fault", id: ms, step: { service, ms } });
const healed = (id) => ({ type: "healed", id });

const service = "leasing";
const ask = (value, to = service) => [
  began(value),
  { type: "write", op: value, service: to, register: "note", value },
];
const answer = (value) => [{ type: "written", op: value }, finished(value)];
const write = (value, to = service) => [...ask(value, to), ...answer(value)];
const failedWrite = (value) => [...ask(value), finished(value)];
const see = (op, value, sequence = 0) => [
  { type: "read", op, service, register: "note", value, sequence },
  finished(op),
];
const read = (value, sequence = 0) => [began("read"), ...see("read", value, sequence)];

const event = (reader, sequence, more = {}) => ({
  type: "event",
  reader,
  service,
  sequence,
  name: "resource.updated note",
  digest: "same",
  ...more,
});
const wrote = (value) => ({ wrote: { register: "note", value } });
const lent = (...given) => ({ name: `lease.granted ${given[0]}`, grant: granted(...given) });
const returned = (lease) => ({ name: `lease.released ${lease}` });
const outbox = (...events) => events.map((more, at) => event(READERS.outbox, at + 1, more));
/** Every reader gets the events, but for those that are given the sequences that they get. */
const stored = (events, sequences = {}) => [
  ...Object.entries(READERS).flatMap(([key, reader]) =>
    (sequences[key] ?? events.map((_, at) => at + 1)).map((n) => event(reader, n, events[n - 1])),
  ),
  { type: "head", service, sequence: events.length },
];
const THREE = [{}, {}, {}];
const calm = (...work) => [{ type: "calm" }, ...work.flat(), { type: "calm over" }];
const writeTo = (...services) => services.flatMap((name) => write(name, name));

/** For each promise, histories that break it alone, and near misses that keep it. */
const CASES = {
  "one holder at a time": {
    broken: {
      "two holders of one resource": held("x", "rig-1 rig-2", "", held("y", "rig-2")),
      "two grants that nobody heard of": outbox(lent("x", "rig-1"), lent("y", "rig-1")),
    },
    kept: {
      "grants in turn": outbox(lent("x", "rig-1"), returned("x"), lent("y", "rig-1")),
      "two holders of two": held("x", "rig-1", "", held("y", "rig-2")),
      "a grant that overtakes the reply to a release": [
        [grant("x", "rig-1"), mark("x", 20), held("y", "rig-1")],
        [confirmed("x"), end("x", "released")],
      ],
    },
  },
  "tokens rise": {
    broken: {
      "a lower one after a higher": [held("y", "rig-1"), held("x", "rig-2")],
      "one that is given twice": [
        [began("x"), began("x2"), granted("x", "rig-1"), granted("x2", "rig-2")],
        [finished("x"), finished("x2")],
      ],
      "a fall in the events": outbox(lent("y", "rig-1"), lent("x", "rig-2")),
      "a holder whose event has another": [
        held("x", "rig-1"),
        outbox({ grant: { ...granted("x", "rig-1"), token: 1 } }),
      ],
    },
    kept: {
      "replies that cross": [began("x"), held("y", "rig-1"), granted("x", "rig-2"), finished("x")],
    },
  },
  "no acknowledged write is lost": {
    broken: {
      "a read of nothing": [write("a"), read("")],
      "a read of what was overwritten": [write("a"), write("b"), read("a")],
      "a failed write that is seen, and then undone": [
        [write("a"), failedWrite("b"), read("b"), read("a")],
      ],
      "a failed write that takes effect twice": [
        [failedWrite("a"), read("a"), write("b"), read("a")],
      ],
      "a value from nowhere": [read("a"), write("a")],
    },
    kept: {
      "a failed write that never takes effect": [write("a"), failedWrite("b"), read("a")],
      "a failed write that takes effect late": [
        [failedWrite("a"), write("b"), read("b"), read("a")],
      ],
      "a slow read": [write("a"), began("slow"), write("b"), read("b"), see("slow", "a")],
      "overlapping writes in either order": [ask("a"), write("b"), answer("a"), read("b")],
    },
  },
  "events are complete and in order": {
    broken: {
      "a hole in the stream": stored(THREE, { stream: [1, 3] }),
      "a repeat in the stream": stored(THREE, { stream: [1, 2, 2, 3] }),
      "a stream that lacks its start": stored(THREE, { stream: [2, 3] }),
      "a subscriber that goes back": stored(THREE, { subscriber: [1, 2, 1, 2, 3] }),
      "a subscriber that stops": stored(THREE, { subscriber: [1, 2] }),
      "a notice of a gap": [{ type: "gap", reader: READERS.subscriber, service }],
      "another body": [outbox({}), event(READERS.stream, 1, { digest: "other" })],
      "a write with no event": [write("a"), stored([])],
      "a write with two": [write("a"), stored([wrote("a"), wrote("a")])],
      "a release with none": [held("x", "rig-1"), stored([lent("x", "rig-1")])],
      "writes out of order": [write("a"), write("b"), stored([wrote("b"), wrote("a")])],
    },
    kept: {
      "a redelivery": stored(THREE, { subscriber: [1, 2, 2, 3] }),
      "failed writes, with an event and without": [
        [failedWrite("a"), failedWrite("b"), write("c"), stored([wrote("c"), wrote("a")])],
      ],
    },
  },
  "watches have no gap": {
    broken: {
      "a skip": stored(THREE, { watch: [1, 3] }),
      "a repeat": stored(THREE, { watch: [1, 2, 2, 3] }),
      "one that stops": stored(THREE, { watch: [1] }),
      "a late start": [{ type: "watching", reader: "x", service, after: 1 }, event("x", 3)],
      "an expired cursor": [{ type: "gap", reader: "x", service }],
      "a cursor that is ahead of its list": [
        [ask("a"), read("", 1), answer("a"), stored([wrote("a")])],
      ],
    },
    kept: {
      "a start at a list's cursor": [
        [write("a"), read("a", 1), { type: "watching", reader: "x", service, after: 1 }],
        [event("x", 2), stored([wrote("a"), {}])],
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
      "a cordon whose end the watch missed": [
        [node("gpu-1", "out", 5), node("gpu-1", "unseen", 6), held("x", "gpu-1")],
        node("gpu-1", "in service", 30),
      ],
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
      "an early expiry": [deadline("gpu-1"), grant("x", "gpu-1"), end("x", "expired", 1)],
      "one that a step is too small for": [grant("x", "gpu-1"), step(499), end("x", "expired")],
      "one after a step was healed": [
        step(500),
        healed(500),
        grant("x", "gpu-1"),
        end("x", "expired"),
      ],
      "one beside another service's step": [
        step(500, "quota"),
        grant("x", "gpu-1"),
        end("x", "expired"),
      ],
      "another node's deadline": [deadline("gpu-2"), grant("x", "gpu-1"), end("x", "revoked")],
      "the deadline of a request that is over": [
        [deadline("gpu-1"), finished("request"), grant("x", "gpu-1"), end("x", "revoked")],
      ],
    },
    kept: {
      "an expiry on time": [grant("x", "gpu-1"), end("x", "expired", 0)],
      "an expiry by clocks that are that far apart": [
        [step(-200), grant("x", "gpu-1"), healed(-200), step(300), end("x", "expired")],
      ],
      "a revocation that is heard of after its request": [
        [deadline("gpu-1"), grant("x", "gpu-1"), finished("request"), end("x", "revoked")],
      ],
    },
  },
  "no tree is over quota": {
    broken: {
      "one lease over a team's own": held("x", "gpu-1 gpu-2", "a"),
      "siblings over their parent's": held("x", "gpu-1", "a", held("y", "gpu-2 gpu-3", "b")),
      "grants that nobody heard of": outbox(lent("x", "gpu-1", "a"), lent("y", "gpu-2", "a")),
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
  "work goes on between faults": {
    broken: {
      "a service that takes no write": calm(writeTo(...SERVICE_NAMES.slice(1)), held("x", "rig-1")),
      "no grant": calm(writeTo(...SERVICE_NAMES)),
    },
    kept: { "a calm with both": calm(writeTo(...SERVICE_NAMES), held("x", "rig-1")) },
  },
  "every waiter is served": {
    broken: { "one that never finished": [began("x"), began("y"), finished("y")] },
    kept: {},
  },
  "nothing is left held": { broken: { "a taint": [left("a taint")] }, kept: {} },
};

const brokenBy = (entries) => Object.keys(check([...entries.flat(2), left()], LIMITS));

for (const promise of Object.keys(PROMISES)) {
  const { broken, kept } = CASES[promise];
  test.each(Object.entries(broken))(`"${promise}" is broken by %s`, (_, entries) => {
    expect(brokenBy(entries)).toEqual([promise]);
  });
  for (const [name, entries] of Object.entries(kept)) {
    test(`"${promise}" allows ${name}`, () => expect(brokenBy(entries)).toEqual([]));
  }
}

test("a run falls short of each thing that it did not exercise", () => {
  const history = [{ type: "healed", kind: "kill a leader" }, node("gpu-1", "out")] as Entry[];
  const missing = shortfalls(tallyOf(history, LIMITS)).join("\n");
  expect(missing).toMatch(/pause a leader: 0/);
  expect(missing).toMatch(/lease, released: 0/);
  expect(missing).not.toMatch(/kill a leader|budget full/);
});

test("a longer run must exercise more", () => {
  const tally = new Map([
    ["faults: kill a leader", 1000],
    ["drains: profile", 4],
  ]);
  expect(shortfalls(tally)).toContain("drains: profile: 4, and at least 5 are needed");
});
