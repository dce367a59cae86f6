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
export { classifyNode, NODE_CLASSES, type NodeClass, type NodeState } from "./node-class.ts";
export { classifyPod, type PodClass } from "./pod-class.ts";
export type { Gap, NodesByLifecycle, PodGroups, PoolSnapshot, Totals } from "./pool-snapshot.ts";
export type * from "./pool.ts";
export { readDaemonSet, readNamespace, readNode, readPod } from "./read/object.ts";
export { readTemplate, type WorkloadTemplate } from "./read/template.ts";
export type * from "./records.ts";
export type { GroupUsage, Reservations, Usage } from "./reservations.ts";
export { Snapshot, type SnapshotOptions } from "./snapshot.ts";
export {
  readTitusCapacityGroup,
  readTitusMachineType,
  readTitusPool,
  titusResizePatch,
} from "./titus.ts";
export { describeObstacle, fit, stranded, whatIf } from "./placement/index.ts";
export type { Limit, Obstacle, ObstacleReason } from "./placement/obstacle.ts";
export type * from "./placement/types.ts";
export { sizePools } from "./sizing/index.ts";
export type * from "./sizing/types.ts";
