// Maintenance beside leasing, capacity and graph, each in a process of its own.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { readBundle } from "@paddock/bundles";
import { refOf } from "@paddock/kube";
import { otlpReceiver, runPaddock, tempDir } from "@paddock/testing";
import { beforeAll, describe, expect, test } from "vitest";
import { addPool, nodesOf, POOL_LABEL, startFleet, until } from "../support/fleet/index.ts";

const NODE = { apiVersion: "v1", kind: "Node" };
const JOBS = { apiVersion: "batch/v1", kind: "Job", namespace: "default" };
const OWNER = "paddock-maintenance";
const example = (name) =>
  fileURLToPath(new URL(`../../examples/firmware-job/${name}`, import.meta.url));

const CONFIG = {
  intervals: { requeue: "1m" },
  paddock: { drain: { revokeAfter: "2s" } },
  instances: {
    check: [{ name: "due", type: "hasLabel", config: { key: "due" } }],
    trigger: ["drain", "uncordon"].map((action) => ({
      name: action,
      type: "eviction",
      config: { action },
    })),
  },
  profiles: [
    {
      name: "reboot",
      operational: { transitions: [{ check: "due", next: "in-maintenance" }] },
      "in-maintenance": {
        enter: "drain",
        transitions: [{ check: "!due", trigger: "uncordon", next: "operational" }],
      },
    },
  ],
};

let fleet, receiver, maintenance, leasing, capacity, graph;
beforeAll(async () => {
  receiver = await otlpReceiver();
  const pools = ["round", "revoked", "asked", "crash"];
  const resources = pools.map((pool) => ({ type: `${pool}-node`, paddock: { pool } }));
  fleet = await startFleet(
    {
      maintenance: { config: CONFIG },
      leasing: { config: { resources } },
      capacity: {},
      graph: {},
    },
    { env: { OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url, OTEL_BSP_SCHEDULE_DELAY: "200" } },
  );
  ({ maintenance, leasing, capacity, graph } = fleet.paddock);
});

const paddock = (...args) => runPaddock(args, { env: fleet.env });
const create = (object) => until(() => fleet.kube.create(refOf(object), object));
const label = (name, labels) => fleet.kube.patch({ ...NODE, name }, { metadata: { labels } });
const isCordoned = async (name) =>
  (await fleet.kube.get({ ...NODE, name })).spec.unschedulable === true;

async function ask(nodes, terms = {}, options = {}) {
  const asked = { nodes, reason: "a test", ...terms };
  return (await until(() => maintenance.requestMaintenance(asked, options))).request.id;
}

const waitsFor = (name, blocker) =>
  until(async () => {
    const { node } = await maintenance.explainNode({ name });
    expect(node.blockers).toMatchObject([blocker]);
    return node.blockers[0];
  });

const leaseOn = (name) => until(() => leasing.acquire({ names: [name], owner: "ann" }));

/** All that maintenance has of some nodes, in any service. */
async function holdings(...nodes) {
  const mine = (text) => nodes.some((node) => text.includes(node));
  const states = await Promise.all(nodes.map((name) => maintenance.explainNode({ name })));
  const named = (what, names) => names.filter(mine).map((name) => `${what} ${name}`);
  const { items: jobs } = await fleet.kube.list(JOBS);
  return [
    ...named(
      "lease",
      (await leasing.listClaims({ owner: OWNER })).claims.map((c) => c.resource),
    ),
    ...named(
      "drain",
      (await capacity.listClaims({ owner: OWNER })).claims.map((c) => c.drain.node),
    ),
    ...states.flatMap(({ node }) => (node.slot ? `slot ${node.name}` : [])),
    ...states.flatMap(({ node }) => (node.cordoned ? `cordon ${node.name}` : [])),
    ...named(
      "set",
      (await graph.listSets({})).sets.map(({ name }) => name.slice(0, -13)),
    ),
    ...named(
      "job",
      jobs.map(({ metadata }) => metadata.name),
    ),
  ];
}

