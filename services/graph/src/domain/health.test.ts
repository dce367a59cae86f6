import { expect, test } from "vitest";
import { healthOf } from "./health.ts";
import { Expressions } from "./objects.ts";

const API = {
  CustomResourceDefinition: "apiextensions.k8s.io/v1",
  DaemonSet: "apps/v1",
  Deployment: "apps/v1",
  Job: "batch/v1",
  ReplicaSet: "apps/v1",
  StatefulSet: "apps/v1",
  Widget: "example.com/v1",
};

function health(kind, { metadata, ...rest }, { conditions = {}, gates = true, nowMs = 0 } = {}) {
  const base = { name: "a", generation: 2, creationTimestamp: new Date(0).toISOString() };
  const object = {
    apiVersion: API[kind] ?? "v1",
    kind,
    metadata: { ...base, ...metadata },
    ...rest,
  };
  return healthOf(object, conditions, new Expressions(), { nowMs, gates });
}

const is = (type, status, reason?) => ({ type, status, reason });
const has = (...conditions) => ({ status: { conditions } });

const two = { replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 };
const available = is("Available", "True");
const rollout = (status) => ({
  spec: { replicas: 2, progressDeadlineSeconds: 600 },
  status: {
    ...two,
    conditions: [available, is("Progressing", "True", "NewReplicaSetAvailable")],
    ...status,
  },
});
const stateful = (status, updateStrategy?) => ({
  spec: { replicas: 2, updateStrategy },
  status: { ...two, currentReplicas: 2, currentRevision: "a", updateRevision: "a", ...status },
});
const daemons = (numberReady) => ({
  status: {
    observedGeneration: 2,
    desiredNumberScheduled: 2,
    currentNumberScheduled: 2,
    updatedNumberScheduled: 2,
    numberAvailable: 2,
    numberReady,
  },
});
const replicas = { spec: { replicas: 2 }, status: { ...two, fullyLabeledReplicas: 2 } };
const crashing = [{ name: "main", state: { waiting: { reason: "CrashLoopBackOff" } } }];
const unschedulable = has(is("PodScheduled", "False", "Unschedulable"));

test.each([
  ["Widget", "with no status", {}, "ready"],
  ["Widget", "with a malformed status", { status: { conditions: [null, 3] } }, "ready"],
  ["Widget", "being deleted", { metadata: { deletionTimestamp: "now" } }, "waiting"],
  ["Widget", "not yet observed", { status: { observedGeneration: 1 } }, "waiting"],
  ["Widget", "reconciling", has(is("Reconciling", "True"), is("Stalled", "True")), "waiting"],
  ["Widget", "stalled", has(is("Stalled", "True")), "failed"],
  ["Widget", "of unknown readiness", has(is("Ready", "Unknown")), "waiting"],
  ["Deployment", "rolled out", rollout({}), "ready"],
  ["Deployment", "with no status", {}, "waiting"],
  ["Deployment", "with an old pod", rollout({ replicas: 3 }), "waiting"],
  ["Deployment", "short of a pod", rollout({ availableReplicas: 1 }), "waiting"],
  ["Deployment", "still progressing", rollout({ conditions: [available] }), "waiting"],
  [
    "Deployment",
    "out of time",
    has(is("Progressing", "False", "ProgressDeadlineExceeded")),
    "failed",
  ],
  ["StatefulSet", "rolled out", stateful({}), "ready"],
  ["StatefulSet", "between revisions", stateful({ updateRevision: "b" }), "waiting"],
  [
    "StatefulSet",
    "up to its partition",
    stateful({ updatedReplicas: 1 }, { rollingUpdate: { partition: 1 } }),
    "ready",
  ],
  [
    "StatefulSet",
    "short of its partition",
    stateful({ updatedReplicas: 1 }, { rollingUpdate: { partition: 0 } }),
    "waiting",
  ],
  [
    "StatefulSet",
    "updated on delete",
    stateful({ readyReplicas: 0 }, { type: "OnDelete" }),
    "ready",
  ],
  ["DaemonSet", "unobserved", { status: {} }, "waiting"],
  ["DaemonSet", "short of a pod", daemons(1), "waiting"],
  ["DaemonSet", "on every node", daemons(2), "ready"],
  ["ReplicaSet", "complete", replicas, "ready"],
  ["ReplicaSet", "short of a pod", { ...replicas, spec: { replicas: 3 } }, "waiting"],
  ["Pod", "ready", has(is("Ready", "True")), "ready"],
  ["Pod", "succeeded", { status: { phase: "Succeeded" } }, "ready"],
  ["Pod", "failed", { status: { phase: "Failed" } }, "failed"],
  ["Pod", "crashing", { status: { containerStatuses: crashing } }, "failed"],
  ["Pod", "newly unschedulable", unschedulable, "waiting"],
  ["Job", "merely started", { status: { startTime: "now" } }, "waiting"],
  ["Job", "suspended", { spec: { suspend: true } }, "waiting"],
  ["Job", "complete", has(is("Complete", "True")), "ready"],
  ["Job", "failed", has(is("Failed", "True")), "failed"],
  ["PersistentVolumeClaim", "pending", { status: { phase: "Pending" } }, "waiting"],
  ["PersistentVolumeClaim", "bound", { status: { phase: "Bound" } }, "ready"],
  [
    "Service",
    "with no outside address",
    { spec: { type: "LoadBalancer", clusterIP: "10.0.0.1" } },
    "ready",
  ],
  [
    "CustomResourceDefinition",
    "installing",
    has(is("Established", "False", "Installing")),
    "waiting",
  ],
  ["CustomResourceDefinition", "with a taken name", has(is("NamesAccepted", "False")), "failed"],
  ["CustomResourceDefinition", "established", has(is("Established", "True")), "ready"],
])("a %s %s", (kind, _, object, state) => {
  expect(health(kind, object).state).toBe(state);
});

