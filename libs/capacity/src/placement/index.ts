export { fit } from "./fit.ts";
export { describeObstacle, type Limit, type Obstacle, type ObstacleReason } from "./obstacle.ts";
export { isIdle } from "./site.ts";
export { stranded } from "./stranded.ts";
export type * from "./types.ts";
export { whatIf } from "./what-if.ts";