const untilNothingHeld = (...nodes) =>
  until(async () => expect(await holdings(...nodes)).toEqual([]));

/** One pod that needs most of a node of the pool. */
async function fill(pool) {
  const labels = { app: pool };
  const containers = [{ name: "main", image: "none", resources: { requests: { cpu: "6" } } }];
  const template = {
    metadata: { labels },
    spec: { nodeSelector: { [POOL_LABEL]: pool }, containers },
  };
  const metadata = { name: pool, namespace: "default" };
  const spec = { selector: { matchLabels: labels }, template };
  await create({ apiVersion: "apps/v1", kind: "Deployment", metadata, spec });
  const whereabouts = async () => {
    const pods = { apiVersion: "v1", kind: "Pod", namespace: "default" };
    const { items } = await fleet.kube.list(pods, { labelSelector: `app=${pool}` });
    return items.map((pod) => pod.spec.nodeName);
  };
  await until(async () => {
    const { nodes } = await capacity.listNodes({ pool });
    expect(nodes.filter(({ idle }) => !idle)).toHaveLength(1);
  });
  return whereabouts;
}

describe.concurrent("each link", () => {
  test("a rollout goes round a leased node, which it then takes ahead of a waiter", async () => {
    const [leased, idle] = await addPool(fleet, "round", 2);
    const lease = await leaseOn(leased);
    const notices = [];
    lease.onNotice((notice) => notices.push(notice));
    const waiter = leaseOn(leased);
    const id = await ask([leased, idle]);
    await waitsFor(idle, { reason: "REQUESTER" });
    expect(await holdings(leased, idle)).toEqual(
      ["lease", "drain", "slot", "cordon"].map((what) => `${what} ${idle}`),
    );
    expect(notices).toEqual([]);

    await maintenance.completeNodes({ request: id, nodes: [idle] });
    await until(() => expect(notices).toMatchObject([{ resource: leased, reason: "a test" }]));
    await waitsFor(leased, { reason: "RESOURCE_HELD", ref: `lease/${lease.id}` });
    expect(await holdings(leased)).toEqual([`lease ${leased}`]);

    await lease.release();
    await waitsFor(leased, { reason: "REQUESTER" });
    await maintenance.completeNodes({ request: id, nodes: [leased] });
    await (await waiter).release();
    await untilNothingHeld(leased, idle);
  });

  test("a profile's deadline revokes a lease before its node is cordoned", async () => {
    const [node] = await addPool(fleet, "revoked", 1);
    const lease = await leaseOn(node);
    await label(node, { "cloud.sap/maintenance-profile": "reboot", due: "yes" });
    await until(async () => expect(await isCordoned(node)).toBe(true));
    const { lease: ended } = await leasing.getLease({ id: lease.id });
    expect(ended.endReason).toBe("END_REASON_REVOKED");
    await label(node, { due: null });
    await untilNothingHeld(node);
  });

  test("a pool grows before a drain, and shrinks after it", async () => {
    const [node] = await addPool(fleet, "elastic", 1, { maxSize: 2 });
    const whereabouts = await fill("elastic");
    const id = await ask([node]);
    await waitsFor(node, { reason: "REQUESTER" });
    const [added] = (await nodesOf(fleet, "elastic")).filter((name) => name !== node);
    const { slot } = (await maintenance.explainNode({ name: node })).node;
    const { metadata } = await fleet.kube.get({ ...NODE, name: added });
    expect(Date.parse(metadata.creationTimestamp)).toBeLessThan(slot.startTime.getTime());
    await until(async () => expect(await whereabouts()).toEqual([added]));
    await maintenance.completeNodes({ request: id, nodes: [node] });
    await until(async () => expect(await nodesOf(fleet, "elastic")).toEqual([added]));
  });
});

