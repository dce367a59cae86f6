import { writeFileSync } from "node:fs";
import { connect as connectHttp2 } from "node:http2";
import { join } from "node:path";
import { connect } from "@paddock/client";
import { systemClock } from "@paddock/runtime";
import { dumpStore, loadStore } from "@paddock/store";
import { absentCluster, cleanUp, eventually, tempDir, testCluster } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { admin, behindProxy, PATIENT, startCapacity } from "./testing/harness.ts";
import {
  deployment,
  node,
  pod,
  POOL_LABEL,
  role,
  targetOf,
  titus,
  titusDefinition,
} from "./testing/objects.ts";
import { capacitySchemas } from "./store/schema.ts";

let cluster;
let hand;
beforeAll(async () => {
  cluster = await testCluster({ kubelets: true });
  hand = await admin(cluster);
  await hand.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "blue" } });
});

const until = (check) => eventually(check, PATIENT);
const taintsOn = async (one) => (await hand.get(one)).spec.taints ?? [];

/** Resolves once the simulated kubelet has made each ready. */
async function addNodes(labels, ...names) {
  const nodes = names.map((name) => node(name, labels));
  await hand.create(...nodes);
  for (const one of nodes) await until(async () => expect(await taintsOn(one)).toEqual([]));
  return nodes;
}

const inPool = (name) => ({ [POOL_LABEL]: name });

test("nodes form pools by their labels, and every pod on them counts exactly", async () => {
  await addNodes({ "cloud.google.com/gke-nodepool": "gke" }, "gke-1", "gke-2");
  await addNodes({}, "plain");
  // Namesakes in two namespaces, with no pool label and a fraction of a core.
  await hand.create(
    ...["default", "blue"].map((space) => pod("twin", "100m", { nodeName: "gke-1" }, space)),
  );
  const service = await startCapacity(cluster);

  expect(await service.pool("gke")).toMatchObject({
    origin: "ORIGIN_NODES",
    status: {
      active: { nodes: 2, requested: { cpu: "200m", pods: "2" }, free: { cpu: "15800m" } },
    },
  });
  expect(await service.node("plain")).toMatchObject({ pool: "default", idle: true });
  const paddock = connect({ server: service.address });
  cleanUp(() => paddock.close());
  expect(await paddock.capacity.fit({ manifest: pod("job", "4"), pool: "gke" })).toMatchObject({
    fits: 3,
    nodes: [
      { node: "gke-1", fits: 1, obstacle: { reason: "RESOURCES", short: { cpu: "200m" } } },
      { node: "gke-2", fits: 2 },
    ],
    freshness: { stale: false },
  });
  const metrics = await (await service.admin("/metrics")).text();
  expect(metrics).toMatch(/^paddock_capacity_pool_nodes{pool="gke",class="active".*} 2$/m);
  expect(metrics).toMatch(
    /^paddock_capacity_pool_requested{pool="gke",class="active",resource="cpu".*} 0.2$/m,
  );
});

test("claims are released while other calls are shed", async () => {
  const { client, address } = await startCapacity(cluster, { flags: { maxCalls: "1" } });
  const session = connectHttp2(`http://${address}`);
  cleanUp(() => session.destroy());
  const path = "/paddock.capacity.v1.CapacityService/ListPools";
  await until(async () => {
    // A call whose request never comes keeps its place.
    session.request({ ":method": "POST", ":path": path, "content-type": "application/grpc" });
    expect((await refusal(client.listPools({}))).reason).toBe("OVERLOADED");
  });
  await expect(client.releaseClaims({ names: ["a"] })).resolves.toEqual({});
});

test("nothing is answered before the cluster has been listed, and the cause is kept", async () => {
  const { client, ...service } = await startCapacity(
    { kubeconfigPath: await absentCluster() },
    { ready: false },
  );
  await until(async () =>
    expect(await refusal(client.listPools({}))).toMatchObject({
      reason: "VIEW_STALE",
      message: expect.stringContaining("ECONNREFUSED"),
    }),
  );
  expect((await service.admin("/readyz")).status).toBe(503);
});

