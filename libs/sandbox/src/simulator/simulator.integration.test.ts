import { conditionOf, connect, refOf } from "@paddock/kube";
import { cleanUp, eventually, testCluster } from "@paddock/testing";
import { beforeAll, describe, expect, test } from "vitest";

const NODE = { apiVersion: "v1", kind: "Node" };
const POD = { apiVersion: "v1", kind: "Pod" };
const VOLUME = { apiVersion: "v1", kind: "PersistentVolume" };
const namespace = "default";
const containers = [{ name: "main", image: "example.test/app" }];

let cluster;
let client;
beforeAll(async () => {
  cluster = await testCluster({ nodes: 2, cloud: true });
  client = await connect({ kubeconfig: cluster.kubeconfigPath });
  cleanUp(() => client.close());
});

const soon = (check) => eventually(check, { timeoutMs: 60_000, intervalMs: 200 });
const create = async (object) => refOf(await client.create(refOf(object), object));
const becomes = (ref, shape) =>
  soon(async () => expect(await client.get(ref)).toMatchObject(shape));
const goes = (ref) => soon(async () => expect(await client.find(ref)).toBeUndefined());
const has = (type, status = "True") => ({
  status: { conditions: expect.arrayContaining([expect.objectContaining({ type, status })]) },
});

const OWN_NODE = { key: "test", effect: "NoSchedule" };
const node = (name, fields = {}) =>
  create({ ...NODE, metadata: { name }, spec: { taints: [OWN_NODE] }, ...fields });
const pod = (name, spec = {}) =>
  create({ ...POD, metadata: { namespace, name }, spec: { containers, ...spec } });

function workload(kind, name, spec = {}, { annotations = {}, ...podSpec } = {}) {
  const labels = { app: name };
  const template = { metadata: { labels, annotations }, spec: { containers, ...podSpec } };
  const selector = kind === "Job" ? undefined : { matchLabels: labels };
  return create({
    apiVersion: kind === "Job" ? "batch/v1" : "apps/v1",
    kind,
    metadata: { namespace, name },
    spec: { selector, template, ...spec },
  });
}

async function podsOf({ name }) {
  return (await client.list(POD, { labelSelector: `app=${name}` })).items;
}

