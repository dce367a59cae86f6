// Kubernetes' names, labels and quantities, as fields of a request. Each lets empty text pass.
import { LONGEST_QUANTITY, MOST_ENTRIES } from "@paddock/runtime/limits";
import { checked, map } from "@paddock/runtime/schemas";
import type { z } from "zod";
import { ResourceError } from "./error.ts";
import {
  dnsLabelProblem,
  labelKeyProblem,
  labelValueProblem,
  LONGEST_LABEL,
  LONGEST_SUBDOMAIN,
  subdomainProblem,
} from "./names.ts";
import { parseSelector, SelectorError } from "./parse-selector.ts";
import { parseQuantity } from "./quantity.ts";

export const dnsLabel = checked(dnsLabelProblem, LONGEST_LABEL);
export const subdomain = checked(subdomainProblem, LONGEST_SUBDOMAIN);
export const labelKey = checked(labelKeyProblem, LONGEST_SUBDOMAIN + "/".length + LONGEST_LABEL);
export const labelValue = checked(labelValueProblem, LONGEST_LABEL);
export const labels = map(labelKey.min(1), labelValue, MOST_ENTRIES);

export const selector = checked((text) => {
  const parsed = parseSelector(text);
  return parsed instanceof SelectorError ? parsed.message : undefined;
});

const amount = checked((text) => {
  try {
    return parseQuantity(text).nanos < 0n ? "must not be negative" : undefined;
  } catch (error) {
    if (error instanceof ResourceError) return error.problem;
    throw error;
  }
}, LONGEST_QUANTITY);

/** Quantities, by their resources' names. */
export function amounts(most = MOST_ENTRIES): z.ZodCustom<Record<string, string>> {
  return map(labelKey.min(1), amount.min(1), most);
}
