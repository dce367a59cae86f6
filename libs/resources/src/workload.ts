import { quoted, ResourceError } from "./error.ts";
import { containerRequests, isPodLevelResource, podLimits, podRequests } from "./pod.ts";
import { type Fields, fieldsOf, itemsOf, textOf } from "./shapes.ts";
import { formatVector } from "./vector.ts";

/** A manifest's pod as the API server would store it, and how many of them it asks for at once. */
export interface Workload {
  readonly kind: string;
  readonly name: string;
  /** Undefined for a DaemonSet, which has one on each node that it selects. */
  readonly replicas: number | undefined;
  readonly pod: WorkloadPod;
}

export interface WorkloadPod {
  readonly apiVersion: "v1";
  readonly kind: "Pod";
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels: Record<string, string>;
    readonly annotations: Record<string, string>;
  };
  readonly spec: Fields;
}

/** Where the object that holds `template` may be: most kinds, a CronJob, a PodTemplate. */
const TEMPLATE_HOLDERS = [["spec"], ["spec", "jobTemplate", "spec"], []];

/**
 * Reads a Pod, or any kind with a pod template where the built-in workloads have theirs, custom
 * kinds included. Undefined for a manifest that makes no pods.
 */
export function workloadOf(manifest: unknown): Workload | undefined {
  const root = fieldsOf(manifest, "");
  const kind = textOf(root.kind, "kind");
  const metadata = fieldsOf(root.metadata, "metadata");
  const name = textOf(metadata.name ?? metadata.generateName, "metadata.name");
  const namespace = textOf(metadata.namespace, "metadata.namespace");
  const identity = namespace === "" ? { name } : { name, namespace };
  if (kind === "Pod") return { kind, name, replicas: 1, pod: podOf(root, identity) };

  for (const path of TEMPLATE_HOLDERS) {
    const holder = path.reduce((fields, key) => lenientFields(fields[key]), root);
    const template = lenientFields(holder.template);
    if (lenientFields(template.spec).containers === undefined) continue;
    const replicas = replicasOf(kind, holder, path.join("."));
    const claims = kind === "StatefulSet" ? claimVolumesOf(name, holder) : [];
    const labels = kind === "Job" && holder.manualSelector !== true ? jobLabelsOf(name) : {};
    try {
      return { kind, name, replicas, pod: withAdded(podOf(template, identity), labels, claims) };
    } catch (error) {
      if (!(error instanceof ResourceError)) throw error;
      throw new ResourceError([...path, "template", error.field].join("."), error.problem);
    }
  }
  return undefined;
}

/** Other kinds may hold anything under these keys, and are simply not workloads. */
function lenientFields(value: unknown): Fields {
  return typeof value === "object" && !Array.isArray(value) ? fieldsOf(value, "") : {};
}

function replicasOf(kind: string, holder: Fields, path: string): number | undefined {
  const count = (key: string, fallback: number): number => {
    const value = holder[key] ?? fallback;
    if (typeof value === "number" && Number.isInteger(value) && value >= 0) return value;
    throw new ResourceError(`${path}.${key}`, `must be a whole number, not ${quoted(value)}`);
  };
  if (kind === "DaemonSet") return undefined;
  if (kind !== "Job" && kind !== "CronJob") return count("replicas", 1);
  const parallelism = count("parallelism", 1);
  return Math.min(parallelism, count("completions", parallelism));
}

/** The API server adds these to a Job's template, and its pods often avoid each other by them. */
function jobLabelsOf(name: string): Record<string, string> {
  return { "job-name": name, "batch.kubernetes.io/job-name": name };
}

/** The volumes that a StatefulSet gives its first pod. */
function claimVolumesOf(set: string, holder: Fields): Fields[] {
  return itemsOf(holder.volumeClaimTemplates, "spec.volumeClaimTemplates").map((claim, at) => {
    const path = `spec.volumeClaimTemplates[${at}]`;
    const metadata = fieldsOf(fieldsOf(claim, path).metadata, `${path}.metadata`);
    const name = textOf(metadata.name, `${path}.metadata.name`);
    return { name, persistentVolumeClaim: { claimName: `${name}-${set}-0` } };
  });
}

function withAdded(
  pod: WorkloadPod,
  labels: Record<string, string>,
  claims: Fields[],
): WorkloadPod {
  const metadata = { ...pod.metadata, labels: { ...labels, ...pod.metadata.labels } };
  if (claims.length === 0) return { ...pod, metadata };
  const volumes = [...claims, ...itemsOf(pod.spec.volumes, "spec.volumes")];
  return { ...pod, metadata, spec: { ...pod.spec, volumes } };
}

function podOf(template: Fields, identity: { name: string; namespace?: string }): WorkloadPod {
  const { labels, annotations } = fieldsOf(template.metadata, "metadata");
  const metadata = {
    ...identity,
    labels: stringsOf(labels, "metadata.labels"),
    annotations: stringsOf(annotations, "metadata.annotations"),
  };
  const spec = defaulted(fieldsOf(template.spec, "spec"));
  // Read here, where a bad quantity's path is known.
  podRequests({ spec });
  return { apiVersion: "v1", kind: "Pod", metadata, spec };
}

function stringsOf(value: unknown, field: string): Record<string, string> {
  const entries = Object.entries(fieldsOf(value, field));
  return Object.fromEntries(entries.map(([key, text]) => [key, textOf(text, `${field}[${key}]`)]));
}

/** A limit with no request becomes the request, and on the host's network a port is a host port. */
function defaulted(written: Fields): Fields {
  // First, so that a bad limit is reported as one, and not as the request that it turns into.
  podLimits({ spec: written });
  const spec: Record<string, unknown> = { ...written };
  for (const list of ["initContainers", "containers"]) {
    const containers = itemsOf(written[list], `spec.${list}`).map((item, at) =>
      defaultedContainer(item, `spec.${list}[${at}]`, written.hostNetwork === true),
    );
    if (containers.length > 0) spec[list] = containers;
  }
  if (spec.containers === undefined)
    throw new ResourceError("spec.containers", "must not be empty");

  const resources = fieldsOf(written.resources, "spec.resources");
  const limits = fieldsOf(resources.limits, "spec.resources.limits");
  if (Object.keys(limits).length === 0) return spec;
  // The pod's own limit stands in only for what its containers do not ask for.
  const summed = Object.entries(formatVector(containerRequests(spec)));
  const requests = {
    ...limits,
    ...Object.fromEntries(summed.filter(([name]) => isPodLevelResource(name))),
    ...fieldsOf(resources.requests, "spec.resources.requests"),
  };
  return { ...spec, resources: { ...resources, requests } };
}

function defaultedContainer(item: unknown, path: string, hostNetwork: boolean): Fields {
  const container = fieldsOf(item, path);
  const resources = fieldsOf(container.resources, `${path}.resources`);
  const requests = {
    ...fieldsOf(resources.limits, `${path}.resources.limits`),
    ...fieldsOf(resources.requests, `${path}.resources.requests`),
  };
  const ports = itemsOf(container.ports, `${path}.ports`).map((entry, at) => {
    const port = fieldsOf(entry, `${path}.ports[${at}]`);
    return hostNetwork && !port.hostPort ? { ...port, hostPort: port.containerPort } : port;
  });
  return { ...container, resources: { ...resources, requests }, ports };
}
