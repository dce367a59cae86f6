import { formatVector } from "@paddock/resources";
import { describe, expect, test } from "vitest";
import { podAt, World } from "../testing/world.ts";
import { check } from "./checking.ts";
import { expireClaims, putClaims, releaseClaims } from "./claiming.ts";
import { SYNCED } from "./ledger.ts";
import { plannedNamespaces, wishOf } from "./manifests.ts";
import { claimsAfter } from "./reports.ts";

const GPU = "leases.paddock.dev/gpu";
const gpus = (name, namespace, count, ttlMs?) => ({
  name,
  namespace,
  amounts: { [GPU]: `${count}` },
  ttlMs,
});
const put = (world, ...claims) =>
  world
    .run((tx) => putClaims(tx, "me", claims))
    .map(({ granted, pending, violation }) => granted || (pending ?? violation).reason);

describe("claims", () => {
  test("are decided in order, each on its own", () => {
    const world = new World().limit("org/q", { [GPU]: 3 });
    const claims = [gpus("1", "a", 2), gpus("2", "b", 2), gpus("3", "ghost", 1), gpus("4", "b", 1)];
    expect(put(world, ...claims)).toEqual([true, "QUOTA_EXCEEDED", "NAMESPACE_NOT_FOUND", true]);
  });

  test("take all of their amounts or none, and share a limit with pods", () => {
    const world = new World().limit("org/q", { [GPU]: 3, "requests.cpu": 2 });
    world.create(podAt("a/x", { requests: { cpu: "1" } }));
    const claim = (cpu) => ({ name: "c", namespace: "b", amounts: { [GPU]: "1", cpu } });
    expect(put(world, claim("1001m"))).toEqual(["QUOTA_EXCEEDED"]);
    expect(world.used("org/q")).toEqual({ [GPU]: "0", "requests.cpu": "1" });
    expect(put(world, claim("1"))).toEqual([true]);
    expect(world.create(podAt("a/y", { requests: { cpu: "1m" } }))).toContain("exceeded");
  });

  test("that are put again pay only for growth, and stay as they were if it is refused", () => {
    const world = new World().limit("org/q", { [GPU]: 3 });
    expect(put(world, gpus("c", "a", 2), gpus("c", "a", 3), gpus("c", "a", 4))).toEqual([
      true,
      true,
      "QUOTA_EXCEEDED",
    ]);
    expect(world.used("org/q")).toEqual({ [GPU]: "3" });
    world.limit("org/q", { [GPU]: 1 }).news();
    expect(put(world, gpus("c", "a", 3))).toEqual([true]);
    expect(world.news()).toEqual([]);
    expect(put(world, gpus("c", "a", 2))).toEqual([true]);
  });

  test("that change namespace pay in full only where they were not counted", () => {
    const world = new World().limit("org/q", { [GPU]: 2 }).limit("b/q", { [GPU]: 1 });
    const claims = [gpus("c", "a", 2), gpus("c", "b", 2), gpus("c", "org", 2)];
    expect(put(world, ...claims)).toEqual([true, "QUOTA_EXCEEDED", true]);
  });

  test("expire at their time only if they have one, and can be renewed in a deleted namespace", () => {
    const world = new World().limit("org/q", { [GPU]: 9 });
    put(world, gpus("kept", "a", 1), gpus("brief", "a", 2, 100));
    world.mirror({ goneNamespaces: ["a"] }).nowMs += 99;
    expect(put(world, gpus("brief", "a", 2, 100))).toEqual([true]);
    const usedAfter = (ms) => {
      world.nowMs += ms;
      world.run(expireClaims);
      return world.used("org/q")[GPU];
    };
    expect([usedAfter(99), usedAfter(1), usedAfter(1e12)]).toEqual(["3", "1", "1"]);
    expect(world.news()).toContain("claim.expired");
  });

  test("belong to their owner", () => {
    const world = new World();
    for (const owner of ["m", "me", "me too"]) {
      world.run((tx) => putClaims(tx, owner, [gpus("1", "a", 1), gpus("2", "b", 1)]));
    }
    world.run((tx) => releaseClaims(tx, "m", ["1", "unknown"]));
    const list = (owner, namespace = "") =>
      Array.from(
        claimsAfter(world.ledger, { owner, namespace }, undefined),
        (c) => `${c.owner}/${c.name}`,
      );
    expect([list("m"), list("me"), list("", "a")]).toEqual([
      ["m/2"],
      ["me/1", "me/2"],
      ["me/1", "me too/1"],
    ]);
  });

  test("wait for pods to be counted only if pods could hold the same", () => {
    const quotas = [{ namespace: "org", name: "q", spec: { hard: { pods: 1 } }, audit: false }];
    const world = new World().mirror({ quotas });
    const slots = { name: "slots", namespace: "a", amounts: { pods: "1" } };
    expect(put(world, gpus("c", "a", 1), slots)).toEqual([true, "COUNTING"]);
    world.ledger.marks.delete(SYNCED.name);
    expect(world.run((tx) => putClaims(tx, "me", [slots]))).toMatchObject({ reason: "NOT_SYNCED" });
  });
});

