import { type Duration, durationToMs } from "@paddock/api/common";
import type { LeasingServiceDefinition } from "@paddock/api/leasing";
import {
  dnsLabelProblem,
  labelKeyProblem,
  labelValueProblem,
  parseSelector,
  SelectorError,
  subdomainProblem,
} from "@paddock/resources";
import { LONGEST_DURATION_MS, type RequestSchemas } from "@paddock/runtime";
import { z } from "zod";
import { LIMITS, textProblem } from "../domain/limits.ts";
import { isFinalState } from "../domain/states.ts";

const REQUIRED = "is required";

/** A value whose check returns what is wrong with it. Decoding has already settled its type. */
function checked<T>(problemOf: (value: T) => string | undefined): z.ZodType<T> {
  return z.custom<T>().check((context) => {
    const message = problemOf(context.value);
    if (message) context.issues.push({ code: "custom", message, input: undefined });
  });
}

const text = checked(textProblem);
const requiredText = checked<string>((value) => (value === "" ? REQUIRED : textProblem(value)));
const newName = checked<string>((value) => (value === "" ? REQUIRED : subdomainProblem(value)));

const selector = checked<string>((value) => {
  const parsed = value === "" ? undefined : parseSelector(value);
  return parsed instanceof SelectorError ? parsed.message : undefined;
});

function between(least: number, most: number): z.ZodType<number> {
  const problem = `must be from ${least} to ${most}`;
  return checked((value) => (value >= least && value <= most ? undefined : problem));
}

function durationProblem(value: Duration | undefined, leastMs: 0 | 1): string | undefined {
  if (!value) return undefined;
  if (value.seconds < 0 || value.nanos < 0) return "must not be negative";
  if (durationToMs(value) < leastMs) return "must be longer than zero";
  return durationToMs(value) > LONGEST_DURATION_MS ? "must be under 292 years" : undefined;
}

const duration = checked<Duration | undefined>((value) => durationProblem(value, 0));
const ttl = checked<Duration | undefined>((value) => durationProblem(value, 1));

const time = checked<Date | undefined>((value) => {
  const year = value?.getUTCFullYear() ?? 1;
  return year >= 1 && year <= 9999 ? undefined : "must be in the years 1 to 9999";
});

const labels = checked<Record<string, string>>((value) => {
  const entries = Object.entries(value);
  if (entries.length > LIMITS.labelsPerResource) return `are at most ${LIMITS.labelsPerResource}`;
  for (const [key, each] of entries) {
    const problem = labelKeyProblem(key) ?? labelValueProblem(each);
    if (problem) return `${JSON.stringify(key.slice(0, 80))} ${problem}`;
  }
  return undefined;
});

const clause = z
  .object({ type: text, selector, name: text, count: between(0, LIMITS.resourcesPerLease) })
  .refine((each) => each.type + each.selector.trim() + each.name !== "", {
    error: "needs a type, a selector or a name",
  })
  .refine(({ name, count }) => name === "" || count <= 1, {
    path: ["count"],
    error: "must be 1 beside a name",
  });

const clauses = z
  .array(clause)
  .min(1, "needs at least one clause")
  .max(LIMITS.clausesPerLease, `are at most ${LIMITS.clausesPerLease}`)
  .refine(
    (all) => all.reduce((sum, { count }) => sum + (count || 1), 0) <= LIMITS.resourcesPerLease,
    `ask for at most ${LIMITS.resourcesPerLease} resources in all`,
  );

const resource = z.object({ name: newName, type: requiredText, state: text, labels }, REQUIRED);

const dynamicType = z.object(
  {
    name: requiredText,
    initialState: checked<string>((state) =>
      isFinalState(state) ? "must be a state that resources can stay in" : textProblem(state),
    ),
    minCount: between(0, LIMITS.resources),
    maxCount: between(0, LIMITS.resources),
    lifespan: duration,
    needs: z.record(z.string(), between(0, LIMITS.resourcesPerLease)),
    labels,
  },
  REQUIRED,
);

