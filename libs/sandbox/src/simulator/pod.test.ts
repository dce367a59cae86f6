import { conditionOf } from "@paddock/kube/objects";
import { expect, test } from "vitest";
import { Admissions } from "./admissions.ts";
import { nextPodStep } from "./pod.ts";

const admit = () => ({ ip: "198.18.0.1", startedAtMs: 0 });

function pod({ annotations = {}, metadata = {}, ...spec } = {}) {
  const named = Object.entries(annotations).map(([key, value]) => [`paddock.dev/${key}`, value]);
  return {
    metadata: { name: "p", annotations: Object.fromEntries(named), ...metadata },
    spec: { restartPolicy: "Never", containers: [{ name: "main", image: "app" }], ...spec },
  };
}

/** The pod once its kubelet has reported, and what the kubelet does after that. */
function settle(before, nowMs, node = "ready") {
  const step = nextPodStep(before, node, admit, nowMs);
  const after = { ...before, status: { ...before.status, ...step.status } };
  const [container] = after.status.containerStatuses ?? [];
  const { phase } = after.status;
  const ready = conditionOf(after, "Ready")?.status === "True";
  return { after, phase, ready, container, next: nextPodStep(after, node, admit, nowMs) };
}

const ofJob = { metadata: { ownerReferences: [{ kind: "Job" }] } };
const timed = { annotations: { "run-time": "5s" } };
const failing = { annotations: { "exit-code": "3" } };
const resting = (untilMs?) => ({ kind: "rest", untilMs });

test.each([
  ["runs until it is deleted", {}, 1e9, { phase: "Running", ready: true, next: resting() }],
  ["of a Job runs for a second", ofJob, 999, { phase: "Running", next: resting(1000) }],
  ["of a Job then succeeds", ofJob, 1000, { phase: "Succeeded", ready: false }],
  ["runs for its run time", timed, 4999, { phase: "Running", next: resting(5000) }],
  ["ends at its run time", timed, 5000, { phase: "Succeeded" }],
  ["that always restarts never ends", { ...timed, restartPolicy: "Always" }, 9000, { ready: true }],
  [
    "fails at once",
    failing,
    0,
    { phase: "Failed", container: { state: { terminated: { exitCode: 3 } } } },
  ],
  [
    "crashes ever less often",
    { ...failing, restartPolicy: "Always" },
    700,
    { phase: "Running", ready: false, container: { restartCount: 3 }, next: resting(1500) },
  ],
  ["can stay unready", { annotations: { ready: "false" } }, 0, { phase: "Running", ready: false }],
  [
    "waits for its gates",
    { readinessGates: [{ conditionType: "x" }] },
    0,
    { phase: "Running", ready: false },
  ],
])("a pod %s", (_, given, nowMs, wanted) => {
  const outcome = settle(pod(given), nowMs);
  expect(outcome).toMatchObject(wanted);
  expect(outcome.next.kind).toBe("rest");
});

test.each([
  ["run-time", "soon"],
  ["run-time", "-1s"],
  ["exit-code", "256"],
  ["exit-code", ""],
  ["ready", "no"],
])("a pod with %s=%j stays pending, and says why", (key, value) => {
  const { phase, container } = settle(pod({ annotations: { [key]: value } }), 0);
  expect(phase).toBe("Pending");
  expect(container.state.waiting.message).toContain(`paddock.dev/${key}: "${value}"`);
});

test("a deleted pod is removed, but not while its node is unready", () => {
  const deleted = pod({ metadata: { deletionTimestamp: "now", deletionGracePeriodSeconds: 30 } });
  const kinds = ["ready", "absent", "unready"].map(
    (node) => nextPodStep(deleted, node, admit, 0).kind,
  );
  expect(kinds).toEqual(["remove", "remove", "rest"]);
});

test("a deleted pod that a finalizer holds is seen to end, and is removed only once", () => {
  const metadata = { deletionTimestamp: "now", deletionGracePeriodSeconds: 30, finalizers: ["x"] };
  const { after, phase, next } = settle(pod({ metadata }), 0);
  expect([phase, next.kind]).toEqual(["Failed", "remove"]);
  after.metadata.deletionGracePeriodSeconds = 0;
  expect(nextPodStep(after, "ready", admit, 0).kind).toBe("rest");
});

test("after a restart a pod keeps its address and start, and no other is given them", () => {
  const admissions = new Admissions();
  const status = { podIP: "198.18.0.1", startTime: "1970-01-01T00:00:07Z" };
  const old = { metadata: { uid: "old" }, status };
  admissions.recall(old);
  expect(admissions.admit({ metadata: { uid: "new" } }, 9000).ip).toBe("198.18.0.2");
  expect(admissions.admit(old, 9000)).toEqual({ ip: "198.18.0.1", startedAtMs: 7000 });
});
