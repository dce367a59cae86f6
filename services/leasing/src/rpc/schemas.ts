import type { LeasingServiceDefinition } from "@paddock/api/leasing";
import { dnsLabel, labels, selector, subdomain } from "@paddock/resources/schemas";
import type { RequestSchemas } from "@paddock/runtime";
import { sizeProblem } from "@paddock/runtime/limits";
import {
  between,
  claimName,
  content,
  duration,
  list,
  map,
  note,
  owner,
  requestId,
  rule,
  word,
} from "@paddock/runtime/schemas";
import { z } from "zod";
import { LIMITS } from "../domain/limits.ts";
import { isFinalState } from "../domain/states.ts";

const requiredWord = word.min(1);
const newName = subdomain.min(1);
const ttl = duration(1);
const datum = content(LIMITS.userDataBytes);
const userData = map(datum, datum, LIMITS.userDataKeys);

const time = z
  .custom<Date>()
  .refine(
    (value) => value.getUTCFullYear() >= 1 && value.getUTCFullYear() <= 9999,
    "must be in the years 1 to 9999",
  )
  .optional();

function oneLeaseProblem(counts: readonly number[]): string | undefined {
  const total = counts.reduce((sum, count) => sum + count, 0);
  return sizeProblem(total, LIMITS.resourcesPerLease, "resources in all");
}

const count = between(0, LIMITS.resourcesPerLease);

const clause = z
  .object({ type: word, selector, name: word, count })
  .refine((each) => each.type + each.selector.trim() + each.name !== "", {
    error: "needs a type, a selector or a name",
  })
  .refine((each) => each.name === "" || each.count <= 1, {
    path: ["count"],
    error: "must be 1 beside a name",
  });

const clauses = list(clause, LIMITS.clausesPerLease)
  .min(1, "needs at least one clause")
  .check(rule((all) => oneLeaseProblem(all.map((each) => each.count || 1))));

const resource = z.object({ name: newName, type: requiredWord, state: word, labels, userData });

const dynamicType = z.object({
  name: requiredWord,
  initialState: word.refine(
    (state) => !isFinalState(state),
    "must be a state that resources can stay in",
  ),
  minCount: between(0, LIMITS.resources),
  maxCount: between(0, LIMITS.resources),
  lifespan: duration(0),
  needs: map(word, count, LIMITS.clausesPerLease).check(
    rule((needs) => oneLeaseProblem(Object.values(needs))),
  ),
  configType: word,
  configContent: datum,
  labels,
});

function distinct(item: z.ZodType<{ name: string }>, most: number): z.ZodType {
  return list(item, most).superRefine((items, context) => {
    const seen = new Set<string>();
    const index = items.findIndex(({ name }) => seen.size === seen.add(name).size);
    if (index >= 0)
      context.addIssue({ code: "custom", path: [index, "name"], message: "is repeated" });
  });
}

const claim = z.object({
  name: claimName,
  resource: newName,
  reason: note,
  ref: note,
  revokeTime: time,
});

const mutation = z.object({ requestId });
const onLease = mutation.extend({ id: requiredWord });
const byId = z.object({ id: requiredWord });
const byName = z.object({ name: requiredWord });
const period = { type: word, owner, startTime: time, endTime: time };
const anything = z.object({});

export const requestSchemas: RequestSchemas<LeasingServiceDefinition> = {
  acquireLease: mutation.extend({
    clauses,
    owner,
    state: word,
    heldState: word,
    returnState: word,
    ttl,
    priority: between(-LIMITS.priority, LIMITS.priority),
    waitTimeout: duration(0),
    namespace: dnsLabel,
  }),
  putClaims: mutation.extend({ owner, claims: list(claim) }),
  releaseClaims: mutation.extend({ owner, names: list(claimName) }),
  listClaims: z.object({ owner }),
  renewLease: onLease.extend({ ttl }),
  reclaimLease: mutation.extend({
    receipt: content(LIMITS.receiptBytes).min(1),
    resources: list(byName.extend({ userData }), LIMITS.resourcesPerLease),
  }),
  updateLease: onLease.extend({ resource: word, userData }),
  releaseLease: onLease.extend({ state: word }),
  revokeLease: onLease.extend({ notice: duration(0), reason: note }),
  getLease: byId,
  listLeases: z.object({
    type: word,
    owner,
    phases: list(
      z.enum(
        ["LEASE_PHASE_WAITING", "LEASE_PHASE_HELD"],
        "must be waiting or held: ListHolds has the ended ones",
      ),
    ),
  }),
  watchLease: byId,
  checkToken: z.object({ resource: requiredWord }),
  listHolds: z.object({ resource: word, ...period }),
  listUsage: z.object(period),
  getResource: byName,
  listResources: z.object({ type: word, state: word, owner, selector }),
  createResource: mutation.extend({ resource }),
  updateResource: mutation.extend({ resource: resource.extend({ type: word }) }),
  deleteResource: mutation.extend(byName.shape),
  resetResources: mutation.extend({
    type: requiredWord,
    state: requiredWord,
    idleFor: duration(0).refine((value) => value !== undefined, "is required"),
    targetState: word,
  }),
  liftQuarantine: mutation.extend(byName.shape),
  getTypeStatus: z.object({ type: requiredWord }),
  listTypeStatuses: anything,
  getFleet: anything,
  getDynamicType: byName,
  listDynamicTypes: anything,
  createDynamicType: mutation.extend({ dynamicType }),
  updateDynamicType: mutation.extend({ dynamicType }),
  deleteDynamicType: mutation.extend(byName.shape),
  importFleet: mutation.extend({
    resources: distinct(
      resource.extend({ owner, updateTime: time, expireTime: time }),
      LIMITS.resources,
    ),
    dynamicTypes: distinct(dynamicType, LIMITS.dynamicTypes),
  }),
  pauseFleet: mutation,
  finishRecovery: mutation,
  exportFleet: anything,
  watch: anything,
};
