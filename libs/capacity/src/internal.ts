// What the service and the command need beyond `paddock/capacity`. None of it is published.
export { SURPLUS_TAINT, TITUS } from "./names.ts";
export { isIdle } from "./placement/index.ts";
export { isNodeAgent } from "./pod-class.ts";
export { bufferNameOf } from "./reservations.ts";
export { shapesPerNode } from "./sizing/index.ts";
export { TITUS_API_VERSION } from "./titus.ts";
