import { readFileSync } from "node:fs";
import { formatVector } from "@paddock/resources";
import { sharedFile } from "@paddock/testing";
import { describe, expect, test } from "vitest";
import { readTemplate } from "../read/template.ts";
import { node, pod, snapshotOf } from "../testing.ts";
import { describeObstacle, fit } from "./index.ts";
import { avoiding, GPU, HOST, joining, listening, REQUIRED } from "./testing/specs.ts";
import { spreading, template, times, ZONE } from "./testing/specs.ts";

const ONE = { cpu: "1" };
const web = (spec = {}, more = {}) => ({ labels: { app: "web" }, spec, ...more });
const zoned = (name, cpu, more = {}) =>
  node(name, { cpu }, { labels: { [ZONE]: name[0] }, ...more });
const summary = (answer) =>
  Object.fromEntries(answer.nodes.map((it) => [it.node, `${it.fits} ${it.obstacle.reason}`]));
const caveats = (answer) => answer.unmodelled.map(({ reason }) => reason);

describe("reported problems", () => {
  test("GPUs that preemption would free are scattered, and hold no large pod", () => {
    const snapshot = snapshotOf(
      times(4, (n) => [
        node(`n${n}`, { cpu: "64", [GPU]: "8" }),
        ...times(8, (at) =>
          pod(`p${n}-${at}`, { [GPU]: "1" }, { node: `n${n}`, preemptible: at < 2 }),
        ),
      ]).flat(),
    );
    const fits = (gpus, excludePreemptibles) =>
      fit(snapshot, template({ [GPU]: gpus }), { excludePreemptibles }).fits;
    expect([fits("1", true), fits("8", true), fits("2", true)]).toEqual([8, 0, 4]);
    expect(fits("1", false)).toBe(0);
  });

  test("neither a tainted node nor CPU without pod slots counts", () => {
    const snapshot = snapshotOf([
      node("control", { cpu: "16" }, { taints: ["control-plane:NoSchedule"] }),
      node("worker", { cpu: "60" }),
      ...times(108, (at) => pod(`p${at}`, {}, { node: "worker" })),
    ]);
    const answer = fit(snapshot, template({ cpu: "100m" }));
    expect(answer.fits).toBe(2);
    expect(answer.limits).toEqual([
      { reason: "TAINT", subject: "control-plane:NoSchedule", nodes: 1 },
      { reason: "RESOURCES", subject: "pods", nodes: 1 },
    ]);
  });

  test("each node gives its own reason", () => {
    const labels = { disk: "ssd" };
    const snapshot = snapshotOf([
      node("a", { cpu: "8" }, { labels, taints: ["team=x:NoSchedule"] }),
      node("b", { cpu: "8" }, { labels: { disk: "hdd" } }),
      node("c", { cpu: "8" }, { labels }),
      pod("big", { cpu: "7" }, { node: "c" }),
    ]);
    const { fits, nodes } = fit(
      snapshot,
      template({ cpu: "2" }, { spec: { nodeSelector: labels } }),
    );
    expect(fits).toBe(0);
    expect(nodes.map(({ obstacle }) => describeObstacle(obstacle))).toEqual([
      "taint team=x:NoSchedule is not tolerated",
      "lacks the label disk=ssd",
      "short of 1 cpu",
    ]);
    expect(nodes[2].obstacle.short).toEqual(new Map([["cpu", 1000n]]));
  });
});

const trace = sharedFile("capacity/data/openb_node_list_all_node.csv");

test.skipIf(!trace)("counts the trace's 1,523 nodes one by one", () => {
  const rows = readFileSync(trace!, "utf8").trim().split("\n").slice(1);
  const snapshot = snapshotOf(
    rows.map((row) => {
      const [name, cpu, memory, gpus] = row.split(",");
      return node(name, { cpu: `${cpu}m`, memory: `${memory}Mi`, [GPU]: gpus, pods: "1000" });
    }),
  );
  const fits = (cpu, memory, gpus) => fit(snapshot, template({ cpu, memory, [GPU]: gpus })).fits;
  expect([
    fits("4", "16Gi", "0"),
    fits("32", "128Gi", "0"),
    fits("12", "48Gi", "1"),
    fits("88", "320Gi", "8"),
  ]).toEqual([31_292, 3739, 6000, 609]);
});

