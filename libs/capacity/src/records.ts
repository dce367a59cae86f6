import type { Taint, Vector } from "@paddock/resources";

export type Labels = Readonly<Record<string, string>>;

/** Quantities by resource name, as a manifest has them: `{ cpu: "500m", memory: "1Gi" }`. */
export type ResourceList = Readonly<Record<string, string | number>>;

/** Part of a manifest, as it was written. */
export type JsonObject = Readonly<Record<string, unknown>>;

export interface NodeTaint extends Taint {
  /** Kept so that a patch of the list gives it back. */
  readonly timeAdded?: string;
}

/** What capacity depends on in a Node. */
export interface NodeRecord {
  readonly kind: "Node";
  readonly name: string;
  readonly uid: string;
  readonly resourceVersion: string;
  /** Zero if the manifest does not say, which makes the node old. */
  readonly createdAtMs: number;
  readonly deleting: boolean;
  readonly labels: Labels;
  /** Only Cluster API's, Titus' and our own. */
  readonly annotations: Labels;
  readonly taints: readonly NodeTaint[];
  readonly unschedulable: boolean;
  /** False if the Ready condition is not True, or a taint says so. */
  readonly ready: boolean;
  readonly allocatable: Vector;
}

export interface HostPort {
  readonly port: number;
  readonly protocol: string;
  /** `0.0.0.0` stands for every address. */
  readonly ip: string;
}

/** Where a pod may run, spelled as in its spec. A field that the pod leaves empty is absent. */
export interface PodConstraints {
  readonly nodeSelector?: Labels;
  /** Only its required terms, since preferences never keep a pod off a node. */
  readonly affinity?: JsonObject;
  readonly tolerations?: readonly JsonObject[];
  readonly topologySpreadConstraints?: readonly JsonObject[];
  readonly hostPorts?: readonly HostPort[];
  /** These two are kept only of a template, where nothing has acted on them yet. */
  readonly nodeName?: string;
  readonly priorityClassName?: string;
  /** Absent for `default-scheduler`. */
  readonly schedulerName?: string;
  readonly runtimeClassName?: string;
  readonly schedulingGates?: readonly string[];
  /** The kinds of its volumes that can tie a pod to a node, such as `persistentVolumeClaim`. */
  readonly volumeKinds?: readonly string[];
  /** Whether it claims devices through `spec.resourceClaims`. */
  readonly resourceClaims?: true;
}

/** What placing a pod depends on. Pods that are alike usually share each part's object. */
export interface PodTemplate {
  readonly namespace: string;
  readonly labels: Labels;
  /** The effective request, with one `pods` slot and no zeros. */
  readonly request: Vector;
  readonly constraints: PodConstraints;
  readonly priority: number;
}

export interface Owner {
  readonly kind: string;
  readonly name: string;
}

/** What capacity depends on in a Pod. */
export interface PodRecord extends PodTemplate {
  readonly kind: "Pod";
  /** `namespace/name`. */
  readonly key: string;
  readonly name: string;
  readonly createdAtMs: number;
  readonly deleting: boolean;
  /** Empty until the pod is bound. */
  readonly nodeName: string;
  /** The node where the scheduler is making room for it by preemption, or empty. */
  readonly nominatedNodeName: string;
  readonly phase: string;
  /** Its controller. A static pod's is its `Node`. */
  readonly owner: Owner | undefined;
  readonly preemptible: boolean;
  /** Whether the scheduler has tried the pod and found no node for it. */
  readonly unschedulable: boolean;
  /** The pools that it lists. The first is the one to grow. */
  readonly pools: readonly string[];
  /** Empty if it names none. */
  readonly capacityGroup: string;
}

/** The pod that a DaemonSet puts on each node, with the tolerations that its controller adds. */
export interface DaemonSetRecord extends PodTemplate {
  readonly kind: "DaemonSet";
  /** `namespace/name`. */
  readonly key: string;
  readonly name: string;
}

/** Its labels matter only to the `namespaceSelector` of a pod's affinity. */
export interface NamespaceRecord {
  readonly kind: "Namespace";
  readonly name: string;
  readonly labels: Labels;
}

export type ObjectKind = "Node" | "Pod" | "DaemonSet" | "Namespace";

/** An object that could not be read, and so is not counted. */
export interface Malformed {
  readonly kind: "Malformed";
  readonly objectKind: ObjectKind;
  /** `namespace/name`, or the name alone. */
  readonly key: string;
  /** Names the field. */
  readonly message: string;
  /** The node that such a pod is bound to, which is fuller than it looks. Otherwise empty. */
  readonly nodeName: string;
}

export type ClusterRecord = NodeRecord | PodRecord | DaemonSetRecord | NamespaceRecord | Malformed;

/** A node with its load. The load follows the cluster: copy what must outlast a change. */
export interface ClusterNode extends NodeRecord {
  /** The unfinished pods that are bound to it, terminating ones included. */
  readonly pods: ReadonlySet<PodRecord>;
  /** What `pods` request. It can exceed `allocatable`. */
  readonly used: Vector;
  /** The part of `used` that preemptible pods request. */
  readonly usedByPreemptibles: Vector;
}
