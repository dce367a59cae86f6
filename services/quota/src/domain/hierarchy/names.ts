export const HNC_GROUP = "hnc.x-k8s.io";
export const HNC_VERSION = "v1alpha2";
const apiVersion = `${HNC_GROUP}/${HNC_VERSION}`;

export const NAMESPACE = { apiVersion: "v1", kind: "Namespace" } as const;
export const RESOURCE_QUOTA = { apiVersion: "v1", kind: "ResourceQuota" } as const;
export const HRQ = { apiVersion, kind: "HierarchicalResourceQuota" } as const;
export const CONFIGURATION = { apiVersion, kind: "HierarchyConfiguration" } as const;
export const ANCHOR = { apiVersion, kind: "SubnamespaceAnchor" } as const;

export const CONFIGURATION_NAME = "hierarchy";
export const SINGLETON_NAME = "hrq.hnc.x-k8s.io";

export const SINGLETON_LABEL = "hnc.x-k8s.io/hrq";
export const INCLUDED_LABEL = "hnc.x-k8s.io/included-namespace";
export const TREE_LABEL_SUFFIX = ".tree.hnc.x-k8s.io/depth";
/** Puts a namespace under the pod and status webhooks. Like the next, it is "true" or absent. */
export const LIMITED_LABEL = "paddock.dev/under-quota";
/** Sends a namespace's deletion to the webhook, which other deletions then do not depend on. */
export const HOLDER_LABEL = "paddock.dev/has-subnamespaces";

export const SUBNAMESPACE_ANNOTATION = "hnc.x-k8s.io/subnamespace-of";
export const MANAGER_ANNOTATION = "hnc.x-k8s.io/managed-by";
export const NO_PROPAGATION_ANNOTATION = "propagate.hnc.x-k8s.io/none";

export const ANCHOR_FINALIZER = "hnc.x-k8s.io";
export const HOLDER_FINALIZER = "hnc.x-k8s.io/hasSubnamespace";

/** With the service's user name, it tells the reconcilers' writes from everyone else's. */
export const FIELD_MANAGER = "paddock-quota";

export const SYSTEM_NAMESPACES = ["kube-system", "kube-public", "kube-node-lease", "hnc-system"];