const cases = [
  {
    rule: "a cordon stops a pod",
    cluster: [node("a", ONE, { cordoned: true })],
    want: { a: "0 CORDONED" },
  },
  {
    rule: "a pod may tolerate a cordon",
    cluster: [node("a", ONE, { cordoned: true })],
    pod: web({ tolerations: [{ key: "node.kubernetes.io/unschedulable", operator: "Exists" }] }),
    want: { a: "1 RESOURCES" },
  },
  {
    rule: "node affinity can name a node",
    cluster: [node("a", ONE), node("b", ONE)],
    pod: web({
      affinity: {
        nodeAffinity: {
          [REQUIRED]: {
            nodeSelectorTerms: [
              { matchFields: [{ key: "metadata.name", operator: "In", values: ["b"] }] },
            ],
          },
        },
      },
    }),
    want: { a: "0 NODE_AFFINITY", b: "1 RESOURCES" },
  },
  {
    rule: "a terminating pod holds its room, and a finished one does not",
    cluster: [
      node("a", { cpu: "3" }),
      pod("going", ONE, { node: "a", deleting: true }),
      pod("done", ONE, { node: "a", phase: "Succeeded" }),
    ],
    want: { a: "2 RESOURCES" },
  },
  {
    rule: "overcommitted memory does not stop a pod that asks for none",
    cluster: [node("a", { cpu: "1", memory: "1Gi" }), pod("p", { memory: "2Gi" }, { node: "a" })],
    want: { a: "1 RESOURCES" },
  },
  {
    rule: "a host port is taken once for each protocol",
    cluster: [
      ...["a", "b"].map((name) => node(name, ONE)),
      pod("tcp", {}, { node: "a", spec: listening(80, { hostIP: "10.0.0.1" }) }),
      pod("udp", {}, { node: "b", spec: listening(80, { protocol: "UDP" }) }),
    ],
    pod: web(listening(80)),
    want: { a: "0 HOST_PORT", b: "1 HOST_PORT" },
  },
  {
    rule: "anti-affinity allows one in each zone, and any number on a node with no zone",
    cluster: [zoned("a1", "4"), zoned("a2", "4"), node("x", { cpu: "3" })],
    pod: web(avoiding("web", ZONE)),
    want: { a1: "1 POD_ANTI_AFFINITY", a2: "0 POD_ANTI_AFFINITY", x: "3 RESOURCES" },
  },
  {
    rule: "a running pod's anti-affinity keeps others away, within its namespace",
    cluster: [
      zoned("a1", "1"),
      zoned("a2", "1"),
      zoned("b1", "1"),
      pod("db", {}, { node: "a1", spec: avoiding("web", ZONE) }),
      pod("db", {}, { node: "b1", namespace: "other", spec: avoiding("web", ZONE) }),
    ],
    want: { a1: "0 EXISTING_ANTI_AFFINITY", a2: "0 EXISTING_ANTI_AFFINITY", b1: "1 RESOURCES" },
  },
  {
    rule: "affinity keeps a pod near another",
    cluster: [
      zoned("a1", "2"),
      zoned("b1", "2"),
      pod("db", {}, { node: "a1", labels: { app: "db" } }),
    ],
    pod: web(joining("db", ZONE)),
    want: { a1: "2 RESOURCES", b1: "0 POD_AFFINITY" },
  },
  {
    rule: "the smallest zone bounds a spread, and a node with no zone takes none",
    cluster: [zoned("a1", "9"), zoned("b1", "2"), node("x", ONE)],
    pod: web(spreading("web", [ZONE])),
    want: { a1: "3 TOPOLOGY_SPREAD", b1: "2 RESOURCES", x: "0 TOPOLOGY_LABEL" },
  },
  {
    rule: "a tainted zone still bounds a spread",
    cluster: [zoned("a1", "9"), zoned("b1", "9", { taints: ["x:NoSchedule"] })],
    pod: web(spreading("web", [ZONE])),
    want: { a1: "1 TOPOLOGY_SPREAD", b1: "0 TAINT" },
  },
  {
    rule: "a spread can honour taints",
    cluster: [zoned("a1", "9"), zoned("b1", "9", { taints: ["x:NoSchedule"] })],
    pod: web(spreading("web", [ZONE], { nodeTaintsPolicy: "Honor" })),
    want: { a1: "9 RESOURCES", b1: "0 TAINT" },
  },
  {
    rule: "with too few domains, each takes only the skew",
    cluster: [zoned("a1", "9"), zoned("b1", "9")],
    pod: web(spreading("web", [ZONE], { minDomains: 3, maxSkew: 2 })),
    want: { a1: "2 TOPOLOGY_SPREAD", b1: "2 TOPOLOGY_SPREAD" },
  },
  {
    rule: "a spread counts no terminating pod",
    cluster: [
      zoned("a1", "9"),
      zoned("b1", "0"),
      pod("p", {}, web({}, { node: "a1", deleting: true })),
    ],
    pod: web(spreading("web", [ZONE])),
    want: { a1: "1 TOPOLOGY_SPREAD", b1: "0 RESOURCES" },
  },
  {
    rule: "a label key that every object inherits is no label",
    cluster: [node("a", ONE)],
    pod: web(spreading("web", ["constructor"])),
    want: { a: "0 TOPOLOGY_LABEL" },
  },
];

