import { groupOf, type ObjectType } from "@paddock/kube/objects";
import { typeOf } from "./objects.ts";

/** What JSON does not show about a type. */
export interface TypeInfo extends ObjectType {
  /** Whether its status has `observedGeneration`, even if an object has yet to be given one. */
  readonly observesGeneration: boolean;
}

const BUILT_IN_GROUPS = new Set([
  "",
  "apps",
  "autoscaling",
  "batch",
  "policy",
  ...[
    "admissionregistration",
    "apiextensions",
    "apiregistration",
    "certificates",
    "coordination",
    "discovery",
    "events",
    "flowcontrol.apiserver",
    "networking",
    "node",
    "rbac.authorization",
    "resource",
    "scheduling",
    "storage",
  ].map((name) => `${name}.k8s.io`),
]);

/** As of Kubernetes 1.34. A Pod is left out: older kubelets never fill its field in. */
const BUILT_IN_OBSERVERS = new Set([
  "DaemonSet.apps",
  "Deployment.apps",
  "HorizontalPodAutoscaler.autoscaling",
  "PodDisruptionBudget.policy",
  "ReplicaSet.apps",
  "ReplicationController",
  "StatefulSet.apps",
  "ValidatingAdmissionPolicy.admissionregistration.k8s.io",
]);

/** A registry of types. Kubernetes' own are known from the start. */
export class Scheme {
  readonly #observers = new Map<string, boolean>();

  add(...types: TypeInfo[]): this {
    for (const type of types) this.#observers.set(typeOf(type), type.observesGeneration);
    return this;
  }

  /** Undefined for a custom type that was never added. */
  get({ apiVersion, kind }: ObjectType): TypeInfo | undefined {
    const type = typeOf({ apiVersion, kind });
    const builtIn = BUILT_IN_GROUPS.has(groupOf(apiVersion))
      ? BUILT_IN_OBSERVERS.has(type)
      : undefined;
    const observesGeneration = this.#observers.get(type) ?? builtIn;
    return observesGeneration === undefined ? undefined : { apiVersion, kind, observesGeneration };
  }
}

/** The registry that the predicates use unless they are given another. */
export const scheme = new Scheme();
