import { formatVector } from "@paddock/resources";
import { expect, test } from "vitest";
import { daemonSet, node, pod } from "../testing.ts";
import { Interner } from "./intern.ts";
import { readDaemonSet, readNode, readObject, readPod } from "./object.ts";
import { readTemplate } from "./template.ts";

const container = (cpu, more = {}) => ({
  name: `c${cpu}`,
  resources: { requests: { cpu } },
  ...more,
});
const sidecar = (cpu, more = {}) => container(cpu, { restartPolicy: "Always", ...more });
const requestOf = (manifest) => formatVector(readPod(manifest).request);
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const badAffinity = {
  nodeAffinity: {
    [REQUIRED]: { nodeSelectorTerms: [{ matchExpressions: [{ key: "a", operator: "Is" }] }] },
  },
};

test.each([
  [[sidecar("200m"), container("1000m"), sidecar("300m")], "1250m"],
  [[sidecar("200m"), sidecar("300m")], "950m"],
])("case 1: counts sidecars, init containers and overhead: %#", (initContainers, cpu) => {
  const spec = { initContainers, overhead: { cpu: "50m" } };
  expect(requestOf(pod("p", { cpu: "400m" }, { spec }))).toEqual({ cpu, pods: "1" });
});

test("rounds a pod up to whole bytes, as the scheduler does, and drops zeros", () => {
  expect(requestOf(pod("p", { memory: "0.1Gi", cpu: 0 }))).toEqual({
    memory: "107374183",
    pods: "1",
  });
});

test("takes pools and the capacity group from a label, or else an annotation", () => {
  const [pools, group] = [
    "scaler.titus.netflix.com/resource-pool",
    "titus.netflix.com/capacity-group",
  ];
  const annotations = { [pools]: " a, ,b ", [group]: "search" };
  expect(readPod(pod("p", {}, { annotations }))).toMatchObject({
    pools: ["a", "b"],
    capacityGroup: "search",
  });
  const labels = { [pools]: "c", [group]: "ads" };
  expect(readPod(pod("p", {}, { annotations, labels }))).toMatchObject({
    pools: ["c"],
    capacityGroup: "ads",
  });
});

test("keeps only what can keep a pod off a node", () => {
  const term = { topologyKey: "zone", labelSelector: {} };
  const spec = {
    schedulerName: "default-scheduler",
    hostNetwork: true,
    nodeSelector: {},
    affinity: {
      podAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1 }] },
      podAntiAffinity: { [REQUIRED]: [term] },
    },
    initContainers: [
      container("1", { ports: [{ hostPort: 1 }] }),
      sidecar("2", { ports: [{ hostPort: 2 }] }),
    ],
    containers: [
      container("3", { ports: [{ containerPort: 53, protocol: "UDP", hostIP: "10.0.0.1" }] }),
    ],
    volumes: [
      { name: "a", emptyDir: {} },
      { name: "b", persistentVolumeClaim: { claimName: "b" } },
    ],
  };
  expect(readPod(pod("p", {}, { spec })).constraints).toStrictEqual({
    affinity: { podAntiAffinity: { [REQUIRED]: [term] } },
    hostPorts: [
      { port: 2, protocol: "TCP", ip: "0.0.0.0" },
      { port: 53, protocol: "UDP", ip: "10.0.0.1" },
    ],
    volumeKinds: ["persistentVolumeClaim"],
  });
});

test("lets pods that are alike share their parts, and shares none with the manifest", () => {
  const labels = { app: "web" };
  const [a, b] = ["a", "b"].map((name) =>
    readPod(pod(name, { cpu: 1 }, { labels, owner: "Job/j" })),
  );
  labels.app = "changed";
  for (const part of ["labels", "request", "constraints", "owner"]) expect(a[part]).toBe(b[part]);
  expect(a.labels).toEqual({ app: "web" });
});

test("an interner forgets what is not used, and keeps what is", () => {
  const interner = new Interner();
  const get = (key) => interner.get(key, () => ({}));
  const [used, unused] = [get("used"), get("unused")];
  for (let at = 0; at < 20_000; at++) get(at % 1000 === 0 ? "used" : String(at));
  expect(get("used")).toBe(used);
  expect(get("unused")).not.toBe(unused);
});

test.each([
  [
    pod("p", { cpu: "two" }, { node: "n" }),
    "default/p",
    "spec.containers[0].resources.requests[cpu]: ",
  ],
  [pod("p", { cpu: -1 }), "default/p", "must not be negative"],
  [pod("p", {}, { labels: { a: 1 } }), "default/p", "metadata.labels[a]: must be a string"],
  [pod("p", {}, { spec: { affinity: badAffinity } }), "default/p", "matchExpressions[0].operator"],
  [{ ...pod("p", {}), spec: [] }, "default/p", "spec: must be a map"],
  [node("n", { memory: "1GB" }), "n", "status.allocatable[memory]: "],
  [node("n", {}, { taints: ["a:Never"] }), "n", "spec.taints[0].effect"],
  [{ kind: "Node", metadata: { name: "n", creationTimestamp: "soon" } }, "n", "is not a time"],
  [{ kind: "Node" }, "", "metadata.name: must not be empty"],
  [daemonSet("d", { cpu: "x" }), "kube-system/d", "spec.template.spec.containers[0]"],
])("names the object and the field that it cannot read: %#", (manifest, key, message) => {
  expect(readObject(manifest)).toEqual({
    kind: "Malformed",
    objectKind: manifest.kind,
    key,
    message: expect.stringContaining(message),
    nodeName: manifest.spec?.nodeName ?? "",
  });
});

test("counts a bound pod whose selectors it cannot read", () => {
  expect(readPod(pod("p", {}, { node: "n", spec: { affinity: badAffinity } })).kind).toBe("Pod");
});

test.each([null, 7, { kind: "Service" }, { apiVersion: "longhorn.io/v1beta2", kind: "Node" }])(
  "skips %j",
  (manifest) => expect(readObject(manifest)).toBeUndefined(),
);

test("keeps only the annotations that scaling reads", () => {
  const annotations = { "cluster.x-k8s.io/machine": "m", "example.com/token": "hunter2" };
  expect(readNode(node("n", {}, { annotations })).annotations).toEqual({
    "cluster.x-k8s.io/machine": "m",
  });
});

test("gives a DaemonSet the tolerations of its controller, with or without its kind", () => {
  const { kind, ...item } = daemonSet("d", { cpu: 1 }, { hostNetwork: true });
  expect(readDaemonSet(item).constraints.tolerations.map(({ key }) => key)).toEqual(
    expect.arrayContaining([
      "node.kubernetes.io/unschedulable",
      "node.kubernetes.io/network-unavailable",
    ]),
  );
});

test("reads a workload's template, where a limit stands for a missing request", () => {
  const spec = { nodeName: "n", containers: [{ name: "c", resources: { limits: { cpu: 2 } } }] };
  const manifest = {
    kind: "Deployment",
    metadata: { name: "web" },
    spec: { replicas: 3, template: { spec } },
  };
  const { template, ...workload } = readTemplate(manifest);
  expect(workload).toEqual({ kind: "Deployment", name: "web", replicas: 3 });
  expect(formatVector(template.request)).toEqual({ cpu: "2", pods: "1" });
  expect(template.constraints).toEqual({ nodeName: "n" });

  spec.affinity = badAffinity;
  expect(() => readTemplate(manifest)).toThrow(
    "Deployment web: spec.template.spec.affinity.nodeAffinity",
  );
  expect(() => readTemplate({ kind: "Service", metadata: { name: "s" } })).toThrow(
    "Service s: is not a pod",
  );
});
