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
import type { HostPort, PodConstraints, PodTemplate } from "../records.ts";
import { type Obstacle, obstacle } from "./obstacle.ts";
import type { Machine } from "./site.ts";
import { affinityTermsOf, labelOf, type Spread, spreadsOf, type Term } from "./terms.ts";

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

/** What has been compiled from one `constraints` object, which a workload's pods share. */
interface Compiled {
  /** By namespace, which a term defaults to, and by the values of `labelKeys`. */
  readonly rules: Map<string, Rules>;
  /** The pod's labels that the terms take values from. */
  readonly labelKeys: readonly string[];
}

/** Bounds the memory for constraints that pods of many namespaces or revisions share. */
const MOST_VARIANTS = 1000;
const compiled = new WeakMap<PodConstraints, Compiled>();

export function rulesOf(pod: PodTemplate): Rules {
  let known = compiled.get(pod.constraints);
  if (!known) {
    const labelKeys = termsOf(compile(pod)).flatMap((term) => term.labelKeys);
    compiled.set(pod.constraints, (known = { rules: new Map(), labelKeys }));
  }
  let variant = pod.namespace;
  for (const key of known.labelKeys) variant += ` ${JSON.stringify(labelOf(pod.labels, key))}`;
  let rules = known.rules.get(variant);
  if (rules) return rules;
  if (known.rules.size >= MOST_VARIANTS) known.rules.clear();
  known.rules.set(variant, (rules = compile(pod)));
  return rules;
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
