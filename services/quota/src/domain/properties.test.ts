// Random interleavings of admissions, slow or lost writes, a lagging informer and slow reads,
// against a model of the cluster that adds up what really exists.
import { amountOf, sumVectors } from "@paddock/resources";
import { Memory } from "@paddock/store/memory";
import fc from "fast-check";
import { expect, test } from "vitest";
import { podAt, stored, World } from "../testing/world.ts";
import { putClaims, releaseClaims } from "./claiming.ts";
import { Ledger } from "./ledger.ts";
import { baselineOf, recount } from "./recounting.ts";
import { usageOf } from "./resources.ts";
import { sightPod } from "./sightings.ts";

const SEED = 20_261_225;
const TTL_MS = 65_000;
const REQUEST_TIMEOUT_MS = 60_000;
const PARENTS = { org: "", team: "org", x: "team", y: "org" };
const NAMESPACES = Object.keys(PARENTS);
const LIMITS = [
  { key: "org/all", under: NAMESPACES, pods: 4, cpu: 7 },
  { key: "team/slice", under: ["team", "x"], pods: 2, cpu: 4 },
  { key: "org/high", under: NAMESPACES, pods: 1, cpu: 2, priority: "high" },
];

const requests = (cpu) => ({ requests: { cpu } });
const cpuOf = (pod) => pod.spec.containers[0].resources.requests.cpu;
const pathOf = ({ metadata }) => `${metadata.namespace}/${metadata.name}`;
const pick = (items, at) => items[at % items.length];
const takeOut = (items, at) => items.splice(at % (items.length || 1), 1)[0];

class Simulation {
  world = new World(PARENTS);
  pods = new Map();
  claims = new Map();
  version = 0;
  /** Admitted, and neither stored nor given up. */
  writes = [];
  /** What the informer has yet to report. */
  backlog = [];
  reads = [];

  constructor() {
    for (const { key, pods, cpu, priority } of LIMITS) {
      this.world.limit(key, { pods, cpu }, priority ? { scopes: ["PriorityClass"] } : {});
    }
  }

  create(at, size) {
    const spec = at % 5 === 0 ? { priorityClassName: "high" } : {};
    const pod = podAt(`${pick(NAMESPACES, at)}/p${at % 3}`, requests(size), spec);
    if (this.world.create(pod) === "ok") this.writes.push({ pod, atMs: this.world.nowMs });
  }

  resize(at, size) {
    const base = pick([...this.pods.values()], at);
    if (!base || base.status) return;
    const pod = {
      ...base,
      spec: { ...base.spec, containers: [{ name: "main", resources: requests(size) }] },
    };
    const admission = { wanted: sightPod(pod, 0), stored: sightPod(base, 0) };
    if (size > cpuOf(base) && this.world.admit(admission) !== "ok") return;
    this.writes.push({ pod, base, atMs: this.world.nowMs });
  }

  /** A create needs a free name, and an update the version that it was admitted against. */
  land(at) {
    const write = takeOut(this.writes, at);
    if (!write || this.world.nowMs - write.atMs > REQUEST_TIMEOUT_MS) return;
    if (this.pods.get(pathOf(write.pod)) === write.base) this.store(write.pod);
  }

  lose(at) {
    takeOut(this.writes, at);
  }

  /** A kubelet's report: it changes the version, and now and then ends the pod. */
  report(at, size) {
    const pod = pick([...this.pods.values()], at);
    if (pod) this.store(size === 1 ? { ...pod, status: { phase: "Succeeded" } } : pod);
  }

  remove(at) {
    const pod = pick([...this.pods.values()], at);
    if (pod && this.pods.delete(pathOf(pod))) this.backlog.push({ pod, gone: true });
  }

  inform() {
    const { pod, gone } = this.backlog.shift() ?? {};
    if (pod && gone) this.world.seeGone(pod);
    else if (pod) this.world.see(pod);
  }

  /** An informer that lists again skips all that it had not reported. */
  missEvents() {
    this.backlog.length = 0;
  }

  wait(_, size) {
    this.world.nowMs += size * 15_000;
  }

  startRead() {
    const { ledger, nowMs } = this.world;
    this.reads.push({ baseline: baselineOf(ledger, "pods", NAMESPACES, nowMs - TTL_MS) });
  }

  /** A read is served at one step, and reaches the ledger at a later one. */
  advanceRead(at) {
    const read = takeOut(this.reads, at);
    if (!read) return;
    if (!read.found) {
      this.reads.push({ ...read, found: [...this.pods.values()].map((pod) => sightPod(pod, 0)) });
      return;
    }
    for (const name of NAMESPACES) {
      const found = read.found.filter(({ namespace }) => namespace === name);
      this.world.run((tx) => recount(tx, read.baseline, name, found));
    }
  }