test("a node's events follow it, and a restart neither loses nor repeats one", async () => {
  const [stays, goes] = await addNodes(inPool("herd"), "herd-1", "herd-2");
  let shiftMs = 0;
  const clock = { ...systemClock, now: () => Date.now() + shiftMs };
  const first = await startCapacity(cluster, { clock });
  const types = async (service, name) => (await service.events(name)).map(({ type }) => type);
  await hand.patch(stays, { metadata: { annotations: { "paddock.dev/ready": "false" } } });
  const classOf = async () => (await first.events("herd-1")).at(-1)?.node.nodeClass;
  await until(async () => expect(await classOf()).toBe("NODE_CLASS_BOOTSTRAPPING"));
  shiftMs = 16 * 60_000;
  await until(async () => expect(await classOf()).toBe("NODE_CLASS_BROKEN"));
  const before = await first.events("herd-1");
  expect(before.at(-1)).toMatchObject({
    type: "node.reclassified",
    previousClass: "NODE_CLASS_BOOTSTRAPPING",
  });
  await first.stop();

  await hand.remove(goes);
  await addNodes(inPool("herd"), "herd-2", "herd-3");
  const second = await startCapacity(cluster, { clock, flags: { dataDir: first.dataDir } });
  await until(async () =>
    expect(await types(second, "herd-2")).toEqual(["node.joined", "node.left", "node.joined"]),
  );
  expect(await types(second, "herd-3")).toEqual(["node.joined"]);
  expect(await second.events("herd-1")).toEqual(before);
});

test("an update of a node is checked against its version, and moves it between pools", async () => {
  const [one] = await addNodes(inPool("old"), "mover");
  const { client, ...service } = await startCapacity(cluster);
  // A node that moves before it is first recorded joins only its new pool.
  await until(async () => expect(await service.events("mover")).not.toEqual([]));
  const { etag } = await service.node("mover");
  await hand.patch(one, { metadata: { labels: { rack: "7" } } });
  const change = {
    name: "mover",
    setLabels: inPool("new"),
    removeLabels: ["rack"],
    addTaints: [{ key: "gpu", effect: "NoSchedule" }],
  };
  expect(await refusal(client.updateNode({ ...change, etag }))).toMatchObject({
    reason: "ETAG_MISMATCH",
  });
  expect((await client.updateNode({ ...change, validateOnly: true })).node.pool).toBe("new");
  expect((await hand.get(one)).metadata.labels).toMatchObject({ ...inPool("old"), rack: "7" });

  const request = { ...change, requestId: "move" };
  const moved = await client.updateNode(request);
  expect(moved.node).toMatchObject({ pool: "new", taints: [{ key: "gpu" }] });
  expect((await hand.get(one)).metadata.labels).not.toHaveProperty("rack");
  await until(async () => {
    const moves = (await service.events("mover")).filter(({ type }) => /joined|left/.test(type));
    expect(moves.map(({ type, node }) => `${type} ${node.pool}`)).toEqual([
      "node.joined old",
      "node.left old",
      "node.joined new",
    ]);
  });
  expect(await refusal(client.getPool({ name: "old" }))).toMatchObject({
    reason: "POOL_NOT_FOUND",
  });

  await client.updateNode({ name: "mover", removeTaints: [{ key: "gpu" }] });
  expect(await client.updateNode(request)).toEqual(moved);
  expect(await taintsOn(one)).toEqual([]);
  expect((await client.updateNode({ name: "mover", cordoned: true })).node.nodeClass).toBe(
    "NODE_CLASS_CORDONED",
  );
});

