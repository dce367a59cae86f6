import { formatVector, sumVectors } from "@paddock/resources";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Cluster } from "./cluster.ts";
import { classifyPod } from "./pod-class.ts";
import { readPod } from "./read/object.ts";
import { node, NOW_MS, pod } from "./testing.ts";

const usedOn = (cluster, name = "n") => formatVector(cluster.nodes.get(name).used);
const on = (name, requests, options = {}) => pod(name, requests, { node: "n", ...options });

test("fault 1: ten 100m pods use one core", () => {
  const pods = Array.from({ length: 10 }, (_, at) => on(`p${at}`, { cpu: "100m" }));
  expect(usedOn(Cluster.of([node("n", { cpu: 8 }), ...pods]))).toEqual({ cpu: "1", pods: "10" });
});

test("fault 2: namesakes in two namespaces both count", () => {
  const pods = ["a", "b"].map((namespace) => on("web", { cpu: 1 }, { namespace }));
  expect(usedOn(Cluster.of([node("n", { cpu: 8 }), ...pods]))).toEqual({ cpu: "2", pods: "2" });
});

test("fault 3: an unlabelled pod uses its slot, init containers, overhead and any resource", () => {
  const spec = {
    initContainers: [{ resources: { requests: { cpu: 3 } } }],
    overhead: { cpu: "250m" },
  };
  const agent = on("agent", { cpu: 1, "example.com/fuse": 1 }, { owner: "DaemonSet/agent", spec });
  expect(usedOn(Cluster.of([node("n", { cpu: 8 }, { pool: "a" }), agent]))).toEqual({
    cpu: "3250m",
    "example.com/fuse": "1",
    pods: "1",
  });
});

test("a terminating pod holds its room, and a finished one does not", () => {
  const pods = [
    on("a", { cpu: 1 }, { deleting: true }),
    on("b", { cpu: 2 }, { phase: "Succeeded" }),
  ];
  expect(usedOn(Cluster.of([...pods, node("n", {})]))).toEqual({ cpu: "1", pods: "1" });
});

test("a malformed object is reported until it is mended, and the rest are counted", () => {
  const cluster = Cluster.of([node("n", {}), on("good", { cpu: 1 }), on("bad", { cpu: 2 })]);
  cluster.apply(on("bad", { cpu: "lots" }));
  expect(cluster.malformed).toMatchObject([{ key: "default/bad", nodeName: "n" }]);
  expect(usedOn(cluster).cpu).toBe("1");
  const { revision } = cluster;
  cluster.apply(on("bad", { cpu: 4 }));
  expect([cluster.malformed, usedOn(cluster).cpu]).toEqual([[], "5"]);
  expect(cluster.revision).toBeGreaterThan(revision);
});

test("its running totals and indexes equal a recount, after any changes in any order", () => {
  const nodeName = fc.constantFrom("n", "m");
  const podName = fc.constantFrom("a", "b", "c", "d");
  const repels = {
    affinity: {
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: "zone" }],
      },
    },
  };
  const options = fc.record({
    node: fc.option(nodeName, { nil: undefined }),
    phase: fc.constantFrom("Pending", "Running", "Failed"),
    preemptible: fc.boolean(),
    deleting: fc.boolean(),
    spec: fc.constantFrom({}, repels),
  });
  const change = fc.oneof(
    nodeName.map((name) => (cluster) => cluster.apply(node(name, { cpu: 4 }))),
    nodeName.map((name) => (cluster) => cluster.delete("Node", name)),
    podName.map((name) => (cluster) => cluster.delete("Pod", `default/${name}`)),
    fc.tuple(podName, fc.nat(3), options).map(
      ([name, cpu, rest]) =>
        (cluster) =>
          cluster.apply(pod(name, { cpu }, rest)),
    ),
  );
  const requested = (pods) => sumVectors(pods.map(({ request }) => request));
  fc.assert(
    fc.property(fc.array(change, { maxLength: 40, size: "max" }), (changes) => {
      const cluster = new Cluster();
      for (const apply of changes) apply(cluster);
      const inClass = (wanted) =>
        [...cluster.pods.values()].filter((p) => classifyPod(p, NOW_MS) === wanted);
      const scheduled = inClass("scheduled");
      expect(cluster.queued).toEqual(new Set(inClass("queuedOld")));
      const keys = [...cluster.pods.keys()].sort();
      expect(Array.from(cluster.podsAfter(), ({ key }) => key)).toEqual(keys);
      expect([...cluster.nodesAfter("m")]).toEqual([cluster.nodes.get("n") ?? []].flat());
      const repelling = [...cluster.bound.repulsions.values()].flatMap(({ pods }) => [...pods]);
      expect(new Set(repelling)).toEqual(new Set(scheduled.filter((p) => p.constraints.affinity)));
      for (const { name, pods, used, usedByPreemptibles } of cluster.nodes.values()) {
        const own = scheduled.filter((p) => p.nodeName === name);
        expect([pods, used]).toEqual([new Set(own), requested(own)]);
        expect(usedByPreemptibles).toEqual(requested(own.filter((p) => p.preemptible)));
      }
    }),
    { seed: 5, numRuns: 100 },
  );
});

test.each([
  [{ phase: "Succeeded", node: "n" }, "finished"],
  [{ phase: "Failed" }, "finished"],
  [{ phase: "Pending", node: "n", deleting: true }, "scheduled"],
  [{ ageMs: 1000 }, "queuedYoung"],
  [{ ageMs: 1001 }, "queuedOld"],
  [{ deleting: true }, "withdrawn"],
])("a pod with %j is %s", (options, podClass) => {
  expect(classifyPod(readPod(pod("p", {}, options)), NOW_MS, 1000)).toBe(podClass);
});
