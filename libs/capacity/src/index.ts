export { formatVector, parseVector, ResourceError, type Vector } from "@paddock/resources";
export { type Allocatable, allocatableCapacity, type AllocatableOptions } from "./allocatable.ts";
export { freeOn } from "./amounts.ts";
export {
  basicPool,
  emptyPool,
  poolOfMachine,
  poolOfShape,
  TEST_POOL_NAMES,
  withMachineTypes,
  withName,
  withShapeLabels,
} from "./builders.ts";
export {
  type NodeDraft,
  type NodeUpdate,
  planNodeUpdate,
  type ResizeOptions,
  resizePool,
} from "./changes.ts";
export { Cluster } from "./cluster.ts";
export { definePool, type PoolDefinition } from "./define-pool.ts";
export { CapacityError, type CapacityErrorReason } from "./errors.ts";
export { type DumpOptions, dumpSnapshot, formatPool, formatSnapshot } from "./format.ts";
export { poolNameOf } from "./membership.ts";
export { SURPLUS_TAINT, TITUS } from "./names.ts";
export { classifyNode, NODE_CLASSES, type NodeClass, type NodeState } from "./node-class.ts";
export { classifyPod, isNodeAgent, type PodClass } from "./pod-class.ts";
export type { Gap, NodesByLifecycle, PodGroups, PoolSnapshot, Totals } from "./pool-snapshot.ts";
export type * from "./pool.ts";
export { readDaemonSet, readNamespace, readNode, readPod } from "./read/object.ts";
export { readTemplate, type WorkloadTemplate } from "./read/template.ts";
export type * from "./records.ts";
export { bufferNameOf, type GroupUsage, type Reservations, type Usage } from "./reservations.ts";
export { Snapshot, type SnapshotOptions } from "./snapshot.ts";
export {
  readTitusCapacityGroup,
  readTitusMachineType,
  readTitusPool,
  TITUS_API_VERSION,
  titusResizePatch,
} from "./titus.ts";
export * from "./placement/index.ts";
export * from "./sizing/index.ts";