test.each(cases)("$rule", ({ cluster, pod: options = web(), want }) => {
  const answer = fit(snapshotOf(cluster), template(ONE, options));
  expect(summary(answer)).toEqual(want);
  expect(answer.unmodelled).toEqual([]);
});

test("pods that have gone neither repel, count nor hold ports, and leave nothing behind", () => {
  const spec = { ...avoiding("web", HOST), ...listening(80) };
  const snapshot = snapshotOf([
    node("a", ONE),
    ...times(3, (at) => pod(`p${at}`, {}, web(spec, { node: "a" }))),
    pod("p3", {}, { node: "a", labels: { app: "web", own: "label" } }),
  ]);
  const { cluster } = snapshot;
  const left = times(4, (at) => {
    cluster.delete("Pod", `default/p${at}`);
    return fit(snapshot, template(ONE, web(spec))).nodes[0];
  });
  expect(left.map((it) => `${it.fits} ${it.obstacle.reason}`)).toEqual([
    "0 HOST_PORT",
    "0 HOST_PORT",
    "0 POD_ANTI_AFFINITY",
    "1 HOST_PORT",
  ]);
  const { byLabels, withPorts, repulsions } = cluster.bound;
  expect([byLabels.size, withPorts.size, repulsions.size]).toEqual([0, 0, 0]);
});

test("amounts beyond a float's precision stay exact", () => {
  const snapshot = snapshotOf([node("a", { "ephemeral-storage": "18014398509481985" })]);
  const { fits, nodes } = fit(snapshot, template({ "ephemeral-storage": "9007199254740993" }));
  expect(fits).toBe(1);
  expect(formatVector(nodes[0].obstacle.short)).toEqual({ "ephemeral-storage": "1" });
});

test("a nominated pod holds its room against pods of no higher priority", () => {
  const waiting = pod("waiting", ONE, { spec: { priority: 5 } });
  const nominated = { ...waiting, status: { nominatedNodeName: "a" } };
  const snapshot = snapshotOf([node("a", { cpu: "2" }), nominated]);
  const fits = (priority) => fit(snapshot, template(ONE, { spec: { priority } })).fits;
  expect([fits(5), fits(6)]).toEqual([1, 2]);
});

test("in one pool, other pools bound no spread, but their pods still repel", () => {
  const snapshot = snapshotOf([
    zoned("a1", "4", { pool: "x" }),
    zoned("b1", "4", { pool: "x" }),
    zoned("b2", "4", { pool: "y" }),
    zoned("c1", "4", { pool: "y" }),
    pod("db", {}, { node: "b2", labels: { app: "db" } }),
  ]);
  const within = (spec) => summary(fit(snapshot, template(ONE, web(spec)), { pool: "x" }));
  expect(within(spreading("web", [ZONE]))).toEqual({ a1: "4 RESOURCES", b1: "4 RESOURCES" });
  expect(within(avoiding("db", ZONE))).toEqual({ a1: "4 RESOURCES", b1: "0 POD_ANTI_AFFINITY" });
  expect(() => fit(snapshot, template(ONE), { pool: "z" })).toThrow(/the pools are x, y/);
});