  claim(at, size) {
    const claim = {
      name: `c${at % 2}`,
      namespace: pick(NAMESPACES, at >> 1),
      amounts: { cpu: `${size}` },
    };
    const [{ granted }] = this.world.run((tx) => putClaims(tx, "me", [claim]));
    if (granted) this.claims.set(claim.name, claim);
  }

  release(at) {
    this.world.run((tx) => releaseClaims(tx, "me", [`c${at % 2}`]));
    this.claims.delete(`c${at % 2}`);
  }

  store(pod) {
    const written = stored(pod, ++this.version);
    this.pods.set(pathOf(pod), written);
    this.backlog.push({ pod: written });
  }

  reallyUsed({ under, priority }) {
    const pods = [...this.pods.values()].filter(
      ({ metadata, spec, status }) =>
        under.includes(metadata.namespace) && !status && (!priority || spec.priorityClassName),
    );
    const claims = [...this.claims.values()].filter(
      (c) => !priority && under.includes(c.namespace),
    );
    const cores = [...pods.map(cpuOf), ...claims.map(({ amounts }) => Number(amounts.cpu))];
    return { pods: pods.length, cpu: cores.reduce((sum, each) => sum + each, 0) };
  }
}

const WEIGHTS = {
  create: 6,
  land: 7,
  inform: 4,
  resize: 4,
  advanceRead: 4,
  startRead: 2,
  report: 2,
  remove: 2,
  wait: 2,
  lose: 1,
  missEvents: 1,
  claim: 1,
  release: 1,
};
const steps = fc.array(
  fc.tuple(
    fc.constantFrom(
      ...Object.entries(WEIGHTS).flatMap(([name, n]) => Array.from({ length: n }, () => name)),
    ),
    fc.nat(59),
    fc.integer({ min: 1, max: 3 }),
  ),
  { minLength: 40, maxLength: 120 },
);

test("no interleaving exceeds a limit, and once all is quiet the ledger is exact", () => {
  let timesFull = 0;
  const property = fc.property(steps, (script) => {
    const simulation = new Simulation();
    for (const [action, at, size] of script) {
      simulation[action](at, size);
      for (const limit of LIMITS) {
        const real = simulation.reallyUsed(limit);
        const { pods, cpu } = simulation.world.used(limit.key);
        const holds =
          real.pods <= +pods &&
          real.cpu <= +cpu &&
          real.pods <= limit.pods &&
          real.cpu <= limit.cpu;
        if (!holds)
          expect.fail(`${limit.key} holds ${JSON.stringify(real)}; the ledger has ${pods}, ${cpu}`);
        if (real.cpu === limit.cpu) timesFull++;
      }
    }
    simulation.world.nowMs += TTL_MS;
    simulation.reads.length = 0;
    for (const action of ["startRead", "advanceRead", "advanceRead"]) simulation[action](0);
    for (const limit of LIMITS) {
      const { pods, cpu } = simulation.world.used(limit.key);
      expect({ pods: +pods, cpu: +cpu }).toEqual(simulation.reallyUsed(limit));
    }
  });
  fc.assert(property, { seed: SEED, numRuns: 120 });
  expect(timesFull).toBeGreaterThan(300);
});

test("subtree totals are right after any moves, an undo, or a replica's catching up in any order", () => {
  const names = ["a", "b", "c", "d", "e"];
  const name = fc.constantFrom(...names);
  const moves = fc.array(fc.tuple(name, fc.constantFrom("", "ghost", ...names)), { maxLength: 12 });
  const totalsAreRight = (ledger) => {
    const isUnder = (low, top) =>
      low === top || (low && isUnder(ledger.namespaces.get(low).parent, top));
    for (const top of names) {
      const below = [...ledger.charges.values()].filter(({ namespace }) => isUnder(namespace, top));
      const sum = sumVectors(below.map(({ reserved }) => usageOf(reserved.amounts)));
      expect(amountOf(ledger.subtreeUsage(top), "requests.cpu")).toBe(
        amountOf(sum, "requests.cpu"),
      );
    }
  };
  const order = fc.shuffledSubarray(names, { minLength: names.length });

  const property = fc.property(moves, moves, order, (first, second, arrival) => {
    const world = new World(Object.fromEntries(names.map((each) => [each, ""])));
    const replica = new Ledger(new Memory());
    for (const [at, each] of names.entries()) world.create(podAt(`${each}/x`, requests(2 ** at)));
    for (const charge of world.ledger.charges.values()) replica.charges.put(charge);
    for (const batch of [first, second]) {
      world.memory.keep();
      for (const [child, parent] of batch) world.place({ [child]: parent });
      for (const each of arrival) replica.namespaces.put(world.ledger.namespaces.get(each));
      totalsAreRight(world.ledger);
      totalsAreRight(replica);
    }
    world.memory.undo(0);
    totalsAreRight(world.ledger);
  });
  fc.assert(property, { seed: SEED, numRuns: 80 });
});