// One at a time, since the end of any test stops the commands that are running.
describe("from the command line", () => {
  test("a pool that cannot grow names --allow-pending, which goes ahead", async () => {
    const [node] = await addPool(fleet, "fixed", 1);
    await fill("fixed");
    const id = await ask([node]);
    const blocker = await waitsFor(node, { reason: "NO_ROOM", ref: "pool/fixed" });
    expect(blocker.message).toContain("--allow-pending");
    expect(await isCordoned(node)).toBe(false);
    await maintenance.cancelRequest({ id });
    await untilNothingHeld(node);
    const flags = ["--reason=now", "--allow-pending", "--wait"];
    expect(await paddock("maintenance", "request", node, ...flags)).toMatchObject({
      code: 0,
      stdout: `${node}\n`,
    });
  });

  test("the firmware example runs on each node, and leaves nothing", async () => {
    const nodes = await addPool(fleet, "flashed", 2);
    const work = ["--run", example("flash"), "--verify", example("check"), "--wait"];
    const flags = ["--reason=bios", "--max-unavailable=2", ...work];
    const { code, stdout, stderr } = await paddock("maintenance", "request", ...nodes, ...flags);
    expect(code, stderr).toBe(0);
    expect(stdout.trim().split("\n").sort()).toEqual(nodes.map((node) => `${node} done`).sort());
    await untilNothingHeld(...nodes);
    const told = JSON.stringify(await maintenance.listHistory({ node: nodes[0] }));
    expect(told).toContain("hold.verifying");
    expect(told).not.toContain("busybox");
  });

  test("a failed verification keeps the node out, and a Secret is refused", async () => {
    const [node] = await addPool(fleet, "broken", 1);
    const [{ json }] = (await readBundle([example("check")])).manifests;
    const job = JSON.parse(json);
    job.spec.backoffLimit = 0;
    job.spec.template.metadata = { annotations: { "paddock.dev/exit-code": "1" } };
    const file = join(tempDir(), "check.json");
    const flags = [node, "--reason=bios", "--on-failure=return", "--exec=true", "--verify", file];

    writeFileSync(file, '{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}}');
    const refused = await paddock("maintenance", "request", ...flags);
    expect(refused.stderr).toContain("check.json:1: is a Secret");

    writeFileSync(file, JSON.stringify(job));
    const { code, stdout } = await paddock("maintenance", "request", ...flags);
    expect([code, stdout]).toEqual([1, expect.stringContaining(`${node} failed`)]);
    await waitsFor(node, { reason: "QUARANTINED" });
    const kept = (await holdings(node)).map((each) => each.split(" ")[0]);
    expect(kept).toEqual(["lease", "drain", "slot", "cordon", "set", "job"]);
    await paddock("maintenance", "cancel", node);
    await untilNothingHeld(node);
  });

  test("`paddock why` goes from a lease to a node, its budget, a drain and its PDB", async () => {
    const [guarded, wanted] = await addPool(fleet, "asked", 2);
    const labels = { app: "guarded" };
    const containers = [{ name: "main", image: "none" }];
    for (const nodeName of [guarded, wanted]) {
      const metadata = { name: `on-${nodeName}`, namespace: "default", labels };
      await create({ apiVersion: "v1", kind: "Pod", metadata, spec: { nodeName, containers } });
    }
    await create({
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: { name: "guard", namespace: "default" },
      spec: { minAvailable: 2, selector: { matchLabels: labels } },
    });
    const budget = { name: "asked", selector: `${POOL_LABEL}=asked`, maxUnavailable: "1" };
    await maintenance.putBudget({ budget });
    await until(async () => {
      const pod = { apiVersion: "v1", kind: "Pod", namespace: "default", name: `on-${guarded}` };
      expect((await fleet.kube.get(pod)).status.phase).toBe("Running");
    });
    const first = await ask([guarded], { drain: { skipPreflight: true } });
    await waitsFor(guarded, { reason: "PDB" });
    const second = await ask([wanted]);
    const withdrawal = new AbortController();
    const waiter = leasing.acquire(
      { names: [wanted], owner: "ava" },
      { signal: withdrawal.signal },
    );
    const id = await until(async () => {
      const [lease] = (await leasing.listLeases({ owner: "ava" })).leases;
      expect(lease.queue.blocker.ref).toBe(`node/${wanted}`);
      return lease.id;
    });
    await waitsFor(wanted, { reason: "BUDGET" });

    const { stdout } = await paddock("why", `lease/${id}`);
    const chain = [`lease/${id}`, `node/${wanted}`, "budget/asked", `node/${guarded}`];
    expect(stdout).toMatch(
      new RegExp([...chain, "poddisruptionbudget/default/guard"].join(".*"), "s"),
    );
    withdrawal.abort();
    await Promise.allSettled([waiter]);
    for (const each of [second, first]) await maintenance.cancelRequest({ id: each });
  });
});

