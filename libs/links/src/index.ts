export { notLinked, unavailable } from "./blockers.ts";
export { claimCalls } from "./claim-calls.ts";
export { type ClaimCalls, ClaimKeeper, type Intent, type Outcome } from "./claim-keeper.ts";
export { connectForUsers, connectNeighbour } from "./neighbours.ts";
