export { quoted, ResourceError } from "./error.ts";
export {
  dnsLabelProblem,
  labelKeyProblem,
  labelValueProblem,
  LONGEST_LABEL,
  subdomainProblem,
} from "./names.ts";
export * from "./node-affinity.ts";
export { parseSelector, SelectorError } from "./parse-selector.ts";
export { type PodLike, podLimits, podRequests } from "./pod.ts";
export * from "./quantity.ts";
export * from "./selector-objects.ts";
export { formatSelector, matchesSelector, type Requirement, type Selector } from "./selector.ts";
export * from "./shapes.ts";
export * from "./taints.ts";
export * from "./vector.ts";
export * from "./workload.ts";