test("an update that fails changes nothing in the view", async () => {
  await addNodes(inPool("fixed"), "fixed-1");
  await addNodes({ "node.titus.netflix.com/backend": "kubelet" }, "excluded-1");
  const [reader, binding] = role("reader");
  reader.rules[0].verbs = ["get", "list", "watch"];
  await hand.create(reader, binding);
  const { client, ...service } = await startCapacity({
    kubeconfigPath: await cluster.kubeconfigFor("reader"),
  });
  const cordon = (name) => refusal(client.updateNode({ name, cordoned: true }));

  expect(await cordon("fixed-1")).toMatchObject({
    reason: "CLUSTER_REFUSED",
    message: expect.stringContaining("forbidden"),
  });
  expect(await service.node("fixed-1")).toMatchObject({ nodeClass: "NODE_CLASS_ACTIVE" });
  expect(await cordon("absent")).toMatchObject({ reason: "NODE_NOT_FOUND" });
  expect(await cordon("excluded-1")).toMatchObject({ reason: "NODE_EXCLUDED" });
});

describe("bad input", () => {
  let service;
  beforeAll(async () => {
    service = await startCapacity(cluster);
  });
  // It would take off the taints that a later test's service puts on.
  afterAll(() => service.stop());
  const pool = (fields) => ({ pool: { name: "gpu", ...fields } });
  const claims = (claim) => ({ claims: [{ name: "c", ...claim }] });

  test.each([
    [
      "createPool",
      pool({ shape: { resources: { cpu: "lots" } } }),
      /^pool.shape.resources\[cpu\]: "lots".*in pool "gpu"/,
    ],
    ["createPool", pool({ selector: "a in (" }), /^pool.selector: .*in pool "gpu"/],
    [
      "createPool",
      pool({ rules: { minSize: 3, maxSize: 2 } }),
      /^pool.rules.max_size: must be at least/,
    ],
    ["createPool", pool({ rules: { minSize: 3 } }), /^pool.rules.max_size: is required/],
    ["createPool", pool({ headroom: { chunks: 1 } }), /^pool.headroom.chunk: /],
    ["createPool", pool({ coolDown: { seconds: -1 } }), /^pool.cool_down: must not be negative/],
    [
      "createPool",
      pool({ target: { apiVersion: "../v1", kind: "K", name: "n" } }),
      /^pool.target.api_version: /,
    ],
    ["updatePool", { ...pool({}), updateMask: ["size"] }, /^update_mask: may name only/],
    [
      "putReservation",
      { reservation: { pool: "p", name: "db", resources: { cpu: "-1" } } },
      /^reservation.resources\[cpu\]: .*in "db"/,
    ],
    ["putMachineType", { machineType: { name: "m5" } }, /^machine_type.resources: must have some/],
    [
      "putClaims",
      claims({ demand: { pool: "p", count: 1, resources: { memory: "1K" } } }),
      /^claims\[0\].demand.resources\[memory\]: "1K"/,
    ],
    [
      "putClaims",
      claims({ demand: { pool: "p", count: 1 } }),
      /needs one of resources and whole_nodes/,
    ],
    [
      "putClaims",
      claims({ pin: { node: "n" }, ttl: { seconds: 1 } }),
      /^claims\[0\].ttl: is only for demand/,
    ],
    ["putClaims", claims({}), /needs one of demand, pin and drain/],
    ["listNodes", { selector: "a b" }, /^selector: /],
    [
      "updateNode",
      { name: "n", addTaints: [{ key: "k" }] },
      /^add_taints\[0\].effect: is required/,
    ],
    ["fit", { manifestJson: "{" }, /^manifest_json: /],
    [
      "fit",
      { manifestJson: JSON.stringify(pod("job", "lots")) },
      /^Pod job: spec.containers\[0\].resources.requests\[cpu\]: /,
    ],
  ])("%s names the field: %#", async (method, request, message) => {
    expect(await refusal(service.client[method](request))).toMatchObject({
      reason: expect.stringMatching(/^INVALID_(FIELD|OBJECT)$/),
      message: expect.stringMatching(message),
    });
  });

  test("a malformed pod is reported, and the rest are counted", async () => {
    await addNodes(inPool("mixed"), "mixed-1");
    // The API server takes this, and leaves it to the scheduler to find that it is no number.
    const nodeSelectorTerms = [
      { matchExpressions: [{ key: "cores", operator: "Gt", values: ["many"] }] },
    ];
    const affinity = {
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
    };
    const bad = pod("bad", "1", { affinity });
    await hand.create(bad, pod("good", "2", { nodeName: "mixed-1" }));
    await until(async () =>
      expect(await service.client.getPool({ name: "mixed" })).toMatchObject({
        pool: { status: { total: { requested: { cpu: "2" } } } },
        freshness: { problemCount: 1 },
      }),
    );
    expect((await service.client.listProblems({})).problems).toEqual([
      { kind: "Pod", name: "default/bad", message: expect.stringMatching(/matchExpressions\[0\]/) },
    ]);
    await hand.remove(bad);
    await until(async () => expect((await service.client.listProblems({})).problems).toEqual([]));
  });
});

