export { startCluster } from "./cluster/cluster.ts";
export type { Cluster, ClusterOptions } from "./cluster/cluster.ts";
export type { KeyPair } from "@paddock/certificates";
export { CLUSTER_PROGRAMS } from "./programs/catalogue.ts";
export { startNats } from "./nats.ts";
export { startPostgres } from "./postgres.ts";
export type { ProgramName } from "./programs/catalogue.ts";
export {
  findProgram,
  installCommand,
  obtainProgram,
  obtainPrograms,
  ProgramUnavailableError,
} from "./programs/obtain.ts";
export type { ObtainOptions } from "./programs/obtain.ts";
export { environmentFor } from "./programs/search.ts";
export type { Server } from "./server.ts";
export { startTraceReceiver } from "./traces/receiver.ts";
export type { TraceReceiver } from "./traces/receiver.ts";
export type { Span } from "./traces/span.ts";
