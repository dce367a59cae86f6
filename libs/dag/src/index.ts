export { type Compare, Dag, type Visit } from "./dag.ts";
export { GraphError, type GraphErrorReason } from "./errors.ts";
export { type DoOptions, Graph, type WriteOptions } from "./graph.ts";
export { keyOf, type KubernetesObject } from "./objects.ts";
export { buildPlan, type Plan } from "./plan.ts";
export { isDeleting, isOwnerOf, isPaused, isStatusUpdating, isUpdating } from "./predicates.ts";
export type { GraphRequest, RequestSettings } from "./request.ts";
export { Scheme, scheme, type TypeInfo } from "./scheme.ts";
export { PrematureStop, Requeue } from "./signals.ts";
export { type ListQuery, type Reader, readSnapshot, type SnapshotType } from "./snapshot.ts";
export { parallel, sequence, type Transformer } from "./transformers.ts";
export { type Action, compareVertices, Vertex, type VertexOptions } from "./vertex.ts";

export type { ObjectType } from "@paddock/kube/objects";
