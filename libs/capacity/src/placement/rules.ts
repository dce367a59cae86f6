import {
  formatSelector,
  formatTaint,
  matchesNodeAffinity,
  matchesSelector,
  type NodeAffinity,
  nodeAffinityOf,
  ResourceError,
  type Taint,
  tolerates,
  type Toleration,
  tolerationsOf,
  untoleratedTaint,
} from "@paddock/resources";
import type { HostPort, Labels, PodConstraints, PodTemplate } from "../records.ts";
import { type Obstacle, obstacle } from "./obstacle.ts";
import type { Machine } from "./site.ts";
import { affinityTermsOf, type Spread, spreadsOf, type Term } from "./terms.ts";

/** A pod's constraints, checked and ready to apply. */
export interface Rules {
  /** Equal for pods whose constraints mean the same. */
  readonly id: string;
  /** If it is set, the rest is empty and the pod fits nowhere. */
  readonly invalid: ResourceError | undefined;
  readonly nodeAffinity: NodeAffinity;
  readonly tolerations: readonly Toleration[];
  readonly hostPorts: readonly HostPort[];
  readonly joins: readonly Term[];
  readonly avoids: readonly Term[];
  readonly spreads: readonly Spread[];
}

export const CORDON: Taint = {
  key: "node.kubernetes.io/unschedulable",
  value: "",
  effect: "NoSchedule",
};
const CORDONED = obstacle("CORDONED");
const WRONG_NODE = obstacle("NODE_AFFINITY");

interface Compiled {
  /** Each is undefined if the rules do not depend on it. */
  readonly namespace: string | undefined;
  readonly labels: Labels | undefined;
  readonly rules: Rules;
}

const byConstraints = new WeakMap<PodConstraints, Compiled>();
const byPod = new WeakMap<PodTemplate, Rules>();

/** A workload's pods share one `constraints` object, and so one compilation. */
export function rulesOf(pod: PodTemplate): Rules {
  const { namespace, labels, constraints } = pod;
  const shared = byConstraints.get(constraints);
  if (!shared) {
    const rules = compile(pod);
    const terms = termsOf(rules);
    byConstraints.set(constraints, {
      namespace: terms.length > 0 ? namespace : undefined,
      labels: terms.some((term) => term.labelKeys.length > 0) ? labels : undefined,
      rules,
    });
    return rules;
  }
  if ((shared.namespace ?? namespace) === namespace && (shared.labels ?? labels) === labels) {
    return shared.rules;
  }
  const own = byPod.get(pod) ?? compile(pod);
  byPod.set(pod, own);
  return own;
}

export function termsOf({
  joins,
  avoids,
  spreads,
}: Pick<Rules, "joins" | "avoids" | "spreads">): Term[] {
  return [...joins, ...avoids, ...spreads.map((spread) => spread.term)];
}

/** What keeps the pod off the machine, whatever runs there. */
export function barrier(rules: Rules, machine: Machine): Obstacle | undefined {
  const { invalid, tolerations, nodeAffinity } = rules;
  if (invalid) return obstacle("INVALID_POD", invalid.message);
  if (machine.unschedulable && !tolerates(tolerations, CORDON)) return CORDONED;
  const taint = untoleratedTaint(machine.taints, tolerations);
  if (taint) return obstacle("TAINT", formatTaint(taint));
  if (matchesNodeAffinity(nodeAffinity, machine)) return undefined;
  const unmet = nodeAffinity.nodeSelector.find((each) => !matchesSelector([each], machine.labels));
  return unmet ? obstacle("NODE_SELECTOR", formatSelector([unmet])) : WRONG_NODE;
}

function compile(pod: PodTemplate): Rules {
  const { constraints } = pod;
  try {
    const joins = affinityTermsOf(pod, "podAffinity");
    const avoids = affinityTermsOf(pod, "podAntiAffinity");
    const spreads = spreadsOf(pod);
    const terms = termsOf({ joins, avoids, spreads });
    return {
      id: JSON.stringify([constraints, terms.map((term) => term.id)]),
      invalid: undefined,
      nodeAffinity: nodeAffinityOf(constraints),
      tolerations: tolerationsOf(constraints.tolerations),
      hostPorts: constraints.hostPorts ?? [],
      joins,
      avoids,
      spreads,
    };
  } catch (error) {
    if (!(error instanceof ResourceError)) throw error;
    return { ...compile({ ...pod, constraints: {} }), id: error.message, invalid: error };
  }
}
