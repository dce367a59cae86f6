export { reserve, resize } from "./changes.ts";
export { define, forget } from "./define.ts";
export { fit } from "./fit.ts";
export { free, machineTypes, pods, problems } from "./lists.ts";
export { nodes } from "./nodes.ts";
export { overview } from "./overview.ts";
export { pool } from "./pool.ts";
export { reservations } from "./reservations.ts";
export { whatIf } from "./what-if.ts";
