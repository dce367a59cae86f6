import { once } from "node:events";
import { cleanUp, eventually, testCluster, testDatabase } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { Metadata } from "nice-grpc";
import { beforeAll, expect, test } from "vitest";
import { admin, behindProxy, PATIENT, startCapacity } from "./testing/harness.ts";
import * as objects from "./testing/objects.ts";

const { deployment, inPool, MACHINE, machineDeployment, pod, POOL_LABEL, role, targetOf } = objects;
const SURPLUS = "paddock.dev/surplus";
const CAPI = "cluster.x-k8s.io";

let cluster;
let hand;
beforeAll(async () => {
  cluster = await testCluster({ cloud: true });
  hand = await admin(cluster);
});

const until = (check) => eventually(check, PATIENT);
const taintsOn = (node) => (node.spec.taints ?? []).map(({ key }) => key);
const finish = (one) =>
  hand.patch(one, { metadata: { annotations: { "paddock.dev/exit-code": "0" } } });

/** A MachineDeployment whose nodes are up, and the definition of a pool that targets it. */
async function farm(name, replicas, bootTime?) {
  const target = machineDeployment(name, replicas, bootTime);
  await hand.create(target);
  const list = async (type, labelSelector) => (await hand.kube.list(type, { labelSelector })).items;
  const nodes = () => list({ apiVersion: "v1", kind: "Node" }, `${POOL_LABEL}=${name}`);
  const names = async () => (await nodes()).map(({ metadata }) => metadata.name);
  const machines = () => list(MACHINE, `${CAPI}/deployment-name=${name}`);
  const up = (length) =>
    until(async () => {
      expect((await nodes()).map(taintsOn)).toEqual(Array.from({ length }, () => []));
      expect((await machines()).filter(({ status }) => status?.nodeRef)).toHaveLength(length);
    });
  await up(replicas);
  return {
    target,
    up,
    nodes,
    names,
    replicas: async () => (await hand.get(target)).spec.replicas,
    named: async () =>
      (await machines()).filter(({ metadata }) => metadata.annotations[`${CAPI}/delete-machine`]),
    pool: (rules = {}, rest = {}) => ({
      name,
      shape: { resources: { cpu: "8", memory: "32Gi" }, labels: { [POOL_LABEL]: name } },
      rules: { maxSize: 10, ...rules },
      target: targetOf(target),
      coolDown: {},
      ...rest,
    }),
  };
}

async function pending(...pods) {
  await hand.create(...pods);
  cleanUp(async () => {
    await Promise.allSettled(pods.map(hand.remove));
  });
  for (const one of pods.filter(({ spec }) => !spec.nodeName)) {
    await until(async () =>
      expect((await hand.get(one)).status.conditions).toMatchObject([{ reason: "Unschedulable" }]),
    );
  }
  return pods;
}

const sizes = (resizes) => resizes.map(({ fromSize, toSize }) => [fromSize, toSize]);