test("the API defines pools, machine types and reservations", async () => {
  await addNodes({ rack: "a" }, "rack-1");
  const { client, ...service } = await startCapacity(cluster);
  const create = {
    requestId: "first",
    pool: { name: "rack", selector: "rack=a", machineTypes: ["m"] },
  };
  await client.createPool({ pool: create.pool, validateOnly: true });
  const { pool } = await client.createPool(create);
  expect(await client.createPool(create)).toEqual({ pool });
  expect(await service.node("rack-1")).toMatchObject({ pool: "rack" });

  await client.putMachineType({ machineType: { name: "m", resources: { cpu: "8000m" } } });
  const reservation = { pool: "rack", name: "db", resources: { cpu: "4" }, count: 5 };
  await client.putReservation({ reservation });
  expect(await service.sizing("rack")).toMatchObject({
    recommendedSize: 3,
    blocker: { reason: "NO_TARGET" },
  });
  await client.resizePool({ name: "rack", size: 3, etag: pool.etag });
  expect((await service.pool("rack")).status).toMatchObject({ notProvisioned: { cpu: "16" } });
  expect(await client.getReservationUsage({ pool: "rack" })).toMatchObject({
    reservations: [{ name: "db", usage: { unallocated: { cpu: "20" } } }],
    elastic: { reserved: { cpu: "4" } },
  });

  // These leave no event, and nothing for the real deletions to miss.
  const validateOnly = true;
  await client.putMachineType({
    machineType: { name: "m", resources: { cpu: "1" } },
    validateOnly,
  });
  await client.putReservation({ reservation: { ...reservation, count: 1 }, validateOnly });
  await client.deleteReservation({ ...reservation, validateOnly });
  await client.deleteMachineType({ name: "m", validateOnly });
  await client.deletePool({ name: "rack", validateOnly });

  await client.deleteReservation(reservation);
  await client.deleteMachineType({ name: "m" });
  await client.deletePool({ name: "rack" });
  expect(await service.node("rack-1")).toMatchObject({ pool: "default" });
  const byCaller = (await service.events(/^(rack|rack\/db|m)$/)).filter(
    ({ caller }) => caller.name === "local",
  );
  expect(byCaller.map(({ type }) => type)).toEqual([
    "pool.created",
    "machine_type.created",
    "reservation.created",
    "pool.resized",
    "reservation.deleted",
    "machine_type.deleted",
    "pool.deleted",
  ]);
});

