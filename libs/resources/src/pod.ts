import { type Fields, fieldsOf, itemsOf } from "./shapes.ts";
import { addVectors, EMPTY_VECTOR, maxOfVectors, parseVector, type Vector } from "./vector.ts";

/** A pod as JSON. What is read of it is checked, and a `ResourceError` names a bad field. */
export interface PodLike {
  readonly spec?: unknown;
  readonly status?: unknown;
}

type Side = "requests" | "limits";
/** What one container counts for, given its figure in the spec. */
type Figure = (container: Fields, declared: Vector) => Vector;

const AS_DECLARED: Figure = (_, declared) => declared;

/**
 * What the scheduler sets aside for a pod: sidecars, init containers, a resize under way, pod-level
 * resources and overhead included. It does not hold the `pods` slot. A template must first go
 * through `workloadOf`, which fills in the requests that the API server would.
 */
export function podRequests(pod: PodLike): Vector {
  return addVectors(beforeOverhead(pod, "requests"), overheadOf(pod));
}

/** The same for limits. Overhead raises only the limits that are set. */
export function podLimits(pod: PodLike): Vector {
  const limits = new Map(beforeOverhead(pod, "limits"));
  for (const [name, milli] of overheadOf(pod)) {
    const limit = limits.get(name);
    if (limit) limits.set(name, limit + milli);
  }
  return limits;
}

/** The most that a pod's containers ask for at any one time, by its spec alone. */
export function containerRequests(spec: Fields): Vector {
  return peak(spec, "requests", AS_DECLARED);
}

export function isPodLevelResource(name: string): boolean {
  return name === "cpu" || name === "memory" || name.startsWith("hugepages-");
}

function beforeOverhead(pod: PodLike, side: Side): Vector {
  const spec = fieldsOf(pod.spec, "spec");
  const total = withResize(spec, fieldsOf(pod.status, "status"), side);
  const own = parseVector(
    fieldsOf(spec.resources, "spec.resources")[side],
    `spec.resources.${side}`,
  );
  if (own.size === 0) return total;
  return new Map([...total, ...[...own].filter(([name]) => isPodLevelResource(name))]);
}

/** During a resize a pod holds the largest of what it asks for, was allotted and runs with. */
function withResize(spec: Fields, status: Fields, side: Side): Vector {
  const reports = reportsOf(status, side);
  if (reports.size === 0) return peak(spec, side, AS_DECLARED);
  const reported = (which: keyof Report): Vector =>
    peak(spec, side, ({ name }, declared) => reports.get(name)?.[which] ?? declared);
  const held = maxOfVectors(reported("allotted"), reported("running"));
  return isResizeInfeasible(status) ? held : maxOfVectors(peak(spec, side, AS_DECLARED), held);
}

interface Report {
  readonly allotted: Vector | undefined;
  readonly running: Vector | undefined;
}

function reportsOf(status: Fields, side: Side): Map<unknown, Report> {
  const reports = new Map<unknown, Report>();
  for (const list of ["containerStatuses", "initContainerStatuses"]) {
    for (const [at, item] of itemsOf(status[list], `status.${list}`).entries()) {
      const path = `status.${list}[${at}]`;
      const { name, resources, allocatedResources } = fieldsOf(item, path);
      const figures = fieldsOf(resources, `${path}.resources`)[side];
      const running = figures ? parseVector(figures, `${path}.resources.${side}`) : undefined;
      const allotted =
        side === "requests" && allocatedResources
          ? parseVector(allocatedResources, `${path}.allocatedResources`)
          : undefined;
      if (running ?? allotted) {
        reports.set(name, { allotted: allotted ?? running, running: running ?? allotted });
      }
    }
  }
  return reports;
}

function isResizeInfeasible(status: Fields): boolean {
  return itemsOf(status.conditions, "status.conditions").some((item, at) => {
    const { type, reason } = fieldsOf(item, `status.conditions[${at}]`);
    return type === "PodResizePending" && reason === "Infeasible";
  });
}

/** An init container runs beside the sidecars listed before it; the rest all run together. */
function peak(spec: Fields, side: Side, figure: Figure): Vector {
  let running = EMPTY_VECTOR;
  let startUp = EMPTY_VECTOR;
  for (const list of ["initContainers", "containers"]) {
    for (const [at, item] of itemsOf(spec[list], `spec.${list}`).entries()) {
      const path = `spec.${list}[${at}]`;
      const container = fieldsOf(item, path);
      const figures = fieldsOf(container.resources, `${path}.resources`)[side];
      const own = figure(container, parseVector(figures, `${path}.resources.${side}`));
      const together = running.size === 0 ? own : addVectors(running, own);
      if (list === "containers" || container.restartPolicy === "Always") running = together;
      else startUp = maxOfVectors(startUp, together);
    }
  }
  return startUp.size === 0 ? running : maxOfVectors(running, startUp);
}

function overheadOf(pod: PodLike): Vector {
  return parseVector(fieldsOf(pod.spec, "spec").overhead, "spec.overhead");
}