describe("a check", () => {
  const BARE = {
    namespace: "a",
    resource: "things.x.io",
    limitRanges: [],
    defaultPriorityClass: "",
    nodes: [],
  };
  const workload = (kind, spec, resources = {}, podSpec = {}) => ({
    kind,
    spec: {
      ...spec,
      template: { spec: { containers: [{ name: "main", resources }], ...podSpec } },
    },
  });
  const checked = (world, manifests, around = {}) =>
    check(
      world.ledger,
      manifests.map((each) => wishOf(each, { ...BARE, ...around })),
      0,
    );

  test("adds manifests up, says how many pods fit, and holds nothing", () => {
    const world = new World().limit("org/q", { cpu: "5" });
    const pair = workload("Deployment", { replicas: 2 }, { limits: { cpu: "1500m" } });
    expect(checked(world, [pair]).obstacle).toBeUndefined();
    const { wishes, obstacle } = checked(world, [pair, pair, pair]);
    expect(wishes.map(({ fittingPods }) => fittingPods)).toEqual([2, 1, 0]);
    expect(obstacle.message).toContain("requested: cpu=9, used: cpu=0, limited: cpu=5");
    expect(world.used("org/q")).toEqual({ cpu: "0" });
  });

  test("applies a LimitRange's defaults and the default priority class", () => {
    const world = new World().limit("org/q", { cpu: "1" }, { scopes: ["PriorityClass"] });
    const job = workload("Job", { parallelism: 3 });
    const around = { defaultPriorityClass: "normal" };
    expect(checked(world, [job]).obstacle).toBeUndefined();
    expect(checked(world, [job], around).obstacle.reason).toBe("RESOURCES_UNDECLARED");
    const limitRanges = [
      { spec: { limits: [{ type: "Container", defaultRequest: { cpu: "500m" } }] } },
    ];
    expect(checked(world, [job], { ...around, limitRanges }).wishes[0].fittingPods).toBe(2);
  });

  test("counts a DaemonSet's pods by the nodes that would run one", () => {
    const node = (zone, key?) => ({
      name: "n",
      labels: { zone },
      taints: key ? [{ key, value: "", effect: "NoSchedule" }] : [],
    });
    const nodes = [
      node("a"),
      node("b"),
      node("a", "gpu"),
      node("a", "node.kubernetes.io/unschedulable"),
    ];
    const daemons = workload("DaemonSet", {}, {}, { nodeSelector: { zone: "a" } });
    expect(checked(new World(), [daemons], { nodes }).wishes[0].pods).toBe(2);
  });

  test("counts ports and volumes as Kubernetes does", () => {
    const requested = (manifest, resource) =>
      formatVector(checked(new World(), [manifest], { resource }).wishes[0].requested);
    const spec = {
      type: "LoadBalancer",
      allocateLoadBalancerNodePorts: false,
      ports: [{}, { nodePort: 30_000 }],
    };
    expect(requested({ kind: "Service", spec }, "services")).toEqual({
      "count/services": "1",
      services: "1",
      "services.loadbalancers": "1",
      "services.nodeports": "1",
    });
    const volume = {
      spec: { storageClassName: "ssd", resources: { requests: { storage: "1Gi" } } },
    };
    const set = workload("StatefulSet", { replicas: 3, volumeClaimTemplates: [volume] });
    expect(requested(set, "statefulsets.apps")).toMatchObject({
      "count/statefulsets.apps": "1",
      persistentvolumeclaims: "3",
      "ssd.storageclass.storage.k8s.io/requests.storage": "3Gi",
      pods: "3",
    });
  });

  test("puts a namespace that the manifests create under the parent that they give it", () => {
    const { ledger } = new World().limit("org/q", { pods: 0 });
    const manifest = (kind, namespace, name, object = {}) => ({ kind, namespace, name, object });
    const labelled = (name, up) =>
      manifest("Namespace", "", name, { metadata: { labels: { up } } });
    const manifests = [
      manifest("Namespace", "", "root"),
      manifest("Namespace", "", "a"),
      labelled("labelled", "org"),
      labelled("loop", "loop"),
      manifest("SubnamespaceAnchor", "labelled", "sub"),
      manifest("HierarchyConfiguration", "set", "hierarchy", { spec: { parent: "b" } }),
      manifest("Namespace", "", "set"),
    ];
    const planned = plannedNamespaces(manifests, "up");
    const reasonIn = (namespace) =>
      check(ledger, [wishOf(workload("Job", {}), { ...BARE, namespace })], 0, planned).obstacle
        ?.reason;
    expect(reasonIn("root")).toBeUndefined();
    for (const name of ["a", "labelled", "sub", "set"])
      expect(reasonIn(name)).toBe("QUOTA_EXCEEDED");
    for (const name of ["loop", "ghost"]) expect(reasonIn(name)).toBe("NAMESPACE_NOT_FOUND");
  });

  test("reports what a quota only audits, and still fits", () => {
    const world = new World().limit("org/q", { pods: 1 }, { audit: true });
    expect(checked(world, [workload("Deployment", { replicas: 2 })])).toMatchObject({
      obstacle: undefined,
      violations: [{ enforced: false }],
      wishes: [{ fittingPods: 2 }],
    });
  });
});