test("pending pods grow a pool by the right number once, and it shrinks when they finish", async () => {
  const ci = await farm("ci", 0, "2s");
  const pods = await pending(...[1, 2, 3, 4, 5].map((n) => pod(`job-${n}`, "3", inPool("ci"))));
  // With no more rights than the manual asks for.
  await hand.create(
    ...role(
      "scaler",
      [CAPI, "machinedeployments/scale", "get", "patch"],
      [CAPI, "machines", "list", "patch"],
    ),
  );
  const service = await startCapacity({ kubeconfigPath: await cluster.kubeconfigFor("scaler") });
  // The cool-down is off only later, so that a node which is slow to get its pods is not removed.
  await service.client.createPool({ pool: ci.pool({}, { coolDown: { seconds: 3600 } }) });

  const homes = await until(async () => {
    const bound = await Promise.all(pods.map(async (one) => (await hand.get(one)).spec.nodeName));
    expect(bound).not.toContain(undefined);
    expect((await service.pool("ci")).status).toMatchObject({
      active: { nodes: 3 },
      scheduledPods: 5,
    });
    return bound;
  });
  expect(await service.resizes("ci")).toMatchObject([
    { fromSize: 0, toSize: 3, reason: "AUTO_SCALED", caller: { name: "paddock" } },
  ]);

  await Promise.all(pods.slice(1).map(finish));
  await until(async () => expect((await service.sizing("ci")).blocker?.reason).toBe("COOL_DOWN"));
  expect(await ci.replicas()).toBe(3);
  await service.client.updatePool({ pool: { name: "ci", coolDown: {} } });
  await until(async () => expect(await ci.names()).toEqual([homes[0]]));
  expect((await hand.get(pods[0])).status.phase).toBe("Running");

  await finish(pods[0]);
  await until(async () => expect(await ci.names()).toEqual([]));
  await until(async () => expect((await service.resizes("ci")).at(-1).toSize).toBe(0));
  const [, ...shrinks] = await service.resizes("ci");
  expect(new Set(shrinks.flatMap(({ nodes }) => nodes))).toEqual(new Set(homes));
  const types = (await service.events("ci")).map(({ type }) => type);
  expect(types.slice(0, 4)).toEqual([
    "pool.created",
    "pool.short",
    "pool.resized",
    "pool.satisfied",
  ]);
  expect(await (await service.admin("/metrics")).text()).toMatch(
    /^paddock_capacity_resizes_total{pool="ci",direction="up",outcome="done".*} 1$/m,
  );
});

test("a resize is checked against the rules and the target's version, and happens once", async () => {
  const lab = await farm("lab", 1);
  const { client, ...service } = await startCapacity(cluster);
  await client.createPool({ pool: lab.pool({ minSize: 1, maxSize: 4, autoScaling: false }) });
  const resize = (size, rest = {}) => client.resizePool({ name: "lab", size, ...rest });

  expect(await refusal(resize(-5))).toMatchObject({
    reason: "INVALID_FIELD",
    message: "size: is -5, and must be from 0 to 100000",
  });
  expect(await refusal(resize(undefined))).toMatchObject({ message: "size: is required" });
  for (const size of [0, 5]) {
    expect(await refusal(resize(size))).toMatchObject({
      reason: "SIZE_OUTSIDE_RULES",
      message: expect.stringContaining("from 1 to 4"),
    });
  }
  const { etag } = (await resize(4, { validateOnly: true })).pool;
  expect(await lab.replicas()).toBe(1);
  await hand.patch(lab.target, { spec: { replicas: 2 } });
  expect(await refusal(resize(3, { etag }))).toMatchObject({ reason: "ETAG_MISMATCH" });

  const request = { etag: (await service.pool("lab")).etag, requestId: "grow" };
  expect(await resize(3, request)).toMatchObject({ pool: { size: 3 }, resize: { fromSize: 2 } });
  expect(await lab.replicas()).toBe(3);
  await resize(4);
  expect((await resize(3, request)).resize).toMatchObject({ fromSize: 2, toSize: 3 });
  expect(await lab.replicas()).toBe(4);
  expect(await service.resizes("lab")).toMatchObject([
    { toSize: 2, reason: "EXTERNAL" },
    { toSize: 3, reason: "REQUESTED", caller: { name: "local" } },
    { toSize: 4, reason: "REQUESTED" },
  ]);

  await lab.up(4);
  const busy = (await lab.names()).slice(0, 2);
  await pending(...busy.map((nodeName) => pod(`on-${nodeName}`, "1", { nodeName })));
  await until(async () => expect((await service.pool("lab")).status.scheduledPods).toBe(2));
  expect(await refusal(resize(1))).toMatchObject({ reason: "NOT_ENOUGH_IDLE_NODES" });
  await resize(2);
  await until(async () => expect(await lab.names()).toEqual(busy));
});

