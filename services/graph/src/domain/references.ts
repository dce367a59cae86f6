// Which objects another one reads when it starts. These give soft edges.
import { dig, type JsonObject, listAt, objectAt, textAt } from "@paddock/kube/json";
import { joinId, kindOf, type Ref, SECRET } from "./ref.ts";

const RBAC = "rbac.authorization.k8s.io";
const BINDINGS = new Set([`RoleBinding.${RBAC}`, `ClusterRoleBinding.${RBAC}`]);
const CLAIM = "PersistentVolumeClaim";

const POD_SPEC_PATHS = [
  ["spec", "template", "spec"],
  ["spec", "jobTemplate", "spec", "template", "spec"],
];

/** Where a volume, an environment variable or a source of either names an object. */
const NAMED_AT = [
  ["ConfigMap", "configMap", "name"],
  ["ConfigMap", "configMapRef", "name"],
  ["ConfigMap", "valueFrom", "configMapKeyRef", "name"],
  [SECRET, "secret", "secretName"],
  [SECRET, "secret", "name"],
  [SECRET, "secretRef", "name"],
  [SECRET, "valueFrom", "secretKeyRef", "name"],
  [CLAIM, "persistentVolumeClaim", "claimName"],
] as const;

// Several objects may each provide one of these. Their text is also a barrier's label.
const permissionsOf = (namespace: string, account: string): string =>
  `the permissions of ${namespace}/${account}`;
const limitsOf = (namespace: string): string => `the limits of ${namespace}`;

/** Ids of objects, and the names of groups of them. Most will not be in the set. */
export function uses(ref: Ref, object: JsonObject): string[] {
  const { namespace } = ref;
  const found = new Set<string>();
  const add = (kind: string, scope: string, name: string): void => {
    if (name !== "") found.add(joinId(kind, scope, name));
  };
  const addStorage = (claim: unknown): void =>
    add("StorageClass.storage.k8s.io", "", textAt(claim, "spec", "storageClassName"));

  const kind = kindOf(ref);
  if (BINDINGS.has(kind)) {
    const role = textAt(object, "roleRef", "kind") === "Role" ? "Role" : "ClusterRole";
    add(`${role}.${RBAC}`, role === "Role" ? namespace : "", textAt(object, "roleRef", "name"));
  } else if (kind === SECRET) {
    // The cluster deletes a token whose account it cannot find.
    const account = textAt(object, "metadata", "annotations", "kubernetes.io/service-account.name");
    add("ServiceAccount", namespace, account);
  } else if (kind === CLAIM) {
    addStorage(object);
    add("PersistentVolume", "", textAt(object, "spec", "volumeName"));
    found.add(limitsOf(namespace));
  } else if (kind === "Ingress.networking.k8s.io") {
    add("IngressClass.networking.k8s.io", "", textAt(object, "spec", "ingressClassName"));
  } else if (kind === "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io") {
    add(kind.replace("Binding", ""), "", textAt(object, "spec", "policyName"));
  }

  const pod = podSpec(kind, object);
  if (!pod) return [...found];
  const account = textAt(pod, "serviceAccountName") || textAt(pod, "serviceAccount") || "default";
  add("ServiceAccount", namespace, account);
  found.add(permissionsOf(namespace, account)).add(limitsOf(namespace));
  add("PriorityClass.scheduling.k8s.io", "", textAt(pod, "priorityClassName"));
  add("RuntimeClass.node.k8s.io", "", textAt(pod, "runtimeClassName"));
  for (const each of listAt(pod, "imagePullSecrets")) add(SECRET, namespace, textAt(each, "name"));
  for (const claim of listAt(object, "spec", "volumeClaimTemplates")) addStorage(claim);
  const containers = [...listAt(pod, "initContainers"), ...listAt(pod, "containers")];
  const holders = [
    ...listAt(pod, "volumes").flatMap((each) => [each, ...listAt(each, "projected", "sources")]),
    ...containers.flatMap((each) => [...listAt(each, "env"), ...listAt(each, "envFrom")]),
  ];
  for (const holder of holders) {
    for (const [named, ...path] of NAMED_AT) add(named, namespace, textAt(holder, ...path));
  }
  return [...found];
}

/** The groups that the object belongs to. */
export function provides(ref: Ref, object: JsonObject): string[] {
  const kind = kindOf(ref);
  if (kind === "LimitRange" || kind === "ResourceQuota") return [limitsOf(ref.namespace)];
  if (!BINDINGS.has(kind)) return [];
  return listAt(object, "subjects")
    .filter((subject) => textAt(subject, "kind") === "ServiceAccount")
    .map((each) => permissionsOf(textAt(each, "namespace") || ref.namespace, textAt(each, "name")));
}

/** Goes by shape, so that custom workloads count too, but never one that a workload could use. */
function podSpec(kind: string, object: JsonObject): JsonObject | undefined {
  const isCore = !kind.includes(".") && kind !== "Pod" && kind !== "ReplicationController";
  if (isCore || kind.endsWith(".k8s.io")) return undefined;
  const paths = kind === "Pod" ? [["spec"]] : POD_SPEC_PATHS;
  const path = paths.find((each) => dig(object, ...each, "containers") !== undefined);
  return path && objectAt(object, ...path);
}
