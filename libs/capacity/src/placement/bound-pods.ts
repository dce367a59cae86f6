import type { Labels, PodRecord } from "../records.ts";
import { rulesOf } from "./rules.ts";
import type { Term } from "./terms.ts";

/** An anti-affinity term, and the bound pods that have it. */
export interface Repulsion {
  readonly term: Term;
  readonly pods: ReadonlySet<PodRecord>;
}

/** A set costs more than its pod, and many pods have labels of their own. */
export type Alike = PodRecord | Set<PodRecord>;

/** A cluster's bound, unfinished pods, filed so that no question has to visit them all. */
export class BoundPods {
  readonly #byLabels = new Map<string, Map<Labels, Alike>>();
  readonly #withPorts = new Map<string, Set<PodRecord>>();
  readonly #repulsions = new Map<string, { term: Term; pods: Set<PodRecord> }>();

  /** By namespace, and then by the labels object that a workload's pods share. */
  get byLabels(): ReadonlyMap<string, ReadonlyMap<Labels, Alike>> {
    return this.#byLabels;
  }

  /** Those that hold host ports, by node. */
  get withPorts(): ReadonlyMap<string, ReadonlySet<PodRecord>> {
    return this.#withPorts;
  }

  /** By the term's id. */
  get repulsions(): ReadonlyMap<string, Repulsion> {
    return this.#repulsions;
  }

  add(pod: PodRecord): void {
    const { namespace, labels, nodeName, constraints } = pod;
    const byLabels = this.#byLabels.get(namespace) ?? new Map<Labels, Alike>();
    this.#byLabels.set(namespace, byLabels);
    const alike = byLabels.get(labels);
    if (alike instanceof Set) alike.add(pod);
    else byLabels.set(labels, alike ? new Set([alike, pod]) : pod);

    if (constraints.hostPorts) {
      this.#withPorts.set(
        nodeName,
        (this.#withPorts.get(nodeName) ?? new Set<PodRecord>()).add(pod),
      );
    }
    for (const term of avoidedBy(pod)) {
      const repulsion = this.#repulsions.get(term.id) ?? { term, pods: new Set<PodRecord>() };
      this.#repulsions.set(term.id, repulsion);
      repulsion.pods.add(pod);
    }
  }

  /** The pod must have been added. */
  delete(pod: PodRecord): void {
    const { namespace, labels, nodeName } = pod;
    const byLabels = this.#byLabels.get(namespace);
    const alike = byLabels?.get(labels);
    if (!(alike instanceof Set) || emptied(alike, pod)) byLabels?.delete(labels);
    if (byLabels?.size === 0) this.#byLabels.delete(namespace);

    if (emptied(this.#withPorts.get(nodeName), pod)) this.#withPorts.delete(nodeName);
    for (const { id } of avoidedBy(pod)) {
      if (emptied(this.#repulsions.get(id)?.pods, pod)) this.#repulsions.delete(id);
    }
  }
}

function avoidedBy(pod: PodRecord): readonly Term[] {
  return pod.constraints.affinity?.podAntiAffinity ? rulesOf(pod).avoids : [];
}

/** Takes the pod out, and says whether that left none. */
function emptied(pods: Set<PodRecord> | undefined, pod: PodRecord): boolean {
  return pods?.delete(pod) === true && pods.size === 0;
}
