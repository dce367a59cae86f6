import { describe, expect, test } from "vitest";
import { matchesNodeAffinity, nodeAffinityOf } from "./node-affinity.ts";
import { podLimits, podRequests } from "./pod.ts";
import { labelSelectorOf } from "./selector-objects.ts";
import { matchesSelector } from "./selector.ts";
import { taintsOf, tolerationsOf, untoleratedTaint } from "./taints.ts";
import { formatVector } from "./vector.ts";
import { workloadOf } from "./workload.ts";

const container = (cpu, name = "main") => ({ name, resources: { requests: { cpu } } });
const sidecar = (cpu) => ({ ...container(cpu, "sidecar"), restartPolicy: "Always" });
const requests = (pod) => formatVector(podRequests(pod));

describe("a pod's effective request", () => {
  const base = { containers: [container("400m")], overhead: { cpu: "50m" } };

  test("an init container runs beside the sidecars before it, and no others", () => {
    const initContainers = [sidecar("200m"), container("1000m"), sidecar("300m")];
    expect(requests({ spec: { ...base, initContainers } })).toEqual({ cpu: "1250m" });
  });

  test("sidecars add to the containers", () => {
    const initContainers = [sidecar("200m"), sidecar("300m")];
    expect(requests({ spec: { ...base, initContainers } })).toEqual({ cpu: "950m" });
  });

  test("a pod-level request replaces cpu and memory, but not a device", () => {
    const containers = [{ resources: { requests: { cpu: 1, memory: "1Gi", gpu: 1 } } }];
    const resources = { requests: { cpu: 4, gpu: 8 } };
    expect(requests({ spec: { containers, resources } })).toEqual({
      cpu: "4",
      memory: "1Gi",
      gpu: "1",
    });
  });

  test.each([
    { rule: "growing holds the new size", spec: 3, allotted: 1, running: 1, want: "3" },
    { rule: "shrinking holds the old size", spec: 1, allotted: 1, running: 2, want: "2" },
    { rule: "an allotment counts", spec: 1, allotted: 4, running: 2, want: "4" },
    {
      rule: "an infeasible size does not",
      spec: 9,
      allotted: 1,
      running: 1,
      want: "1",
      reason: "Infeasible",
    },
  ])("in a resize, $rule", ({ spec, allotted, running, reason = "Deferred", want }) => {
    const status = {
      conditions: [{ type: "PodResizePending", reason }],
      containerStatuses: [{ ...container(running), allocatedResources: { cpu: allotted } }],
    };
    expect(requests({ spec: { containers: [container(spec)] }, status })).toEqual({ cpu: want });
  });

  test("overhead raises only the limits that are set", () => {
    const containers = [{ resources: { limits: { cpu: 1 } } }];
    const spec = { containers, overhead: { cpu: "50m", memory: "1Mi" } };
    expect(formatVector(podLimits({ spec }))).toEqual({ cpu: "1050m" });
  });

  test("a bad field is named", () => {
    expect(() => requests({ spec: { containers: [container(1), container("1 core")] } })).toThrow(
      'spec.containers[1].resources.requests[cpu]: "1 core" is not a quantity',
    );
    expect(() => requests({ spec: { containers: {} } })).toThrow("spec.containers: must be a list");
  });
});

