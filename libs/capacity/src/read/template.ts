import { textAt } from "@paddock/kube/json";
import {
  type Fields,
  fieldsOf,
  itemsOf,
  ResourceError,
  type WorkloadPod,
  workloadOf,
} from "@paddock/resources";
import { CapacityError } from "../errors.ts";
import type { DaemonSetRecord, PodTemplate } from "../records.ts";
import { checkSelectors, constraintsOf } from "./constraints.ts";
import { integerOf, labelsOf, nameOf } from "./fields.ts";
import { namespaceOf, requestOf } from "./pod.ts";

export interface WorkloadTemplate {
  readonly kind: string;
  readonly name: string;
  /** How many pods it runs at once. Undefined for a DaemonSet. */
  readonly replicas: number | undefined;
  readonly template: PodTemplate;
}

const tolerate = (effect: string) => (condition: string) => ({
  key: `node.kubernetes.io/${condition}`,
  operator: "Exists",
  effect,
});

/** What the DaemonSet controller adds to each of its pods. */
const DAEMON_TOLERATIONS = [
  ...["not-ready", "unreachable"].map(tolerate("NoExecute")),
  ...["disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"].map(
    tolerate("NoSchedule"),
  ),
];
const HOST_NETWORK_TOLERATION = tolerate("NoSchedule")("network-unavailable");

/** The pod that a Pod or a workload of any kind would create. Throws a {@link CapacityError}. */
export function readTemplate(manifest: unknown): WorkloadTemplate {
  try {
    return templateOf(fieldsOf(manifest, ""));
  } catch (error) {
    if (!(error instanceof ResourceError)) throw error;
    throw new CapacityError("INVALID_OBJECT", `${titleOf(manifest)}: ${error.message}`);
  }
}

export function daemonSetRecordOf(daemonSet: Fields): DaemonSetRecord {
  const name = nameOf(fieldsOf(daemonSet.metadata, "metadata"));
  // The items of a list from the API server do not say their kind.
  const { template } = templateOf({ ...daemonSet, kind: "DaemonSet" });
  return { kind: "DaemonSet", key: `${template.namespace}/${name}`, name, ...template };
}

function templateOf(manifest: Fields): WorkloadTemplate {
  const workload = workloadOf(manifest);
  if (!workload) throw new ResourceError("", "is not a pod, and has no pod template");
  const { kind, name, replicas, pod } = workload;
  try {
    return { kind, name, replicas, template: podTemplateOf(pod, kind) };
  } catch (error) {
    if (!(error instanceof ResourceError) || kind === "Pod") throw error;
    throw new ResourceError(`${templatePath(kind)}.${error.field}`, error.problem);
  }
}

function podTemplateOf({ metadata, spec: written }: WorkloadPod, kind: string): PodTemplate {
  const spec = kind === "DaemonSet" ? withDaemonTolerations(written) : written;
  checkSelectors(spec);
  return {
    namespace: namespaceOf(metadata),
    labels: labelsOf(metadata.labels, "metadata.labels"),
    request: requestOf({ spec }),
    constraints: constraintsOf(spec, true),
    priority: integerOf(spec.priority, "spec.priority"),
  };
}

function withDaemonTolerations(spec: Fields): Fields {
  const tolerations = [...itemsOf(spec.tolerations, "spec.tolerations"), ...DAEMON_TOLERATIONS];
  if (spec.hostNetwork === true) tolerations.push(HOST_NETWORK_TOLERATION);
  return { ...spec, tolerations };
}

function templatePath(kind: string): string {
  if (kind === "PodTemplate") return "template";
  return kind === "CronJob" ? "spec.jobTemplate.spec.template" : "spec.template";
}

/** Such as `Deployment web`, from whatever of it can be read. */
export function titleOf(manifest: unknown): string {
  const parts = [textAt(manifest, "kind"), textAt(manifest, "metadata", "name")];
  return parts.filter((part) => part !== "").join(" ") || "the manifest";
}
