// The reader without the files around it, which runs in a browser too.
export type { Field } from "./field.ts";
export type { Json } from "./nodes.ts";
export { type Problem, Problems } from "./problems.ts";
export { readObjects } from "./read.ts";
