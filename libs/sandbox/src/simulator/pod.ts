import type { V1Pod } from "@kubernetes/client-node";
import { conditionOf, type Condition, type Typed } from "@paddock/kube/objects";
import { scriptOf } from "./annotations.ts";
import { exited, runningSince, stageAt, waiting, type Stage } from "./containers.ts";
import { covers, statusOf, timestamp, withConditions } from "./status.ts";

export type Pod = Typed<V1Pod>;

/** What a pod is given when its node first sees it. */
export interface Admission {
  readonly ip: string;
  readonly startedAtMs: number;
}

export type PodStep =
  | { readonly kind: "report"; readonly status: object }
  | { readonly kind: "remove" }
  | { readonly kind: "rest"; readonly untilMs?: number | undefined };

export type NodeState = "ready" | "unready" | "absent";

const KILLED_BY_SIGTERM = 143;

/** What the pod's kubelet does next. `admit` is called only for a pod that it runs. */
export function nextPodStep(
  pod: Pod,
  node: NodeState,
  admit: () => Admission,
  nowMs: number,
): PodStep {
  if (node === "unready") return stranded(pod, nowMs);
  const { deletionTimestamp, deletionGracePeriodSeconds, finalizers } = pod.metadata;
  const finished = hasFinished(pod.status?.phase);
  if (deletionTimestamp) {
    // A Job holds on to its pod until it has seen it end.
    if (!finished && finalizers?.length) {
      const admission = admit();
      const stage = exited(KILLED_BY_SIGTERM, admission.startedAtMs, nowMs);
      return { kind: "report", status: statusFor(pod, stage, admission, nowMs) };
    }
    return { kind: deletionGracePeriodSeconds === 0 ? "rest" : "remove" };
  }
  if (finished || node === "absent") return { kind: "rest" };

  const admission = admit();
  const script = scriptOf(pod.metadata);
  const phase = pod.status?.phase === "Running" ? "Running" : "Pending";
  const stage =
    "problem" in script
      ? waiting(phase, "CreateContainerConfigError", script.problem)
      : stageAt(script, pod.spec?.restartPolicy, admission.startedAtMs, nowMs);
  const status = statusFor(pod, stage, admission, nowMs);
  if (covers(pod.status, status)) return { kind: "rest", untilMs: stage.untilMs };
  return { kind: "report", status };
}

/** With its kubelet down a pod is unready, and neither starts, ends nor goes away. */
function stranded(pod: Pod, nowMs: number): PodStep {
  if (conditionOf(pod, "Ready")?.status !== "True") return { kind: "rest" };
  const unready = { type: "Ready", status: "False" };
  const conditions = withConditions(pod.status?.conditions, [unready], nowMs);
  return { kind: "report", status: { conditions } };
}

function hasFinished(phase: string | undefined): boolean {
  return phase === "Succeeded" || phase === "Failed";
}

function statusFor(pod: Pod, stage: Stage, { ip, startedAtMs }: Admission, nowMs: number): object {
  const { containers = [], initContainers = [] } = pod.spec ?? {};
  const { phase, ready, state, lastState, restartCount = 0 } = stage;
  const own = { ready, state, lastState, restartCount };
  const done = { ready: true, state: exited(0, startedAtMs, startedAtMs).state, restartCount: 0 };
  const sidecar = { ...done, state: runningSince(startedAtMs) };
  return {
    phase,
    observedGeneration: pod.metadata.generation,
    startTime: timestamp(startedAtMs),
    podIP: ip,
    podIPs: [{ ip }],
    conditions: withConditions(pod.status?.conditions, conditionsFor(pod, stage), nowMs),
    initContainerStatuses: initContainers.map((container) => {
      const runs = container.restartPolicy === "Always" && !hasFinished(phase);
      return containerStatus(container, runs ? sidecar : done);
    }),
    containerStatuses: containers.map((container) => containerStatus(container, own)),
  };
}

function containerStatus(
  { name, image }: { readonly name: string; readonly image?: string },
  fields: Pick<Stage, "state">,
): object {
  return { name, image, imageID: image, started: "running" in fields.state, ...fields };
}

function conditionsFor(pod: Pod, { phase, ready }: Stage): Condition[] {
  const gates = pod.spec?.readinessGates ?? [];
  const open = gates.every((gate) => conditionOf(pod, gate.conditionType)?.status === "True");
  const whyNot = { Succeeded: "PodCompleted", Failed: "PodFailed" }[phase as string];
  const reason = ready ? undefined : (whyNot ?? "ContainersNotReady");
  return [
    { type: "PodScheduled", status: "True" },
    { type: "PodReadyToStartContainers", status: statusOf(!hasFinished(phase)) },
    { type: "Initialized", status: "True" },
    { type: "ContainersReady", status: statusOf(ready), reason },
    {
      type: "Ready",
      status: statusOf(ready && open),
      reason: reason ?? (open ? undefined : "ReadinessGatesNotReady"),
    },
  ];
}