function distinct<Item extends z.ZodType<{ name: string }>>(item: Item): z.ZodType {
  return z
    .array(item)
    .max(LIMITS.resources, `are at most ${LIMITS.resources}`)
    .superRefine((items, context) => {
      const seen = new Set<string>();
      for (const [index, { name }] of items.entries()) {
        if (seen.has(name)) {
          context.addIssue({ code: "custom", path: [index, "name"], message: "is repeated" });
        }
        seen.add(name);
      }
    });
}

const claim = z.object({
  name: requiredText,
  resource: newName,
  reason: text,
  ref: text,
  revokeTime: time,
});

function batchOf(item: z.ZodType): z.ZodType {
  return z.array(item).max(LIMITS.claimsPerCall, `are at most ${LIMITS.claimsPerCall}`);
}

const mutation = z.object({ requestId: text });
const onLease = mutation.extend({ id: requiredText });
const byId = z.object({ id: requiredText });
const byName = z.object({ name: requiredText });
const period = { type: text, owner: text, startTime: time, endTime: time };
const anything = z.object({});

export const requestSchemas: RequestSchemas<LeasingServiceDefinition> = {
  acquireLease: mutation.extend({
    clauses,
    owner: text,
    state: text,
    heldState: text,
    returnState: text,
    ttl,
    priority: between(-LIMITS.priority, LIMITS.priority),
    waitTimeout: duration,
    namespace: checked<string>((name) => (name === "" ? undefined : dnsLabelProblem(name))),
  }),
  putClaims: mutation.extend({ owner: text, claims: batchOf(claim) }),
  releaseClaims: mutation.extend({ owner: text, names: batchOf(requiredText) }),
  listClaims: z.object({ owner: text }),
  renewLease: onLease.extend({ ttl }),
  reclaimLease: mutation.extend({
    receipt: z.string().min(1, REQUIRED),
    resources: z
      .array(byName)
      .max(LIMITS.resourcesPerLease, `are at most ${LIMITS.resourcesPerLease}`),
  }),
  updateLease: onLease.extend({ resource: text }),
  releaseLease: onLease.extend({ state: text }),
  revokeLease: onLease.extend({ notice: duration, reason: text }),
  getLease: byId,
  listLeases: z.object({
    phases: z.array(
      z.enum(
        ["LEASE_PHASE_WAITING", "LEASE_PHASE_HELD"],
        "must be waiting or held: ListHolds has the ended ones",
      ),
    ),
  }),
  watchLease: byId,
  checkToken: z.object({ resource: requiredText }),
  listHolds: z.object({ resource: text, ...period }),
  listUsage: z.object(period),
  getResource: byName,
  listResources: z.object({ selector }),
  createResource: mutation.extend({ resource }),
  updateResource: mutation.extend({ resource: resource.extend({ type: text }) }),
  deleteResource: mutation.extend(byName.shape),
  resetResources: mutation.extend({
    type: requiredText,
    state: requiredText,
    idleFor: checked<Duration | undefined>((value) =>
      value ? durationProblem(value, 0) : REQUIRED,
    ),
    targetState: text,
  }),
  liftQuarantine: mutation.extend(byName.shape),
  getTypeStatus: z.object({ type: requiredText }),
  listTypeStatuses: anything,
  getFleet: anything,
  getDynamicType: byName,
  listDynamicTypes: anything,
  createDynamicType: mutation.extend({ dynamicType }),
  updateDynamicType: mutation.extend({ dynamicType }),
  deleteDynamicType: mutation.extend(byName.shape),
  importFleet: mutation.extend({
    resources: distinct(resource.extend({ owner: text, updateTime: time, expireTime: time })),
    dynamicTypes: distinct(dynamicType),
  }),
  pauseFleet: mutation,
  finishRecovery: mutation,
  exportFleet: anything,
  watch: anything,
};