describe("a workload", () => {
  const template = { spec: { containers: [{ resources: { limits: { cpu: 2 } } }] } };

  test.each([
    ["Pod", template, 1],
    ["Deployment", { spec: { template } }, 1],
    ["Rollout", { spec: { template, replicas: 0 } }, 0],
    ["DaemonSet", { spec: { template } }, undefined],
    ["Job", { spec: { template, parallelism: 8, completions: 3 } }, 3],
    ["CronJob", { spec: { jobTemplate: { spec: { template, parallelism: 2 } } } }, 2],
    ["PodTemplate", { template }, 1],
  ])("a %s gives its pod, with the limit as its request", (kind, body, replicas) => {
    const workload = workloadOf({ kind, metadata: { name: "job", namespace: "ci" }, ...body });
    expect(workload).toMatchObject({ replicas, pod: { metadata: { namespace: "ci" } } });
    expect(requests(workload?.pod)).toEqual({ cpu: "2" });
  });

  test("a kind that makes no pods is none", () => {
    expect(workloadOf({ kind: "Service", spec: { ports: [] } })).toBeUndefined();
    expect(workloadOf({ kind: "Letter", spec: { template: "Dear" } })).toBeUndefined();
  });

  test("a pod-level limit is the request only where no container has one", () => {
    const spec = { containers: [container(1)], resources: { limits: { cpu: 4, memory: "1Gi" } } };
    expect(requests(workloadOf({ kind: "Pod", spec })?.pod)).toEqual({ cpu: "1", memory: "1Gi" });
  });

  test("on the host's network, a container port is a host port", () => {
    const spec = { hostNetwork: true, containers: [{ ports: [{ containerPort: 80 }] }] };
    expect(workloadOf({ kind: "Pod", spec })?.pod.spec).toMatchObject({
      containers: [{ ports: [{ hostPort: 80 }] }],
    });
  });

  test("a bad field is named from the manifest's root", () => {
    const spec = { template: { spec: { containers: [{ resources: { limits: { cpu: "x" } } }] } } };
    expect(() => workloadOf({ kind: "Job", spec })).toThrow(
      /^spec.template.spec.containers\[0\].resources.limits\[cpu\]: /,
    );
  });
});

describe("where a pod may run", () => {
  const node = { name: "gpu-1", labels: { zone: "a", gpus: "8" } };
  const term = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
  const requiring = (...nodeSelectorTerms) => ({
    affinity: {
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
    },
  });
  const named = (name) => ({ matchFields: term("metadata.name", "In", name).matchExpressions });

  test.each([
    ["no constraint", {}, true],
    ["any one term", requiring(term("zone", "In", "b"), term("gpus", "Gt", "4")), true],
    ["NotIn of a missing label", requiring(term("rack", "NotIn", "1")), true],
    ["an empty term", requiring({}), false],
    ["its own name", requiring(named("gpu-1")), true],
    ["another name", requiring(named("gpu-2")), false],
    [
      "a term but not the selector",
      { ...requiring(term("zone", "Exists")), nodeSelector: { zone: "b" } },
      false,
    ],
  ])("%s", (_, spec, want) => {
    expect(matchesNodeAffinity(nodeAffinityOf(spec), node)).toBe(want);
  });

  test("an empty label selector selects all, and an absent one is told apart", () => {
    expect(matchesSelector(labelSelectorOf({}, "selector"), {})).toBe(true);
    expect(labelSelectorOf(null, "selector")).toBeUndefined();
  });

  test("a bad operator is named", () => {
    expect(() => labelSelectorOf(term("zone", "in", "a"), "selector")).toThrow(
      'selector.matchExpressions[0].operator: "in" is not one of In,',
    );
  });

  test.each([
    ["none", [], "gpu"],
    ["the key with another value", [{ key: "gpu", value: "b" }], "gpu"],
    ["the key with no value", [{ key: "gpu" }], "gpu"],
    ["another effect", [{ key: "gpu", value: "a", effect: "NoExecute" }], "gpu"],
    ["the key and value", [{ key: "gpu", value: "a" }], undefined],
    ["everything", [{ operator: "Exists" }], undefined],
  ])("tolerating %s", (_, tolerations, barredBy) => {
    const taints = taintsOf([
      { key: "spot", effect: "PreferNoSchedule" },
      { key: "gpu", value: "a", effect: "NoSchedule" },
    ]);
    expect(untoleratedTaint(taints, tolerationsOf(tolerations))?.key).toBe(barredBy);
  });
});