test("a file defines pools, and a bad reload keeps the last good one", async () => {
  const capacityConfig = join(tempDir(), "pools.yaml");
  const write = (cpu) =>
    writeFileSync(capacityConfig, `pools:\n- name: filed\n  shape: {resources: {cpu: ${cpu}}}\n`);
  write("lots");
  await expect(startCapacity(cluster, { flags: { capacityConfig } })).rejects.toThrow(
    /pools.yaml:3: pools\[0\].shape.resources.cpu: "lots"/,
  );
  write("4");
  const { client, ...service } = await startCapacity(cluster, { flags: { capacityConfig } });
  expect(await refusal(client.deletePool({ name: "filed" }))).toMatchObject({
    reason: "MANAGED_BY_CONFIG",
  });

  write("many");
  await until(async () =>
    expect((await client.listProblems({})).problems).toMatchObject([
      { kind: "File", name: capacityConfig },
    ]),
  );
  expect(await service.pool("filed")).toMatchObject({
    origin: "ORIGIN_CONFIG",
    shape: { resources: { cpu: "4" } },
  });
  write("16");
  await until(async () =>
    expect((await service.events("filed")).at(-1)).toMatchObject({
      type: "pool.updated",
      pool: { shape: { resources: { cpu: "16" } } },
    }),
  );
  expect((await client.listProblems({})).problems).toEqual([]);
});

test("an exclusive pin taints an idle node, and the taint is kept equal to it", async () => {
  const [free] = await addNodes(inPool("leased"), "leased-1", "leased-2");
  await hand.create(pod("squatter", "1", { nodeName: "leased-2" }));
  const link = await behindProxy(cluster);
  const { client, ...service } = await startCapacity(link);
  const pin = (name, node) => ({ name, pin: { node, holder: name, ref: `lease/${name}` } });
  const put = async (...claims) => (await client.putClaims({ owner: "leasing", claims })).results;
  const taint = { key: "paddock.dev/lease", value: "a", effect: "NoSchedule" };

  expect(await put(pin("a", "leased-1"), pin("b", "leased-1"), pin("c", "leased-2"))).toMatchObject(
    [
      { granted: true, claim: { expireTime: undefined } },
      { granted: false, blocker: { reason: "NODE_PINNED", ref: "lease/a" } },
      { granted: false, blocker: { reason: "NODE_IN_USE", ref: "node/leased-2" } },
    ],
  );
  expect(await taintsOn(free)).toEqual([taint]);
  expect(await service.node("leased-1")).toMatchObject({ pinnedFor: "lease/a" });
  expect((await client.listClaims({ owner: "leasing" })).claims).toMatchObject([{ name: "a" }]);
  await hand.patch(free, { spec: { taints: [] } });
  await until(async () => expect(await taintsOn(free)).toEqual([taint]));

  link.cut();
  await until(async () => expect((await client.listPools({})).freshness.stale).toBe(true));
  expect(await put(pin("a", "leased-1"))).toMatchObject([{ granted: true }]);
  expect(await refusal(put(pin("d", "leased-2")))).toMatchObject({ reason: "VIEW_STALE" });
  await client.releaseClaims({ owner: "leasing", names: ["a", "unknown"] });
  link.heal();
  await until(async () => expect(await taintsOn(free)).toEqual([]));
});

