// The shape of each request.
import type { MaintenanceServiceDefinition } from "@paddock/api/maintenance";
import { dnsLabel, labelKey, selector as anySelector, subdomain } from "@paddock/resources/schemas";
import type { RequestSchemas } from "@paddock/runtime";
import { MOST_BUNDLE_OBJECTS, MOST_NODES } from "@paddock/runtime/limits";
import {
  checked,
  duration,
  list,
  manifest,
  note,
  owner,
  requestId,
  rule,
  word,
} from "@paddock/runtime/schemas";
import { z } from "zod";
import { bundleProblem } from "../domain/chores/checking.ts";
import { parseAmount } from "../wire/fleet.ts";

const choice = (prefix: string) => z.string().startsWith(prefix, "is unknown");

const id = word.min(1);
const reason = note;
const nodes = list(subdomain.min(1), MOST_NODES);
const budgetName = dnsLabel.min(1);

const selector = anySelector.refine((text) => text === "" || text.trim() !== "", "is blank");

const amount = checked((value) =>
  parseAmount(value) ? undefined : 'must be a count such as "3", or a percentage up to "100%"',
);

const drain = z.object({
  timeout: duration(1),
  onTimeout: choice("TIMEOUT_ACTION_"),
  waitForPods: selector,
  gracePeriod: duration(0),
  revokeAfter: duration(1),
});

const bundle = list(manifest, MOST_BUNDLE_OBJECTS).check(rule(bundleProblem));

const work = z.object({
  run: bundle,
  verify: bundle,
  namespace: dnsLabel,
  timeout: duration(1),
});

const rollout = z.object({
  maxUnavailable: amount.refine((value) => !/^0+%?$/.test(value), "must be more than zero"),
  canary: z.number().min(0),
  growth: z
    .number("must be a finite number")
    .refine((growth) => growth === 0 || growth >= 1, "must be at least 1"),
  soak: duration(0),
  maxFailures: z.number().min(0),
  onFailure: choice("FAILURE_ACTION_"),
});

const budget = z
  .object({
    name: budgetName,
    selector,
    groupBy: labelKey,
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
    phases: list(z.string().regex(/^HOLD_PHASE_(?!UNSPECIFIED)/, "is not a phase")),
  }),
  watchHolds: z.object({ request: id }),
  assignNodes: z.object({
    requestId,
    request: id,
    nodes: nodes.min(1),
    worker: word.min(1),
    ttl: duration(1),
  }),
  completeNodes: z.object({
    requestId,
    nodes: nodes.min(1),
    request: word,
    owner,
    failure: reason,
    worker: word,
  }),
  getFleet: z.object({}),
  freezeFleet: z.object({ requestId, reason }),
  resumeFleet: z.object({ requestId }),
  listNodes: z.object({ selector }),
  explainNode: z.object({ name: subdomain.min(1) }),
  putBudget: z.object({ requestId, budget }),
  deleteBudget: z.object({ requestId, name: budgetName }),
  listBudgets: z.object({}),
  listHistory: z.object({ node: subdomain, request: word }),
  watch: z.object({}),
};