describe.concurrent("the simulator", () => {
  test("adopts a user's node, keeps what it was given, and keeps it Ready", async () => {
    const ref = await node("mine", { status: { capacity: { cpu: "2", "nvidia.com/gpu": "8" } } });
    await becomes(ref, {
      metadata: { labels: { "kubernetes.io/hostname": "mine" } },
      spec: { taints: [OWN_NODE] },
      status: { allocatable: { cpu: "2", "nvidia.com/gpu": "8", memory: "32Gi", pods: "110" } },
    });
    const conditions = [{ type: "Ready", status: "False" }];
    await client.patch(ref, { status: { conditions } }, { subresource: "status" });
    await becomes(ref, has("Ready"));
  });

  test("runs a Deployment's pods, each at its own address, and removes them with it", async () => {
    const initContainers = [
      { name: "migrate", image: "example.test/app" },
      { name: "sidecar", image: "example.test/app", restartPolicy: "Always" },
    ];
    const ref = await workload("Deployment", "web", { replicas: 3 }, { initContainers });
    await becomes(ref, { status: { availableReplicas: 3 } });
    expect(new Set((await podsOf(ref)).map(({ status }) => status.podIP)).size).toBe(3);
    await client.delete(ref);
    await soon(async () => expect(await podsOf(ref)).toEqual([]));
  });

  test("runs a DaemonSet on each Linux node", async () => {
    const nodeSelector = { "kubernetes.io/os": "linux" };
    const ref = await workload("DaemonSet", "agent", {}, { nodeSelector });
    await becomes(ref, { status: { desiredNumberScheduled: 2, numberReady: 2 } });
  });

  test("gives a StatefulSet volumes, which go with their claims", async () => {
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    const ref = await workload("StatefulSet", "db", {
      replicas: 2,
      volumeClaimTemplates: [{ metadata: { name: "data" }, spec }],
    });
    await becomes(ref, { status: { readyReplicas: 2 } });
    expect((await client.list(VOLUME)).items).toHaveLength(2);
    await client.delete(ref);
    for (const name of ["data-db-0", "data-db-1"]) {
      await client.delete({ apiVersion: "v1", kind: "PersistentVolumeClaim", namespace, name });
    }
    await soon(async () => expect((await client.list(VOLUME)).items).toEqual([]));
  });

  test.each([
    ["works", "Never", {}, "Complete"],
    ["fails", "Never", { "paddock.dev/exit-code": "3" }, "Failed"],
    ["crashes", "OnFailure", { "paddock.dev/exit-code": "3" }, "Failed"],
  ])("ends a Job that %s", async (name, restartPolicy, annotations, outcome) => {
    const ref = await workload("Job", name, { backoffLimit: 0 }, { restartPolicy, annotations });
    await becomes(ref, has(outcome));
  });

  test("stops an unready node's pods where they are, until it is back", async () => {
    const ref = await node("flaky");
    const running = await pod("stranded", { nodeName: "flaky" });
    await becomes(running, has("Ready"));
    const setReady = (value) =>
      client.patch(ref, { metadata: { annotations: { "paddock.dev/ready": value } } });

    await setReady("false");
    const taints = [OWN_NODE, { key: "node.kubernetes.io/not-ready" }];
    await becomes(ref, { ...has("Ready", "False"), spec: { taints } });
    await becomes(running, has("Ready", "False"));
    await client.delete(running);

    await setReady(null);
    await becomes(ref, { ...has("Ready"), spec: { taints: [OWN_NODE] } });
    await goes(running);
  });

  test("starts a pod whose node comes later", async () => {
    const ref = await pod("early", { nodeName: "late" });
    await node("late");
    await becomes(ref, { status: { phase: "Running" } });
  });
});

test("adopts 300 nodes at once", async () => {
  const names = Array.from({ length: 300 }, (_, at) => `rack-${at}`);
  const labels = { rack: "yes" };
  await Promise.all(names.map((name) => node(name, { metadata: { name, labels } })));
  await soon(async () => {
    const { items } = await client.list(NODE, { labelSelector: "rack" });
    const usable = items.filter(
      (each) => conditionOf(each, "Ready")?.status === "True" && each.spec.taints.length === 1,
    );
    expect(usable.length).toBe(300);
  });
});

test("goes on after the API server restarts", async () => {
  await cluster.restartApiServer();
  await becomes(await pod("afterwards", { nodeName: "node-1" }), has("Ready"));
});

test("a MachineDeployment gains nodes as it grows, and loses the one that is marked", async () => {
  const apiVersion = "cluster.x-k8s.io/v1beta1";
  const template = { metadata: { labels: { pool: "farm" } }, spec: { taints: [OWN_NODE] } };
  const farm = await create({
    apiVersion,
    kind: "MachineDeployment",
    metadata: { namespace, name: "farm" },
    spec: { replicas: 1, template: { spec: { node: template } } },
  });
  const scale = (replicas) => client.patch(farm, { spec: { replicas } }, { subresource: "scale" });
  const nodes = async () => (await client.list(NODE, { labelSelector: "pool=farm" })).items;

  await scale(3);
  await becomes(farm, { status: { readyReplicas: 3 } });
  const [first, ...others] = await nodes();
  const name = first.metadata.annotations["cluster.x-k8s.io/machine"];
  const metadata = { annotations: { "cluster.x-k8s.io/delete-machine": "yes" } };
  await client.patch({ apiVersion, kind: "Machine", namespace, name }, { metadata });
  await scale(2);

  await goes(refOf(first));
  expect((await nodes()).map(refOf)).toEqual(others.map(refOf));
});
