// The kstatus rules, made strict enough to gate on: a Job must complete, and a Pod must not fail.
import { dig, listAt, textAt } from "@paddock/kube/json";
import { type Condition, conditionOf, type KubeObject } from "@paddock/kube/objects";
import { CRD, kindOf } from "./ref.ts";

export type Health =
  { readonly state: "ready" } | { readonly state: "waiting" | "failed"; readonly message: string };

export interface Viewpoint {
  readonly nowMs: number;
  /** Whether another write depends on it. */
  readonly gates: boolean;
}

export const READY: Health = { state: "ready" };
export const waiting = (message: string): Health => ({ state: "waiting", message });
export const failed = (message: string): Health => ({ state: "failed", message });

const SCHEDULING_GRACE_MS = 15_000;
const NO_DEADLINE_SECONDS = 2 ** 31 - 1;

/** The conditions that explain a lack of progress, the most telling first. */
const CAUSES = [
  ["ReplicaFailure", "True"],
  ["PodScheduled", "False"],
  ["Progressing", "False"],
] as const;

/** Undefined where it has no objection. */
type Rule = (object: KubeObject, viewpoint: Viewpoint) => Health | undefined;

export function kstatus(object: KubeObject, viewpoint: Viewpoint): Health {
  if (object.metadata.deletionTimestamp) return waiting("it is being deleted");
  const observed = dig(object, "status", "observedGeneration");
  const { generation } = object.metadata;
  if (typeof observed === "number" && generation !== undefined && observed !== generation) {
    return waiting("its controller has not seen the latest change");
  }
  const health =
    when(object, "Reconciling", "True", waiting) ??
    when(object, "Stalled", "True", failed) ??
    (RULES.get(kindOf(object)) ?? byReadyCondition)(object, viewpoint) ??
    READY;
  return withCause(object, health);
}

/** A count of pods, or a missed deadline, says what is lacking but not why. */
function withCause(object: KubeObject, health: Health): Health {
  if (health.state === "ready") return health;
  const cause = CAUSES.map(([type, status]) => {
    const condition = conditionOf(object, type);
    return condition?.status === status && describe(condition);
  }).find(Boolean);
  if (!cause || health.message.includes(cause)) return health;
  return { ...health, message: `${health.message}; ${cause}` };
}

function describe({ type, status, reason, message }: Condition): string {
  return [`${type} is ${status}`, reason, message].filter(Boolean).join(": ").slice(0, 500);
}

function when(
  object: KubeObject,
  type: string,
  status: string,
  verdict: (message: string) => Health,
): Health | undefined {
  const condition = conditionOf(object, type);
  return condition?.status === status ? verdict(describe(condition)) : undefined;
}

function needs(object: KubeObject, type: string): Health | undefined {
  const condition = conditionOf(object, type);
  if (condition?.status === "True") return undefined;
  return waiting(condition ? describe(condition) : `it is not ${type} yet`);
}

function count(object: KubeObject, fallback: number, ...path: string[]): number {
  const value = dig(object, ...path);
  return typeof value === "number" ? value : fallback;
}

/** `fields` maps each count in the status to the word for it. */
function reach(object: KubeObject, wanted: number, fields: object): Health | undefined {
  for (const [field, word] of Object.entries(fields)) {
    const have = count(object, 0, "status", field);
    if (have < wanted) return waiting(`${have} of ${wanted} pods are ${word}`);
  }
  return undefined;
}

const replicas = (object: KubeObject): number => count(object, 1, "spec", "replicas");

function reachExactly(object: KubeObject, fields: object): Health | undefined {
  const extra = count(object, 0, "status", "replicas") - replicas(object);
  const surplus = extra > 0 ? waiting(`${extra} more pods must go`) : undefined;
  return reach(object, replicas(object), fields) ?? surplus;
}

const byReadyCondition: Rule = (object) => conditionOf(object, "Ready") && needs(object, "Ready");

const deployment: Rule = (object) => {
  const progressing = conditionOf(object, "Progressing");
  if (progressing?.reason === "ProgressDeadlineExceeded") return failed(describe(progressing));
  const deadline = count(object, NO_DEADLINE_SECONDS, "spec", "progressDeadlineSeconds");
  const rolledOut =
    deadline === NO_DEADLINE_SECONDS ||
    (progressing?.status === "True" && progressing.reason === "NewReplicaSetAvailable");
  return (
    reachExactly(object, {
      replicas: "created",
      updatedReplicas: "updated",
      readyReplicas: "ready",
      availableReplicas: "available",
    }) ??
    needs(object, "Available") ??
    (rolledOut ? undefined : waiting("its rollout has not finished"))
  );
};

