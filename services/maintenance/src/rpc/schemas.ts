// The shape of each request.
import type { MaintenanceServiceDefinition } from "@paddock/api/maintenance";
import {
  dnsLabelProblem,
  labelKeyProblem,
  parseSelector,
  SelectorError,
  subdomainProblem,
} from "@paddock/resources";
import type { RequestSchemas } from "@paddock/runtime";
import { checked, duration, owner, requestId, text } from "@paddock/runtime/schemas";
import { z } from "zod";
import { bundleProblem } from "../domain/chores/checking.ts";
import { LIMITS } from "../domain/requests/submit.ts";
import { parseAmount } from "../wire/fleet.ts";

const HOUR_MS = 3_600_000;
const MONTH_MS = 30 * 24 * HOUR_MS;

const choice = (prefix: string) => z.string().startsWith(prefix, "is unknown");

const id = text(128).min(1);
const reason = text(1000);
const optionalNode = checked(subdomainProblem, 253);
const nodes = z.array(optionalNode.min(1)).max(LIMITS.nodesPerRequest);
const budgetName = checked(dnsLabelProblem, 63).min(1);

const selector = checked((value) => {
  const parsed = parseSelector(value);
  if (parsed instanceof SelectorError) return parsed.message;
  return parsed.length === 0 ? "is blank" : undefined;
});

const amount = checked((value) =>
  parseAmount(value) ? undefined : 'must be a count such as "3", or a percentage up to "100%"',
);

const drain = z.object({
  timeout: duration(1, MONTH_MS),
  onTimeout: choice("TIMEOUT_ACTION_"),
  waitForPods: selector,
  gracePeriod: duration(0, 24 * HOUR_MS),
  revokeAfter: duration(1, MONTH_MS),
});

const source = z.object({ file: text(1024), line: z.number() });
const bundle = z
  .array(z.object({ json: z.string(), source: source.optional() }))
  .superRefine((manifests, context) => {
    const message = bundleProblem(manifests);
    if (message) context.addIssue({ code: "custom", message });
  });

const work = z.object({
  run: bundle,
  verify: bundle,
  namespace: checked(dnsLabelProblem, 63),
  timeout: duration(1, 24 * HOUR_MS),
});

const rollout = z.object({
  maxUnavailable: amount.refine((value) => !/^0+%?$/.test(value), "must be more than zero"),
  canary: z.number().min(0),
  growth: z
    .number("must be a finite number")
    .refine((growth) => growth === 0 || growth >= 1, "must be at least 1"),
  soak: duration(0, MONTH_MS),
  maxFailures: z.number().min(0),
  onFailure: choice("FAILURE_ACTION_"),
});

const budget = z
  .object({
    name: budgetName,
    selector,
    groupBy: checked(labelKeyProblem, 317),
    maxUnavailable: amount,
    maxDomains: z.number().min(0),
  })
  .refine(
    ({ maxUnavailable, maxDomains }) => maxUnavailable !== "" || maxDomains > 0,
    "needs max_unavailable, max_domains or both",
  )
  .refine(({ groupBy, maxDomains }) => maxDomains === 0 || groupBy !== "", {
    error: "needs group_by, the label whose values are the domains",
    path: ["maxDomains"],
  });

export const requestSchemas: RequestSchemas<MaintenanceServiceDefinition> = {
  requestMaintenance: z
    .object({
      requestId,
      nodes,
      selector,
      reason: reason.regex(/\S/, "is required"),
      owner,
      drain: drain.optional(),
      rollout: rollout.optional(),
      work: work.optional(),
    })
    .refine((asked) => asked.nodes.length > 0 || asked.selector !== "", {
      error: "name at least one, or give a selector",
      path: ["nodes"],
    }),
  getRequest: z.object({ id }),
  listRequests: z.object({ owner }),
  approveRequest: z.object({ requestId, id }),
  cancelRequest: z.object({ requestId, id }),
  pauseRequest: z.object({ requestId, id, reason }),
  resumeRequest: z.object({ requestId, id }),
  listHolds: z.object({
    request: id,
    phases: z.array(z.string().regex(/^HOLD_PHASE_(?!UNSPECIFIED)/, "is not a phase")),
  }),
  watchHolds: z.object({ request: id }),
  assignNodes: z.object({
    requestId,
    request: id,
    nodes: nodes.min(1),
    worker: text(512).min(1),
    ttl: duration(1, HOUR_MS),
  }),
  completeNodes: z.object({
    requestId,
    nodes: nodes.min(1),
    request: text(128),
    owner,
    failure: reason,
    worker: text(512),
  }),
  getFleet: z.object({}),
  freezeFleet: z.object({ requestId, reason }),
  resumeFleet: z.object({ requestId }),
  listNodes: z.object({ selector }),
  explainNode: z.object({ name: optionalNode.min(1) }),
  putBudget: z.object({ requestId, budget }),
  deleteBudget: z.object({ requestId, name: budgetName }),
  listBudgets: z.object({}),
  listHistory: z.object({ node: optionalNode, request: text(128) }),
  watch: z.object({}),
};
