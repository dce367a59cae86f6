export type { KubeClient } from "./client.ts";
export { connect, type ConnectOptions } from "./connect.ts";
export type { Discovery } from "./discovery/discovery.ts";
export { type Cause, isKubeError, isTransient, KubeError, type Reason } from "./errors.ts";
export { type Change, Informer, type InformerOptions } from "./informer.ts";
export * from "./objects.ts";
export type * from "./options.ts";
export type { Resource } from "./paths.ts";
export { type Requeue, WorkQueue, type WorkQueueOptions } from "./work-queue.ts";
