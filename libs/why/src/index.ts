export type { Explanation } from "./chain.ts";
export { explainRef } from "./explain.ts";
export { isKind, type Kind } from "./kinds.ts";
export type { Services } from "./services.ts";
