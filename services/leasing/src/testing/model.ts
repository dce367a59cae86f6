// The domain with no store or server around it, for the benchmarks.
export { acquire } from "../domain/acquiring.ts";
export { release } from "../domain/holding.ts";
export type { Clause, LiveLease } from "../domain/lease.ts";
export { isRefused } from "../domain/refusals.ts";
export { QueueReport } from "../domain/status.ts";
export { addResource } from "../domain/stocking.ts";
export { grpcRequest, World } from "./world.ts";