/** Lets the service's nth patch reach the cluster, and keeps the answer from it for good. */
function freezeAfterPatch(server, nth) {
  const prototype = Object.getPrototypeOf(hand.kube);
  const { patch } = prototype;
  let patches = 0;
  cleanUp(() => {
    prototype.patch = patch;
  });
  return new Promise<void>((frozen) => {
    prototype.patch = async function (ref, body, options) {
      const answer = await patch.call(this, ref, body, options);
      if (this.server !== server || options.dryRun || ++patches !== nth) return answer;
      frozen();
      await once(options.signal, "abort");
      throw options.signal.reason;
    };
  });
}

async function crashWhileShrinking(name, nth) {
  const pool = await farm(name, 2);
  const [kept, idle] = await pool.names();
  await pending(pod(`${name}-keeper`, "1", { nodeName: kept }));
  const link = await behindProxy(cluster);
  const frozen = freezeAfterPatch(link.server, nth);
  const first = await startCapacity(link);
  await first.client.createPool({ pool: pool.pool() });
  await frozen;
  await first.stop();
  return {
    pool,
    kept,
    idle,
    restart: () => startCapacity(cluster, { flags: { dataDir: first.dataDir } }),
  };
}

test.each([
  ["marking the node", 1],
  ["naming its machine", 2],
  ["lowering the size", 3],
])("a shrink that is cut short after %s is finished, once", async (_, nth) => {
  const { pool, kept, idle, restart } = await crashWhileShrinking(`crash-${nth}`, nth);
  const service = await restart();
  await until(async () => expect(await pool.names()).toEqual([kept]));
  await until(async () =>
    expect(await service.resizes(`crash-${nth}`)).toMatchObject([
      { fromSize: 2, toSize: 1, reason: "AUTO_SCALED", nodes: [idle] },
    ]),
  );
});

test("a shrink that landed unheard is not undone because the size has fallen further", async () => {
  const { pool, restart } = await crashWhileShrinking("overtaken", 3);
  await hand.patch(pool.target, { spec: { replicas: 0 } });
  const service = await restart();
  await until(async () =>
    expect((await service.resizes("overtaken")).slice(0, 2)).toMatchObject([
      { fromSize: 2, toSize: 1, reason: "AUTO_SCALED" },
      { fromSize: 1, toSize: 0, reason: "EXTERNAL" },
    ]),
  );
});

test("a pod that lands on a named node saves it", async () => {
  const { pool, idle, restart } = await crashWhileShrinking("late", 2);
  expect(await pool.named()).toHaveLength(1);
  await pending(pod("latecomer", "1", { nodeName: idle }));
  const service = await restart();
  await until(() => expect(service.logs.join()).toContain(`node ${idle} runs a pod`));
  expect((await pool.nodes()).map(taintsOn)).toEqual([[], []]);
  expect(await pool.named()).toEqual([]);
  expect(await pool.replicas()).toBe(2);
});

test("a mark that no resize accounts for is taken off", async () => {
  const pool = await farm("restored", 1);
  const [node] = await pool.nodes();
  await hand.patch(node, {
    spec: { taints: [{ key: SURPLUS, value: "paddock", effect: "NoSchedule" }] },
  });
  const { client } = await startCapacity(cluster);
  await client.createPool({ pool: pool.pool({ autoScaling: false }) });
  await until(async () => expect(taintsOn(await hand.get(node))).toEqual([]));
});