describe("with authentication", () => {
  const tokenOf = (name) => name.repeat(16);
  const scaled = deployment("scaled", 0, pod("", "1"));
  const pool = { name: "scaled", target: targetOf(scaled), rules: { maxSize: 1 } };
  const reasonOf = async (call) => (await refusal(call)).reason;
  let service;
  let as;
  beforeAll(async () => {
    await hand.create(scaled, ...role("trusted", ["apps", "deployments/scale", "patch"]));
    await addNodes(inPool("guarded"), "guarded-1");
    const roles = {
      root: "admin",
      trusted: "operator",
      narrow: "operator",
      leasing: "leasing-service",
      maintenance: "maintenance-service",
    };
    const users = Object.entries(roles).map(([name, has]) => ({
      name,
      token: tokenOf(name),
      roles: [has],
    }));
    const authTokenFile = join(tempDir(), "tokens.yaml");
    writeFileSync(authTokenFile, JSON.stringify({ users }), { mode: 0o600 });
    service = await startCapacity(cluster, { flags: { authTokenFile }, token: tokenOf("root") });
    as = (name) => service.clientWith(tokenOf(name));
  });
  // It would go on to scale the Titus pools of later tests.
  afterAll(() => service.stop());

  test("only a caller who may scale an object can have a pool scale it", async () => {
    expect(await refusal(as("narrow").createPool({ pool }))).toMatchObject({
      reason: "TARGET_FORBIDDEN",
      message: expect.stringContaining("deployments/scale"),
    });
    await as("narrow").createPool({ pool: { name: pool.name } });
    expect(await reasonOf(as("narrow").updatePool({ pool }))).toBe("TARGET_FORBIDDEN");
    await as("trusted").updatePool({ pool });
    const wider = { pool: { name: pool.name, rules: { maxSize: 100 } } };
    expect(await reasonOf(as("narrow").updatePool(wider))).toBe("TARGET_FORBIDDEN");

    await until(() => as("narrow").resizePool({ name: pool.name, size: 1 }));
    expect((await hand.get(scaled)).spec.replicas).toBe(1);
    const events = await service.events(pool.name);
    expect(events.map(({ type, caller }) => `${type} ${caller.name}`)).toEqual(
      expect.arrayContaining([
        "pool.created narrow",
        "pool.updated trusted",
        "pool.resized narrow",
      ]),
    );
  });

  test("a node is updated with its caller's power, and an event says whose", async () => {
    const update = { name: "guarded-1", setLabels: { by: "someone" } };
    expect((await refusal(as("narrow").updateNode(update))).message).toContain('User "narrow"');
    await as("trusted").updateNode(update);
    const edits = (await service.events("guarded-1")).filter(({ type }) => type === "node.edited");
    expect(edits).toMatchObject([
      { caller: { name: "trusted" }, node: { labels: update.setLabels } },
    ]);
  });

  test("claims are changed only by their owner or an admin", async () => {
    const owner = "paddock-leasing";
    const put = { owner, claims: [{ name: "a", pin: { node: "guarded-1" } }] };
    const release = { owner, names: ["a"] };
    const held = async () => (await service.client.listClaims({ owner })).claims;
    await as("leasing").putClaims(put);
    expect(await reasonOf(as("maintenance").putClaims(put))).toBe("PERMISSION_DENIED");
    expect(await reasonOf(as("maintenance").releaseClaims(release))).toBe("PERMISSION_DENIED");
    await as("maintenance").releaseClaims({ names: ["a"] });
    expect(await held()).toMatchObject([{ caller: { name: "leasing" } }]);
    await as("root").releaseClaims(release);
    expect(await held()).toEqual([]);
  });

  test("an anonymous caller reads, and changes nothing", async () => {
    const { client } = await startCapacity(cluster, {
      flags: { listen: "0.0.0.0", insecure: "grpc,admin" },
    });
    const resources = { cpu: "1" };
    for (const change of [
      () => client.createPool({ pool }),
      () => client.updatePool({ pool }),
      () => client.deletePool({ name: "guarded" }),
      () => client.resizePool({ name: "guarded", size: 1 }),
      () => client.putMachineType({ machineType: { name: "m", resources } }),
      () => client.putReservation({ reservation: { pool: "guarded", name: "r", resources } }),
      () => client.putClaims({ claims: [{ name: "a", pin: { node: "guarded-1", holder: "a" } }] }),
      () => client.releaseClaims({ names: ["a"] }),
      () => client.deleteMachineType({ name: "m" }),
      () => client.deleteReservation({ pool: "guarded", name: "r" }),
      () => client.updateNode({ name: "guarded-1", cordoned: true }),
    ]) {
      expect(await reasonOf(change()), String(change)).toBe("ANONYMOUS_CALLER");
    }
  });
});

