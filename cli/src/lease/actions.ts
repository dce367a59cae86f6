export { acquire } from "./acquire.ts";
export { history, usage } from "./history.ts";
export { checkToken, get, list, release, renew, revoke } from "./leases.ts";
export { liftQuarantine, resources, setState, status } from "./resources.ts";
export { run } from "./run.ts";