const statefulSet: Rule = (object) => {
  if (textAt(object, "spec", "updateStrategy", "type") === "OnDelete") return undefined;
  const short = reachExactly(object, { replicas: "created", readyReplicas: "ready" });
  if (short) return short;
  const partition = count(object, -1, "spec", "updateStrategy", "rollingUpdate", "partition");
  if (partition >= 0) {
    return reach(object, replicas(object) - partition, { updatedReplicas: "updated" });
  }
  const settled =
    dig(object, "status", "currentRevision") === dig(object, "status", "updateRevision");
  return (
    reach(object, replicas(object), { currentReplicas: "current" }) ??
    (settled ? undefined : waiting("its rollout has not finished"))
  );
};

const daemonSet: Rule = (object) => {
  if (dig(object, "status", "observedGeneration") === undefined) {
    return waiting("its controller has not seen it");
  }
  return reach(object, count(object, 0, "status", "desiredNumberScheduled"), {
    currentNumberScheduled: "scheduled",
    updatedNumberScheduled: "updated",
    numberReady: "ready",
    numberAvailable: "available",
  });
};

const replicaSet: Rule = (object) =>
  when(object, "ReplicaFailure", "True", waiting) ??
  reachExactly(object, {
    fullyLabeledReplicas: "created",
    readyReplicas: "ready",
    availableReplicas: "available",
  });

/** What has failed for good stays so, however often its manifest is applied. */
function rerun({ kind, metadata: { name, namespace } }: KubeObject): string {
  const command = `kubectl delete ${kind.toLowerCase()} ${name} -n ${namespace}`;
  return `to run it again, delete it (\`${command}\`) and apply again`;
}

const pod: Rule = (object, { nowMs }) => {
  const phase = textAt(object, "status", "phase");
  if (phase === "Succeeded") return undefined;
  if (phase === "Failed") return failed(`the pod failed; ${rerun(object)}`);
  const crashing = listAt(object, "status", "containerStatuses").find(
    (each) => textAt(each, "state", "waiting", "reason") === "CrashLoopBackOff",
  );
  if (crashing) return failed(`container ${textAt(crashing, "name")} is in CrashLoopBackOff`);
  const scheduled = conditionOf(object, "PodScheduled");
  if (scheduled?.status === "False" && scheduled.reason === "Unschedulable") {
    const ageMs = nowMs - Date.parse(object.metadata.creationTimestamp ?? "");
    return (ageMs > SCHEDULING_GRACE_MS ? failed : waiting)(describe(scheduled));
  }
  return needs(object, "Ready");
};

const job: Rule = (object, { gates }) => {
  if (conditionOf(object, "Complete")?.status === "True") return undefined;
  const failure = when(object, "Failed", "True", (why) => failed(`${why}; ${rerun(object)}`));
  if (failure) return failure;
  if (dig(object, "spec", "suspend") !== true) return waiting("the Job has not completed");
  return gates ? waiting("the Job is suspended") : undefined;
};

const claim: Rule = (object) =>
  textAt(object, "status", "phase") === "Bound" ? undefined : waiting("it is not Bound");

const service: Rule = (object) =>
  textAt(object, "spec", "type") === "LoadBalancer" && textAt(object, "spec", "clusterIP") === ""
    ? waiting("it has no cluster IP")
    : undefined;

const definition: Rule = (object) => {
  const installing = conditionOf(object, "Established")?.reason === "Installing";
  return (
    when(object, "NamesAccepted", "False", failed) ??
    when(object, "Established", "False", installing ? waiting : failed) ??
    needs(object, "Established")
  );
};

const RULES = new Map<string, Rule>([
  ["Deployment.apps", deployment],
  ["StatefulSet.apps", statefulSet],
  ["DaemonSet.apps", daemonSet],
  ["ReplicaSet.apps", replicaSet],
  ["Pod", pod],
  ["Job.batch", job],
  ["PersistentVolumeClaim", claim],
  ["Service", service],
  [CRD, definition],
]);