const leasePin = (node, holder) => ({ name: holder, pin: { node, holder } });
const holdersOn = async (...nodes) =>
  (await Promise.all(nodes.map(taintsOn))).map((taints) => taints[0]?.value);
const outcomesOf = async ({ client }, ...claims) =>
  (await client.putClaims({ claims })).results.map(({ blocker }) => blocker?.reason ?? "granted");

test("after a restore, newer taints stay until their pins come back or the time is up", async () => {
  const nodes = await addNodes(inPool("restored"), "restored-1", "restored-2");
  const before = await startCapacity(cluster);
  await outcomesOf(before, leasePin("restored-1", "old"));
  const backup = [];
  const { dataDir } = before;
  await dumpStore(
    { service: "capacity", dataDir },
    capacitySchemas,
    (line) => void backup.push(line),
  );
  await before.client.releaseClaims({ names: ["old"] });
  const [returns, absent] = [leasePin("restored-1", "returns"), leasePin("restored-2", "absent")];
  await outcomesOf(before, returns, absent);
  await hand.create(pod("holders", "1", { nodeName: "restored-1" }));
  await before.stop();

  const restored = { service: "capacity", dataDir: tempDir() };
  await loadStore(restored, capacitySchemas, backup, Date.now());
  let skippedMs = 0;
  const clock = { ...systemClock, now: () => Date.now() + skippedMs };
  const after = await startCapacity(cluster, { clock, flags: { dataDir: restored.dataDir } });
  await until(() => after.client.releaseClaims({ names: ["old"] }));
  const others = [leasePin("restored-2", "new"), { name: "d", drain: { node: "restored-2" } }];
  expect(await outcomesOf(after, ...others, returns)).toEqual([
    "NODE_PINNED",
    "NODE_PINNED",
    "granted",
  ]);
  expect(await holdersOn(...nodes)).toEqual(["returns", "absent"]);

  skippedMs = 15 * 60_000;
  await until(async () => expect(await holdersOn(...nodes)).toEqual(["returns", undefined]));
  expect(await (await after.admin("/metrics")).text()).toMatch(/store_recovering\S* 0/);
});

test("two installations leave each other's taints alone", async () => {
  const nodes = await addNodes(inPool("twice"), "twice-1", "twice-2", "twice-3");
  const [one, other] = [await startCapacity(cluster), await startCapacity(cluster)];
  await outcomesOf(one, leasePin("twice-1", "a"));
  expect(await outcomesOf(other, leasePin("twice-1", "b"), leasePin("twice-2", "c"))).toEqual([
    "NODE_PINNED",
    "granted",
  ]);
  // A leader that has removed this later stray has seen the other two.
  await hand.patch(nodes[2], {
    spec: { taints: [{ key: "paddock.dev/lease", effect: "NoSchedule", value: "stray" }] },
  });
  await until(async () => expect(await holdersOn(...nodes)).toEqual(["a", "c", undefined]));

  // As when a store is lost, and its pins are put again.
  await one.stop();
  await until(async () =>
    expect(await outcomesOf(other, leasePin("twice-1", "a"))).toEqual(["granted"]),
  );
  const marks = () =>
    Promise.all(
      nodes.map(
        async (each) => (await hand.get(each)).metadata.annotations?.["paddock.dev/lease-taint-by"],
      ),
    );
  await until(async () => expect(new Set((await marks()).slice(0, 2)).size).toBe(1));
  await other.client.releaseClaims({ names: ["a", "c"] });
  expect(await holdersOn(...nodes)).toEqual([undefined, undefined, undefined]);
});

