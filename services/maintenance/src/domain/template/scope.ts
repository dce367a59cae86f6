import { isRecord } from "@paddock/kube/objects";
import { TIME } from "./time.ts";
import type { Subject } from "./types.ts";
import { BOOL, INT, type Member, ownValue, STRING, type Type, type Value } from "./values.ts";

// The Go names and types of what a template can reach: upstream's parameters, and a core/v1 Node.

/** A field's JSON key is its name with a small first letter, unless it is given. */
type Fields = Record<string, Type | readonly [key: string, type: Type]>;

function membersOf(fields: Fields): Map<string, Member> {
  return new Map(
    Object.entries(fields).map(([name, field]) => {
      const [key, type] =
        "kind" in field ? [name.charAt(0).toLowerCase() + name.slice(1), field] : field;
      return [name, { type, read: (data) => ownValue(data, key) }];
    }),
  );
}

const struct = (name: string, fields: Fields): Type => ({
  name,
  kind: "struct",
  fields: membersOf(fields),
});
const listOf = (element: Type): Type => ({ name: `[]${element.name}`, kind: "list", element });
const optional = (type: Type): Type => ({ ...type, optional: true });
const texts = (names: string): Fields =>
  Object.fromEntries(names.split(" ").map((name) => [name, STRING]));

const TEXT_MAP: Type = { name: "map[string]string", kind: "map", element: STRING };

const quantityText = (data: unknown) => (typeof data === "string" ? data : "0");
const QUANTITY: Type = {
  name: "Quantity",
  kind: "struct",
  members: new Map([["String", { type: STRING, read: quantityText }]]),
  text: quantityText,
};

const RESOURCES: Type = {
  name: "ResourceList",
  kind: "map",
  element: QUANTITY,
  members: membersOf({
    Cpu: QUANTITY,
    Memory: QUANTITY,
    Pods: QUANTITY,
    Storage: QUANTITY,
    StorageEphemeral: ["ephemeral-storage", QUANTITY],
  }),
};

const METADATA = struct("ObjectMeta", {
  ...texts("Name GenerateName Namespace SelfLink"),
  UID: ["uid", STRING],
  ResourceVersion: STRING,
  Generation: INT,
  CreationTimestamp: TIME,
  DeletionTimestamp: optional(TIME),
  DeletionGracePeriodSeconds: optional(INT),
  Labels: TEXT_MAP,
  Annotations: TEXT_MAP,
  OwnerReferences: listOf(
    struct("OwnerReference", {
      APIVersion: ["apiVersion", STRING],
      ...texts("Kind Name"),
      UID: ["uid", STRING],
      Controller: optional(BOOL),
      BlockOwnerDeletion: optional(BOOL),
    }),
  ),
  Finalizers: listOf(STRING),
});

const SPEC = struct("NodeSpec", {
  PodCIDR: STRING,
  PodCIDRs: listOf(STRING),
  ProviderID: STRING,
  Unschedulable: BOOL,
  Taints: listOf(struct("Taint", { ...texts("Key Value Effect"), TimeAdded: optional(TIME) })),
});

const STATUS = struct("NodeStatus", {
  Capacity: RESOURCES,
  Allocatable: RESOURCES,
  Phase: STRING,
  Conditions: listOf(
    struct("NodeCondition", {
      ...texts("Type Status"),
      LastHeartbeatTime: TIME,
      LastTransitionTime: TIME,
      ...texts("Reason Message"),
    }),
  ),
  Addresses: listOf(struct("NodeAddress", texts("Type Address"))),
  DaemonEndpoints: struct("NodeDaemonEndpoints", {
    KubeletEndpoint: struct("DaemonEndpoint", { Port: ["Port", INT] }),
  }),
  NodeInfo: struct("NodeSystemInfo", {
    ...texts("MachineID SystemUUID BootID KernelVersion"),
    OSImage: ["osImage", STRING],
    ...texts(
      "ContainerRuntimeVersion KubeletVersion KubeProxyVersion OperatingSystem Architecture",
    ),
    Swap: optional(struct("NodeSwapStatus", { Capacity: optional(INT) })),
  }),
  Images: listOf(struct("ContainerImage", { Names: listOf(STRING), SizeBytes: INT })),
  VolumesInUse: listOf(STRING),
  VolumesAttached: listOf(struct("AttachedVolume", texts("Name DevicePath"))),
  RuntimeHandlers: listOf(
    struct("NodeRuntimeHandler", {
      Name: STRING,
      Features: optional(
        struct("NodeRuntimeHandlerFeatures", {
          RecursiveReadOnlyMounts: optional(BOOL),
          UserNamespaces: optional(BOOL),
        }),
      ),
    }),
  ),
  Features: optional(struct("NodeFeatures", { SupplementalGroupsPolicy: optional(BOOL) })),
});

/** The metadata's fields are the Node's own too, and each has a getter. */
const promoted = [...(METADATA.fields ?? [])].map(([name, field]): [string, Member] => [
  name,
  { type: field.type, read: (node) => field.read(ownValue(node, "metadata"), []) },
]);

const NODE: Type = {
  ...struct("Node", {
    Kind: STRING,
    APIVersion: ["apiVersion", STRING],
    ObjectMeta: ["metadata", METADATA],
    Spec: SPEC,
    Status: STATUS,
  }),
  members: new Map([
    ...promoted,
    ...promoted.map(([name, field]) => [`Get${name}`, field] as const),
  ]),
};

export const SCOPE = struct("Parameters", {
  Node: NODE,
  State: STRING,
  Profile: STRING,
  InMaintenance: BOOL,
  LastTransition: TIME,
});

/** The subject's labels and annotations win: they are those that the pass saw. */
export function scopeOf(subject: Subject, wholeNode: object = {}): Value {
  const { node, state, profile, inMaintenance, transitionMs } = subject;
  const { name, labels, annotations } = node;
  const stored = ownValue(wholeNode, "metadata");
  const metadata = { ...(isRecord(stored) && stored), name, labels, annotations };
  const data = {
    node: { ...wholeNode, metadata },
    state,
    profile,
    inMaintenance,
    lastTransition: transitionMs,
  };
  return { type: SCOPE, data };
}

/** Whether a use such as `Node.Spec`, or `Node.*` for all of it, is beyond what a subject holds. */
export function needsWholeNode(use: string): boolean {
  if (use === "Parameters.*") return true;
  return /^(?:Node|ObjectMeta)\.(?!(?:Get)?(?:Name|Labels|Annotations)$|ObjectMeta$)/.test(use);
}