test("a pod fails once it has been unschedulable for over 15 s", () => {
  expect(health("Pod", unschedulable, { nowMs: 15_000 }).state).toBe("waiting");
  expect(health("Pod", unschedulable, { nowMs: 15_001 }).state).toBe("failed");
});

test("a suspended Job on which nothing depends is ready", () => {
  expect(health("Job", { spec: { suspend: true } }, { gates: false }).state).toBe("ready");
});

test("conditions replace the rules, and a missing field means not yet", () => {
  const conditions = { readyWhen: "self.status.code == 0", failedWhen: "self.status.code > 1" };
  const at = (code) => health("Job", { status: { code } }, { conditions }).state;
  expect([0, 1, 2].map(at)).toEqual(["ready", "waiting", "failed"]);
  expect(health("Job", {}, { conditions }).message).toMatch(/is not true: .*status/);
});

test("a condition on a Secret quotes nothing", () => {
  const conditions = { readyWhen: "int(self.data.pin) == 987654" };
  const { message } = health("Secret", { data: { pin: "OTg3NjU0" } }, { conditions });
  expect(message).toBe("its condition is not true");
});

test("a condition that runs out of time fails, and is not tried again", () => {
  const conditions = { readyWhen: "self.items.all(a, self.items.all(b, a == b))" };
  const expressions = new Expressions();
  const judge = (length) => {
    const object = { apiVersion: "v1", kind: "Widget", metadata: {}, items: Array(length).fill(0) };
    return healthOf(object, conditions, expressions, { nowMs: 0, gates: true });
  };
  const cutOff = { state: "failed", message: expect.stringContaining("takes longer than") };
  expect([judge(1), judge(100_000), judge(1)]).toMatchObject([{ state: "ready" }, cutOff, cutOff]);
});

test("the cause that an object's conditions give is added, once", () => {
  const refused = { ...is("ReplicaFailure", "True", "FailedCreate"), message: "no PriorityClass" };
  const cause = "ReplicaFailure is True: FailedCreate: no PriorityClass";
  const late = is("Progressing", "False", "ProgressDeadlineExceeded");
  expect(health("Deployment", has(refused)).message).toBe(`0 of 1 pods are created; ${cause}`);
  expect(health("Deployment", has(late, refused))).toEqual({
    state: "failed",
    message: `Progressing is False: ProgressDeadlineExceeded; ${cause}`,
  });
  expect(health("ReplicaSet", has(refused)).message).toBe(cause);
  expect(health("Deployment", has(is("ReplicaFailure", "False"))).message).toBe(
    "0 of 1 pods are created",
  );
});