test("Titus' resources are read once they appear, and its pools are resized", async () => {
  const { client, ...service } = await startCapacity(cluster);
  const kinds = ["ResourcePoolConfig", "MachineTypeConfig", "CapacityGroup"].map(titusDefinition);
  await hand.create(...kinds);
  const nodes = await addNodes(
    { "scaler.titus.netflix.com/resource-pool": "elastic" },
    "titus-1",
    "titus-2",
  );
  await hand.create(pod("task", "1", { nodeName: "titus-1" }));
  const scalingRules = {
    minIdle: 0,
    maxIdle: 0,
    minSize: 0,
    maxSize: 8,
    autoScalingEnabled: false,
  };
  const resourceShape = { cpu: 4, memoryMB: 16384, labels: { machineTypes: "r5" } };
  const config = titus("ResourcePoolConfig", "elastic", {
    name: "elastic",
    resourceShape,
    resourceCount: 4,
    scalingRules,
  });
  const group = { resourcePoolName: "elastic", instanceCount: 1, resourceDimensions: { cpu: 2 } };
  for (const object of [
    config,
    titus("ResourcePoolConfig", "broken", { resourceCount: "three" }),
    titus("MachineTypeConfig", "r5", { name: "r5", cpu: 8, memoryMB: 32768 }),
    titus("CapacityGroup", "api", {
      ...group,
      capacityGroupName: "api",
      schedulerName: "kubeScheduler",
    }),
    titus("CapacityGroup", "batch", {
      ...group,
      capacityGroupName: "batch",
      schedulerName: "fenzo",
    }),
  ]) {
    await until(() => hand.create(object));
  }
  await until(async () => {
    expect(await service.pool("elastic")).toMatchObject({
      origin: "ORIGIN_TITUS",
      size: 4,
      machineTypes: ["r5"],
    });
    expect((await client.listMachineTypes({})).machineTypes).toMatchObject([
      { resources: { memory: "32Gi" } },
    ]);
    expect((await client.listReservations({})).reservations).toMatchObject([
      { name: "api", origin: "ORIGIN_TITUS" },
    ]);
    expect((await client.listProblems({})).problems).toMatchObject([
      { name: "default/broken", message: expect.stringContaining("spec.resourceCount") },
    ]);
  });

  expect(await refusal(client.resizePool({ name: "elastic", size: 9 }))).toMatchObject({
    reason: "SIZE_OUTSIDE_RULES",
  });
  await client.resizePool({ name: "elastic", size: 6 });
  const { spec } = await hand.get(config);
  expect(spec).toMatchObject({ resourceCount: 6, resourceShape });
  expect(Math.abs(spec.requestedAt - Date.now() / 1000)).toBeLessThan(600);
  await client.resizePool({ name: "elastic", size: 4 });
  await service.stop();

  // The cool-down passes, and the idle node is named with Titus' own taint.
  await hand.patch(config, { spec: { scalingRules: { autoScalingEnabled: true } } });
  let shiftMs = 0;
  const later = await startCapacity(cluster, {
    clock: { ...systemClock, now: () => Date.now() + shiftMs },
  });
  await until(async () =>
    expect((await later.sizing("elastic")).blocker?.reason).toBe("COOL_DOWN"),
  );
  await until(async () => expect(await later.events("titus-2")).not.toEqual([]));
  shiftMs = 11 * 60_000;
  await until(async () =>
    expect(await later.resizes("elastic")).toMatchObject([
      { fromSize: 4, toSize: 2, nodes: ["titus-2"] },
    ]),
  );
  expect(await Promise.all(nodes.map(taintsOn))).toMatchObject([
    [],
    [{ key: "node.titus.netflix.com/scaling-down", effect: "NoExecute" }],
  ]);

  await hand.create(...role("outsider"));
  const outsider = await startCapacity({ kubeconfigPath: await cluster.kubeconfigFor("outsider") });
  expect((await outsider.client.listProblems({})).problems).toMatchObject(
    kinds.map(() => ({ name: "*", message: expect.stringContaining("forbidden") })),
  );

  for (const kind of kinds) await hand.remove(kind);
  await until(async () =>
    expect(await later.client.getPool({ name: "elastic" })).toMatchObject({
      pool: { origin: "ORIGIN_NODES" },
      freshness: { stale: false, problemCount: 0 },
    }),
  );
});
