export { readConfig } from "./config.ts";
export type { Field } from "./field.ts";
export { readBytes, readInput } from "./files.ts";
export type { Json } from "./nodes.ts";
export { formatProblem, type Problem, Problems, quote } from "./problems.ts";
export { readObjects, type ReadOptions } from "./read.ts";
export { likelyWord } from "./suggest.ts";
export { watchFile, type WatchOptions } from "./watch.ts";
export { toYaml } from "./write.ts";
