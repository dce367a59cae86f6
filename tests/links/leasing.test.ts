// Leasing beside capacity, quota and graph, each in a process of its own.
import { ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { refOf } from "@paddock/kube";
import { runPaddock } from "@paddock/testing";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { addPool, addTeam, nodesOf, POOL_LABEL, taintsOn, until } from "../support/fleet/index.ts";
import { CLOUDS, startScene } from "./leasing/scene.ts";

const NODE = { apiVersion: "v1", kind: "Node" };
const limit = (type, count) => ({ hard: { [`leases.paddock.dev/${type}`]: `${count}` } });
const namesOf = ({ resources }) => resources.map(({ name }) => name);
const taintOf = ({ id }) => `paddock.dev/lease=${id}`;

let fleet;
let leasing;
beforeAll(async () => {
  fleet = await startScene();
  ({ leasing } = fleet.paddock);
});

async function createPod(name, spec) {
  const containers = [{ name: "main", image: "none" }];
  const metadata = { name, namespace: "default" };
  const pod = { apiVersion: "v1", kind: "Pod", metadata, spec: { containers, ...spec } };
  await until(() => fleet.kube.create(refOf(pod), pod));
  return refOf(pod);
}

/** Waits until leasing knows how far a type's pool can grow, and so refuses a request for more. */
function untilGrowable(type, most) {
  return until(async () => {
    const tooMany = leasing.acquire({ type, count: most + 1, timeoutMs: 0 });
    await expect(tooMany).rejects.toThrow(`the fleet has only ${most}`);
  });
}

describe.concurrent("each link", () => {
  test("a leased node is its holder's own until it is released", async () => {
    const [node] = await addPool(fleet, "own", 1);
    await fleet.untilFree("own-node", 1);
    const lease = await leasing.acquire({ type: "own-node" });
    expect(lease.resources).toMatchObject([{ name: node, labels: { [POOL_LABEL]: "own" } }]);
    expect(await taintsOn(fleet, node)).toEqual([taintOf(lease)]);

    const nodeSelector = { [POOL_LABEL]: "own" };
    const stranger = await createPod("stranger", { nodeSelector });
    const guest = await createPod("guest", { nodeSelector, tolerations: [lease.toleration] });
    await until(async () => {
      expect((await fleet.kube.get(guest)).spec.nodeName).toBe(node);
      const { conditions } = (await fleet.kube.get(stranger)).status;
      expect(conditions).toMatchObject([{ reason: "Unschedulable" }]);
    });

    await lease.release();
    await until(async () => expect((await fleet.kube.get(stranger)).spec.nodeName).toBe(node));
    expect(await fleet.claimsIn("own")).toEqual([]);
  });

  test("a node with pods goes to nobody, a cordon ends no lease, and a deletion does", async () => {
    const [busy, empty] = await addPool(fleet, "mixed", 2);
    await fleet.untilFree("mixed-node", 2);
    const pod = await createPod("resident", { nodeName: busy });
    await fleet.untilFree("mixed-node", 1);
    const waiter = fleet.ask({ names: [busy] });
    await waiter.waitsFor({ reason: "NODE_IN_USE", ref: `node/${busy}` });
    const lease = await leasing.acquire({ type: "mixed-node" });
    expect(namesOf(lease)).toEqual([empty]);

    const cordon = { metadata: { labels: { seen: "yes" } }, spec: { unschedulable: true } };
    await fleet.kube.patch({ ...NODE, name: empty }, cordon);
    await fleet.kube.delete(pod, { gracePeriodSeconds: 0 });
    await (await waiter.granted).release();
    await until(async () => {
      const { resource } = await leasing.getResource({ name: empty });
      expect(resource.labels.seen).toBe("yes");
    });
    expect((await leasing.getLease({ id: lease.id })).lease.phase).toBe("LEASE_PHASE_HELD");

    await fleet.kube.delete({ ...NODE, name: empty });
    await until(() => expect(lease.signal.aborted).toBe(true));
    const { lease: ended } = await leasing.getLease({ id: lease.id });
    expect(ended.endReason).toBe("END_REASON_NODE_GONE");
    await until(async () => {
      const { claims } = await fleet.paddock.capacity.listClaims({});
      expect(claims.filter(({ pin }) => pin?.node === empty)).toEqual([]);
    });
  });

  test("a team over its quota waits, names the quota, and holds up nobody", async () => {
    await Promise.all([addTeam(fleet, "org", limit("rig", 1)), addTeam(fleet, "other", {})]);
    await addTeam(fleet, "vision", { parent: "org" });
    const first = await leasing.acquire({ type: "rig", namespace: "org" });
    const second = fleet.ask({ type: "rig", namespace: "vision" });
    await second.waitsFor({ reason: "QUOTA_EXCEEDED", ref: "quota/org/budget" });
    const bystander = await leasing.acquire({ type: "rig", namespace: "other", count: 2 });
    await bystander.release();

    await first.release();
    const lease = await second.granted;
    expect([await fleet.charges("org"), await fleet.charges("vision")]).toEqual([[], [lease.id]]);

    const third = fleet.ask({ type: "rig", namespace: "vision" });
    await third.waitsFor({ reason: "QUOTA_EXCEEDED" });
    await fleet.paddock.quota.setQuota({ namespace: "org", name: "budget", ...limit("rig", 2) });
    await (await third.granted).release();
    await lease.release();
    await until(async () => expect(await fleet.charges("vision")).toEqual([]));
  });

  test("a Boskos client gets a tainted node, and is charged by its owner's name", async () => {
    const [[node]] = await Promise.all([
      addPool(fleet, "http", 1),
      addTeam(fleet, "ci", limit("board", 1)),
    ]);
    await fleet.untilFree("http-node", 1);
    const acquire = (type, owner) =>
      fleet.boskos(`acquire?type=${type}&state=free&dest=busy&owner=${owner}`);
    const take = (type, owner) => until(async () => JSON.parse((await acquire(type, owner)).text));

    expect(await take("http-node", "job")).toMatchObject({ name: node, owner: "job" });
    expect(await taintsOn(fleet, node)).toEqual([expect.stringMatching(/^paddock.dev\/lease=/)]);
    await fleet.boskos(`release?name=${node}&dest=dirty&owner=job`);
    await until(async () => expect(await taintsOn(fleet, node)).toEqual([]));

    const { name } = await take("board", "pull-1");
    expect((await acquire("board", "pull-2")).status).toBe(404);
    expect((await acquire("board", "nightly")).status).toBe(200);
    expect(await fleet.charges("ci")).toHaveLength(1);
    await fleet.boskos(`release?name=${name}&dest=free&owner=pull-1`);
    expect(await take("board", "pull-2")).toMatchObject({ name });
  });

  test("a queue grows its pool within its rules, and shrinking spares a leased node", async () => {
    await addPool(fleet, "elastic", 0, { maxSize: 2 });
    const type = "elastic-node";
    await untilGrowable(type, 2);
    const [kept, returned] = await Promise.all([1, 2].map(() => leasing.acquire({ type })));
    const third = fleet.ask({ type });
    await third.waitsFor({ reason: "RESOURCE_HELD" });
    await third.withdraw();
    expect(await nodesOf(fleet, "elastic")).toHaveLength(2);

    await returned.release();
    await until(async () => expect(await nodesOf(fleet, "elastic")).toEqual(namesOf(kept)));
    expect(kept.signal.aborted).toBe(false);
    await kept.release();
    await until(async () => expect(await nodesOf(fleet, "elastic")).toEqual([]));
  });

  test("the example's namespace is made for its lease, and goes with it", async () => {
    const lease = await leasing.acquire({ type: "namespace" });
    const name = `tmp-${lease.resources[0].name}`;
    const review = {
      apiVersion: "authorization.k8s.io/v1",
      kind: "SubjectAccessReview",
      metadata: {},
      spec: {
        groups: ["developers"],
        resourceAttributes: { namespace: name, verb: "create", resource: "pods" },
      },
    };
    await until(async () =>
      expect((await fleet.kube.create(refOf(review), review)).status.allowed).toBe(true),
    );

    await lease.release();
    await until(async () => {
      expect((await leasing.getTypeStatus({ type: "namespace" })).status.total).toBe(0);
    });
    const namespace = fleet.kube.get({ apiVersion: "v1", kind: "Namespace", name });
    await expect(namespace).rejects.toMatchObject({ status: 404 });
  });

  test("a cleaning bundle runs for each use, and leaves nothing", async () => {
    for (let use = 0; use < 2; use++) await (await leasing.acquire({ type: "desk" })).release();
    await fleet.untilFree("desk", 1);
    const { runs } = await fleet.paddock.graph.listRuns({ name: "paddock.lease-clean-desk-1" });
    expect(runs.filter(({ kind }) => kind === "RUN_KIND_APPLY")).toHaveLength(2);
    expect(await fleet.notes("desk")).toEqual([]);
  });

  test("a bundle has only its service account's rights", async () => {
    const waiter = fleet.ask({ type: "forbidden" });
    await waiter.waitsFor({ reason: "RESOURCE_OUT_OF_SERVICE" });
    await waiter.withdraw();
    const { resources } = await leasing.listResources({ type: "forbidden" });
    expect(resources[0].failure.message).toContain("system:serviceaccount:default:nobody");
    expect(await fleet.notes("forbidden")).toEqual([]);
  });
});

// On its own, since a call that carries several requests' claims is in the trace of the first.
test("an acquire that grows a pool and runs a set-up is one connected trace", async () => {
  await Promise.all([
    addPool(fleet, "traced", 0, { maxSize: 1 }),
    addTeam(fleet, "tracers", limit("traced-node", 1)),
  ]);
  await untilGrowable("traced-node", 1);
  const caller = { traceId: "a".repeat(32), spanId: "b".repeat(16), traceFlags: 1 };
  const context = trace.setSpanContext(ROOT_CONTEXT, caller);
  const lease = await leasing.acquire({ type: "traced-node", namespace: "tracers" }, { context });
  await lease.release();

  await until(() => {
    const spans = fleet.receiver.spans().filter(({ traceId }) => traceId === caller.traceId);
    const byId = new Map(spans.map((span) => [span.spanId, span]));
    const pathTo = (span) => {
      if (!span) return "LOST";
      const step = `${span.service.replace("paddock-", "")}:${span.name.replace(/paddock\S*[./]/, "")}`;
      if (span.parentSpanId === caller.spanId) return step;
      return `${pathTo(byId.get(span.parentSpanId))} > ${step}`;
    };
    const paths = spans.map(pathTo).join("\n");
    expect(paths).not.toContain("LOST");
    expect(paths).toMatch(/^leasing:AcquireLease > leasing:PutClaims > quota:PutClaims$/m);
    expect(paths).toMatch(
      /^leasing:AcquireLease > .*capacity:PutClaims > .*capacity:publish joined > leasing:process joined/m,
    );
    expect(paths).toMatch(
      /^leasing:AcquireLease > .*leasing:setup traced-node > .*graph:ApplySet/m,
    );
  });
});

test("`paddock why` follows a waiter through quota to the lease that uses it up", async () => {
  await addTeam(fleet, "curious", limit("rig", 1));
  const held = await leasing.acquire({ type: "rig", namespace: "curious" });
  const waiter = fleet.ask({ type: "rig", namespace: "curious", owner: "ava" });
  await waiter.waitsFor({ reason: "QUOTA_EXCEEDED" });
  const [{ id }] = (await leasing.listLeases({ owner: "ava" })).leases;
  const { stdout } = await runPaddock(["why", `lease/${id}`], { env: fleet.env });
  expect(stdout).toMatch(new RegExp(`${id}.*quota/curious/budget.*lease/${held.id}`, "s"));
  await waiter.withdraw();
  await held.release();
});

describe("faults", () => {
  // Each test has a new pool. In a shared one, a stop could catch the pin of the last test's node.
  const unused = [...CLOUDS];
  let pool;
  beforeEach(() => {
    pool = unused.shift();
    expect(pool, "CLOUDS has too few pools").toBeDefined();
  });

  const requests = () => ({
    capacity: { type: `${pool}-node` },
    quota: { type: "seat", namespace: "crash" },
    graph: { type: "scratch" },
  });
  // Each stop holds a call on each of its links at once, so that one kill serves them all.
  const asks = () => ({
    capacity: { method: "PutClaims", about: `demand:${pool}` },
    quota: { method: "PutClaims" },
    graph: { method: "DeleteSet" },
  });
  // A pin's name starts with its node's, and that with its pool's.
  const takes = () => ({
    capacity: { method: "PutClaims", about: `${pool}-` },
    graph: { method: "ApplySet" },
  });
  const returns = () => ({
    capacity: { method: "ReleaseClaims", about: `${pool}-` },
    quota: { method: "ReleaseClaims" },
    graph: { method: "DeleteSet" },
  });
  const SIDES = ["leasing", "its neighbours"];
  let setsBefore;

  beforeAll(async () => {
    await Promise.all([
      ...CLOUDS.map((name) => addPool(fleet, name, 0, { maxSize: 1 })),
      addPool(fleet, "steady", 1),
      addTeam(fleet, "crash", limit("seat", 1)),
    ]);
    await Promise.all(CLOUDS.map((name) => untilGrowable(`${name}-node`, 1)));
    setsBefore = (await fleet.paddock.graph.listSets({})).sets.length;
  });

  function stopAt(steps, at) {
    const stops = Object.entries(steps).map(([callee, step]) =>
      fleet.wire("leasing", callee).stop({ ...step, at }),
    );
    return {
      /** Kills one side once every call is held, and starts it again. */
      async crash(side, whileHeld = async () => {}) {
        const victims = side === "leasing" ? [side] : Object.keys(steps);
        await Promise.all(stops.map(({ reached }) => reached));
        await fleet.kill(...victims);
        await fleet.start(...victims);
        await whileHeld().finally(() => stops.forEach((stop) => stop.drop()));
      },
    };
  }

  const askAll = () => Object.values(requests()).map((request) => fleet.ask(request));

  async function holdings() {
    const nodes = await nodesOf(fleet, pool);
    const { leases } = await leasing.listLeases({});
    const types = Object.values(requests()).map(({ type }) => type);
    const { sets } = await fleet.paddock.graph.listSets({});
    return {
      leases: leases.filter(({ clauses }) => types.includes(clauses[0].type)).length,
      capacity: await fleet.claimsIn(pool),
      taints: await Promise.all(nodes.map((node) => taintsOn(fleet, node))),
      charges: await fleet.charges("crash"),
      notes: await fleet.notes("scratch"),
      scratch: (await leasing.getTypeStatus({ type: "scratch" })).status.total,
      sets: sets.length - setsBefore,
    };
  }
  const NOTHING = {
    leases: 0,
    capacity: [],
    taints: [],
    charges: [],
    notes: [],
    scratch: 0,
    sets: 0,
  };
  const untilNothingIsHeld = () => until(async () => expect(await holdings()).toEqual(NOTHING));

  test("neighbours that are down hold up only what needs them, which says so", async () => {
    await fleet.untilFree("steady-node", 1);
    const held = await leasing.acquire({ type: "steady-node", namespace: "crash" });
    await fleet.kill("capacity", "quota", "graph");
    const waiters = askAll();
    for (const [at, name] of Object.keys(requests()).entries()) {
      const reason = `${name.toUpperCase()}_UNAVAILABLE`;
      await waiters[at].waitsFor({ reason, ref: `service/${name}` });
    }
    await leasing.withLease({ type: "seat", timeoutMs: 0 }, () => {}, { releaseAs: "free" });
    await leasing.renewLease({ id: held.id });
    await held.release();
    const args = ["lease", "acquire", "seat", "--namespace", "crash", "--timeout", "1s"];
    const { stderr } = await runPaddock(args, { env: fleet.env });
    expect(stderr).toContain("the quota service cannot answer");

    await fleet.start("capacity", "quota", "graph");
    for (const { granted } of waiters) await (await granted).release();
    await untilNothingIsHeld();
    expect(await taintsOn(fleet, held.resources[0].name)).toEqual([]);
  });

  test.each(
    SIDES.flatMap((side) => [
      [side, "request"],
      [side, "answer"],
    ]),
  )(
    "killing %s with each call's %s on the way grants once, and leaks nothing",
    async (side, at) => {
      const [asking, taking] = [stopAt(asks(), at), stopAt(takes(), at)];
      const waiters = askAll();
      await asking.crash(side);
      await taking.crash(side);
      const leases = await Promise.all(waiters.map(({ granted }) => granted));
      const [node, seat, scratch] = leases;
      await until(async () =>
        expect(await holdings()).toEqual({
          leases: 3,
          capacity: [`pin lease/${node.id}`],
          taints: [[taintOf(node)]],
          charges: [seat.id],
          notes: [`note-${namesOf(scratch)}`],
          scratch: 1,
          sets: 1,
        }),
      );

      const returning = stopAt(returns(), at);
      await Promise.all(leases.map((lease) => lease.release()));
      await returning.crash(side);
      await untilNothingIsHeld();
    },
  );

  test.each(SIDES)("a claim that nobody heard of or wants goes, after killing %s", async (side) => {
    const claiming = stopAt({ capacity: takes().capacity, quota: asks().quota }, "answer");
    const waiters = [fleet.ask(requests().capacity), fleet.ask(requests().quota)];
    await claiming.crash(side, async () => {
      expect(await holdings()).toMatchObject({
        taints: [[expect.stringContaining("paddock.dev/lease")]],
        charges: [expect.any(String)],
      });
      await Promise.all(waiters.map(({ withdraw }) => withdraw()));
    });
    await untilNothingIsHeld();
  });

  test("a request can be withdrawn while its charge hangs", async () => {
    const stop = fleet.wire("leasing", "quota").stop({ ...asks().quota, at: "answer" });
    const waiter = fleet.ask({ ...requests().quota, owner: "leaves" });
    await stop.reached;
    const [{ id }] = (await leasing.listLeases({ owner: "leaves" })).leases;
    await waiter.withdraw();
    await until(async () => {
      expect((await leasing.getLease({ id })).lease.endReason).toMatch(/CANCELLED|TIMED_OUT/);
    });
    stop.resume();
    await untilNothingIsHeld();
  });
});

test("the chart gave each service every power that it tried to use", () => {
  expect(fleet.refusals()).toEqual([]);
});