describe("what is not modelled is named", () => {
  const snapshot = snapshotOf([
    zoned("a1", "4"),
    zoned("a2", "4"),
    zoned("b1", "2"),
    pod("db", {}, { node: "a1", labels: { app: "db" } }),
  ]);

  test.each([
    ["VOLUMES", { volumes: [{ name: "v", persistentVolumeClaim: { claimName: "c" } }] }],
    ["RESOURCE_CLAIMS", { resourceClaims: [{ name: "gpu" }] }],
    ["RUNTIME_CLASS", { runtimeClassName: "kata" }],
    ["SCHEDULER", { schedulerName: "volcano" }],
    ["SCHEDULING_GATES", { schedulingGates: [{ name: "queue" }] }],
    ["NODE_NAME", { nodeName: "a1" }],
    ["PREEMPTION", { priorityClassName: "high" }],
    ["NAMESPACE_LABELS", avoiding("db", HOST, { namespaceSelector: { matchLabels: { a: "b" } } })],
    ["REVISION_LABEL", spreading("web", [ZONE], { matchLabelKeys: ["pod-template-hash"] })],
    ["PLACEMENT_ORDER", spreading("web", [ZONE, HOST])],
    ["PLACEMENT_ORDER", joining("web", ZONE)],
  ])("%s", (reason, spec) => {
    expect(caveats(fit(snapshot, template(ONE, web(spec))))).toEqual([reason]);
  });

  test("a StatefulSet's claim templates", () => {
    const spec = {
      template: pod("db", ONE),
      volumeClaimTemplates: [{ metadata: { name: "data" } }],
    };
    const { template: made } = readTemplate({ kind: "StatefulSet", spec });
    expect(caveats(fit(snapshot, made))).toEqual(["VOLUMES"]);
  });

  test.each([
    ["CronJob", "job-name"],
    ["StatefulSet", "statefulset.kubernetes.io/pod-name"],
    ["Deployment", "pod-template-hash"],
  ])("a selector of a label that only a %s's controller gives", (kind, key) => {
    const labelSelector = { matchExpressions: [{ key, operator: "Exists" }] };
    const spec = { template: pod("p", ONE, web(avoiding("web", HOST, { labelSelector }))) };
    const { template: made } = readTemplate({ kind, spec });
    expect(caveats(fit(snapshot, made))).toEqual(["REVISION_LABEL"]);
  });

  test("a pod that could not be read", () => {
    const damaged = snapshotOf([node("a", ONE), pod("p", { cpu: "lots" }, { node: "a" })]);
    expect(caveats(fit(damaged, template(ONE)))).toEqual(["MALFORMED_OBJECTS"]);
  });

  test("a count that was cut short", () => {
    const answer = fit(snapshotOf([node("a", { pods: "1P" })]), template({}));
    expect([answer.fits, ...caveats(answer)]).toEqual([2 ** 31 - 1, "COUNT_LIMIT"]);
  });
});

test.each(["job-name", "batch.kubernetes.io/job-name"])(
  "a Job's pods avoid each other by %s, which the API server gives them",
  (key) => {
    const apart = avoiding("", HOST, { labelSelector: { matchLabels: { [key]: "train" } } });
    const spec = { template: pod("p", ONE, { spec: apart }) };
    const { template: made } = readTemplate({ kind: "Job", metadata: { name: "train" }, spec });
    const answer = fit(snapshotOf([node("a", { cpu: "8" }), node("b", { cpu: "8" })]), made);
    expect([answer.fits, ...caveats(answer)]).toEqual([2]);
  },
);

test.each([
  [spreading("web", [ZONE], { maxSkew: 0 }), "spec.topologySpreadConstraints[0].maxSkew"],
  [spreading("web", [ZONE], { whenUnsatisfiable: "Never" }), "[0].whenUnsatisfiable"],
  [avoiding("web", ""), `podAntiAffinity.${REQUIRED}[0].topologyKey`],
  [avoiding("web", HOST, { labelSelector: { matchExpressions: [{ key: "a" }] } }), "[0].operator"],
])("a bad constraint is refused by its field (%#)", (spec, field) => {
  expect(() => fit(snapshotOf([]), template(ONE, web(spec)))).toThrow(field);
});
