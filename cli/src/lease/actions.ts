export { acquire } from "./acquire.ts";
export { history, usage } from "./history.ts";
export { checkToken, get, list, reclaim, release, renew, revoke } from "./leases.ts";
export { finishRecovery, liftQuarantine, resources, setState, status } from "./resources.ts";
export { run } from "./run.ts";
