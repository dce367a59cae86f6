export { shapesPerNode } from "./blueprint.ts";
export { sizePools } from "./size.ts";
export type * from "./types.ts";