describe("faults", () => {
  const STEPS = [
    { leasing: "PutClaims" },
    { capacity: "PutClaims" },
    { graph: "ApplySet" },
    { graph: "DeleteSet" },
    { leasing: "ReleaseClaims", capacity: "ReleaseClaims" },
  ];
  let node, work;
  beforeAll(async () => {
    [node] = await addPool(fleet, "crash", 1);
    work = { run: (await readBundle([example("flash")])).manifests };
    await until(() => leasing.getResource({ name: node }));
    for (const { id } of (await maintenance.listRequests({ unfinished: true })).requests) {
      await maintenance.cancelRequest({ id });
    }
    await until(async () => {
      for (const service of [leasing, capacity]) {
        expect((await service.listClaims({ owner: OWNER })).claims).toEqual([]);
      }
    });
  });

  async function applies() {
    const { runs } = await graph.listRuns({ pageSize: 1000 });
    return runs.filter(({ name, kind }) => name.includes(node) && kind === "RUN_KIND_APPLY").length;
  }

  test("each step names the neighbour that is down, and all are in the request's trace", async () => {
    const caller = { traceId: "a".repeat(32), spanId: "b".repeat(16), traceFlags: 1 };
    await fleet.kill("leasing", "capacity", "graph");
    const id = await ask([node], { work }, { context: trace.setSpanContext(ROOT_CONTEXT, caller) });
    for (const name of ["leasing", "capacity", "graph"]) {
      await waitsFor(node, { reason: `${name.toUpperCase()}_UNAVAILABLE`, ref: `service/${name}` });
      expect(await isCordoned(node)).toBe(name === "graph");
      await fleet.start(name);
    }
    await maintenance.untilDone(id);
    await untilNothingHeld(node);
    await until(() => {
      const spans = receiver.spans().filter(({ traceId }) => traceId === caller.traceId);
      const calls = spans.map(({ service, name }) => `${service} ${name.split("/").at(-1)}`);
      const wanted = [
        "leasing PutClaims",
        "capacity PutClaims",
        "graph ApplySet",
        "graph DeleteSet",
      ];
      expect(calls).toEqual(expect.arrayContaining(wanted.map((call) => `paddock-${call}`)));
    });
  });

  test.each([
    ["maintenance", "request"],
    ["maintenance", "answer"],
    ["the neighbour", "request"],
    ["the neighbour", "answer"],
  ])(
    "killing %s at each call's %s leaks nothing, and runs one Job",
    async (side, at) => {
      const before = await applies();
      const steps = STEPS.map((step) =>
        Object.entries(step).map(([callee, method]) => ({
          callee,
          stop: fleet.wire("maintenance", callee).stop({ method, at }),
        })),
      );
      const id = await ask([node], { work });
      for (const calls of steps) {
        await Promise.all(calls.map(({ stop }) => stop.reached));
        const victims = side === "maintenance" ? [side] : calls.map(({ callee }) => callee);
        await fleet.kill(...victims);
        await fleet.start(...victims);
        // A dead caller's request still arrives.
        for (const { stop } of calls) (side === "maintenance" ? stop.resume : stop.drop)();
      }
      await maintenance.untilDone(id);
      await untilNothingHeld(node);
      expect(await applies()).toBe(before + 1);
    },
    120_000,
  );
});

test("the chart gave each service every power that it tried to use", () => {
  expect(fleet.refusals()).toEqual([]);
});