test("while its view is stale the service says so, and does not scale", async () => {
  const pool = await farm("cut-off", 0);
  const [rights, binding] = role("blinded", [CAPI, "machinedeployments/scale", "get", "patch"]);
  await hand.create(rights, binding);
  const kubeconfigPath = await cluster.kubeconfigFor("blinded");
  const link = await behindProxy({ ...cluster, kubeconfigPath });
  const { client, ...service } = await startCapacity(link);
  await client.createPool({ pool: pool.pool() });
  await until(async () => expect((await service.pool("cut-off")).size).toBe(0));

  // Only the pods go out of sight, so the target could still be written.
  await hand.patch(rights, {
    rules: rights.rules.filter(({ resources }) => resources[0] !== "pods"),
  });
  await until(() =>
    expect(cluster.kubectl(["get", "pods", "--as=blinded"])).rejects.toThrow("forbidden"),
  );
  link.cut();
  link.heal();
  await until(async () =>
    expect((await client.listPools({})).freshness).toMatchObject({
      stale: true,
      message: expect.stringMatching(/^Pod: .*forbidden/),
      staleTime: expect.any(Date),
    }),
  );
  const demand = { pool: "cut-off", count: 2, wholeNodes: true };
  // The second claim's expiry shows that the leader has had time to act on the first.
  const witness = { name: "witness", demand, ttl: { nanos: 5e8 } };
  await client.putClaims({ claims: [{ name: "waiters", demand }, witness] });
  await until(async () => expect(await service.events("local/witness")).toHaveLength(2));
  expect(await service.sizing("cut-off")).toMatchObject({
    recommendedSize: 2,
    blocker: { reason: "VIEW_STALE" },
  });
  expect(await refusal(client.resizePool({ name: "cut-off", size: 1 }))).toMatchObject({
    reason: "VIEW_STALE",
  });
  expect(await (await service.admin("/metrics")).text()).toMatch(
    /^paddock_capacity_cluster_synced.* 0$/m,
  );
  expect((await service.admin("/readyz")).status).toBe(200);
  expect(await pool.replicas()).toBe(0);

  await hand.patch(rights, { rules: rights.rules });
  await until(async () => expect(sizes(await service.resizes("cut-off"))).toEqual([[0, 2]]));
  expect((await client.listPools({})).freshness.stale).toBe(false);
});

test("any other /scale target only grows, and one that fails says why", async () => {
  const target = deployment("fleet", 0, pod("vm", "1"), { paused: true });
  const { client, ...service } = await startCapacity(cluster);
  const rules = { minSize: 2, maxSize: 5 };
  const shape = { resources: { cpu: "8" } };
  await client.createPool({ pool: { name: "vms", shape, rules, target: targetOf(target) } });
  await until(async () =>
    expect((await service.sizing("vms")).blocker).toMatchObject({
      reason: "TARGET_FAILED",
      message: expect.stringContaining("not found"),
      ref: "deployment/default/fleet",
    }),
  );
  expect(await refusal(client.resizePool({ name: "vms", size: 3 }))).toMatchObject({
    reason: "TARGET_FAILED",
  });

  await hand.create(target);
  await until(async () => expect(sizes(await service.resizes("vms"))).toEqual([[0, 2]]));
  await client.resizePool({ name: "vms", size: 4 });
  expect(await refusal(client.resizePool({ name: "vms", size: 3 }))).toMatchObject({
    reason: "CANNOT_SHRINK",
  });
  expect((await hand.get(target)).spec.replicas).toBe(4);
});

test.each([
  ["name its machine is undone", "unnamed", ["get", "patch"], ["list"], true],
  ["write the size touches no node", "unwritten", ["get"], ["list", "patch"], false],
])("a shrink that may not %s", async (_, name, onScale, onMachines, touched) => {
  const pool = await farm(name, 1);
  const [before] = await pool.nodes();
  await hand.create(
    ...role(
      name,
      [CAPI, "machinedeployments/scale", ...onScale],
      [CAPI, "machines", ...onMachines],
    ),
  );
  const { client } = await startCapacity({ kubeconfigPath: await cluster.kubeconfigFor(name) });
  await client.createPool({ pool: pool.pool({ autoScaling: false }) });
  expect(await refusal(client.resizePool({ name, size: 0 }))).toMatchObject({
    reason: "TARGET_FAILED",
    message: expect.stringContaining("forbidden"),
  });
  const [after] = await pool.nodes();
  expect(after.metadata.resourceVersion !== before.metadata.resourceVersion).toBe(touched);
  expect([taintsOn(after), await pool.named(), await pool.replicas()]).toEqual([[], [], 1]);
});

