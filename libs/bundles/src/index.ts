export * from "./fill.ts";
export { keyOf } from "./object.ts";
export { type Bundle, readBundle, readBundleSync } from "./read.ts";
export { applyBundle, type BundleRun, deleteBundle, type RunWatch, setNameOf } from "./run.ts";
