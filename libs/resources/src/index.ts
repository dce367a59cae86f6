export { dnsLabelProblem, labelKeyProblem, labelValueProblem, subdomainProblem } from "./names.ts";
export { parseSelector, SelectorError } from "./parse-selector.ts";
export { formatSelector, matchesSelector, type Requirement, type Selector } from "./selector.ts";