test("demand grows a pool in its caller's trace, and only a pin outlasts it", async () => {
  const pool = await farm("gpu", 0);
  const { client, ...service } = await startCapacity(cluster);
  await client.createPool({ pool: pool.pool() });
  const traceId = "4bf92f3577b34da6a3ce929d0e0e4736";
  const metadata = Metadata({ traceparent: `00-${traceId}-00f067aa0ba902b7-01` });
  const claim = { name: "waiters", demand: { pool: "gpu", count: 2, wholeNodes: true } };
  await client.putClaims({ claims: [claim] }, { metadata });
  const arrivals = await until(async () => {
    const joined = (await service.events(/^gpu-/)).filter(({ type }) => type === "node.joined");
    expect(joined).toHaveLength(2);
    return joined;
  });
  const resized = await until(async () => {
    const found = (await service.events("gpu")).filter(({ resize }) => resize);
    expect(found).toHaveLength(1);
    return found;
  });
  for (const { traceparent } of [...arrivals, ...resized]) expect(traceparent).toContain(traceId);

  const [pinned] = await pool.names();
  const lapsing = { ...claim, demand: { ...claim.demand, count: 1 }, ttl: { nanos: 1e6 } };
  await client.putClaims({ claims: [{ name: "held", pin: { node: pinned } }, lapsing] });
  await until(async () => expect(await pool.names()).toEqual([pinned]));
  expect((await service.events("local/waiters")).at(-1).type).toBe("claim.expired");
  await client.releaseClaims({ names: ["held"] });
  await until(async () => expect(await pool.names()).toEqual([]));
});

test("a drain waits while the pool grows for its pods", async () => {
  const pool = await farm("web", 1);
  const [node] = await pool.names();
  await hand.create(deployment("site", 1, pod("site", "6", inPool("web"))));
  const { client, ...service } = await startCapacity(cluster);
  await until(async () => expect((await service.node(node)).podCount).toBe(1));
  await client.createPool({ pool: pool.pool({ maxSize: 1 }) });
  await until(async () => expect((await service.pool("web")).size).toBe(1));
  const ask = async () =>
    (await client.putClaims({ claims: [{ name: "reboot", drain: { node } }] })).results[0];

  expect((await ask()).blocker).toMatchObject({
    reason: "NO_ROOM",
    message: expect.stringMatching(/default\/site-.*--allow-pending/),
  });
  await client.updatePool({ pool: { name: "web", rules: { maxSize: 2 } } });
  await until(async () => expect((await ask()).granted).toBe(true));
  expect(await service.node(node)).toMatchObject({ draining: true });
  await until(async () => expect(sizes(await service.resizes("web"))).toEqual([[1, 2]]));

  await client.releaseClaims({ names: ["reboot"] });
  await until(async () => expect(await pool.names()).toEqual([node]));
});

test("any replica takes a resize, and one carries it out", async () => {
  const pool = await farm("shared", 0);
  const flags = { databaseUrl: await testDatabase(), heartbeat: "2s" };
  const leader = await startCapacity(cluster, { flags });
  const other = await startCapacity(cluster, { flags });
  await other.client.createPool({ pool: pool.pool({ autoScaling: false }) });
  const resize = (size) =>
    until(() => other.client.resizePool({ name: "shared", size, requestId: `to-${size}` }));
  await resize(1);
  expect((await leader.pool("shared")).size).toBe(1);
  await leader.stop();
  await resize(2);
  expect(sizes(await other.resizes("shared"))).toEqual([
    [0, 1],
    [1, 2],
  ]);
  expect(await pool.replicas()).toBe(2);
});
