// The shape of each request. Quantities, selectors and rules are for the model to check.
import type { CapacityServiceDefinition } from "@paddock/api/capacity";
import { labelKeyProblem, labelValueProblem, subdomainProblem } from "@paddock/resources";
import type { RequestSchemas } from "@paddock/runtime";
import { checked, claimName, duration, owner, requestId, text } from "@paddock/runtime/schemas";
import { z } from "zod";
import { LIMITS } from "../domain/limits.ts";
import { TARGET_CHECKS } from "../domain/targets.ts";

const HOUR_MS = 3_600_000;
const MOST_ENTRIES = 100;
const LONGEST_MANIFEST = 3 * 2 ** 20;

const map = (value: z.ZodType) =>
  z
    .record(labelKey, value)
    .refine(
      (it) => Object.keys(it).length <= MOST_ENTRIES,
      `must have at most ${MOST_ENTRIES} keys`,
    );

const known = (prefix: string) =>
  z.array(z.string().regex(new RegExp(`^${prefix}(?!UNSPECIFIED)`), "is not a class"));

const etag = text(256);
const labelKey = checked(labelKeyProblem).min(1);
const labelValue = checked(labelValueProblem);
const name = labelValue.min(1);
const subdomain = checked(subdomainProblem);
const node = subdomain.min(1);
const labels = map(labelValue);
const quantities = map(text(64));
const count = z.number().min(0).max(LIMITS.count);
const view = z.string().startsWith("POOL_VIEW_", "is unknown");
const selector = text(4096);
const ref = text(512);

const effect = z.string().regex(/^(NoSchedule|PreferNoSchedule|NoExecute)?$/, {
  error: "must be NoSchedule, PreferNoSchedule or NoExecute",
});
const taints = (effects: z.ZodType) =>
  z.array(z.object({ key: labelKey, value: labelValue, effect: effects })).max(MOST_ENTRIES);

const pool = z.object({
  name,
  etag,
  selector,
  shape: z.object({ resources: quantities, labels, taints: taints(effect.min(1)) }).optional(),
  machineTypes: z.array(name).max(MOST_ENTRIES),
  rules: z
    .object({ minSize: count, maxSize: count, minIdle: count, maxIdle: count.optional() })
    .optional(),
  headroom: z.object({ chunk: quantities, chunks: count }).optional(),
  target: z
    .object({
      apiVersion: checked(TARGET_CHECKS.apiVersion).min(1),
      kind: checked(TARGET_CHECKS.kind).min(1),
      namespace: checked(TARGET_CHECKS.namespace),
      name: checked(TARGET_CHECKS.name).min(1),
    })
    .optional(),
  bootstrapTimeout: duration(0, 720 * HOUR_MS),
  coolDown: duration(0, 720 * HOUR_MS),
});

const demand = z
  .object({ pool: name, count: count.min(1), resources: quantities, wholeNodes: z.boolean(), ref })
  .refine(
    ({ resources, wholeNodes }) => wholeNodes !== Object.keys(resources).length > 0,
    "needs one of resources and whole_nodes",
  );

const claim = z
  .object({
    name: claimName,
    ttl: duration(1, 24 * HOUR_MS),
    demand: demand.optional(),
    pin: z.object({ node, nodeUid: text(128), holder: labelValue, ref }).optional(),
    drain: z.object({ node, ref }).optional(),
  })
  .refine(
    (it) => [it.demand, it.pin, it.drain].filter(Boolean).length === 1,
    "needs one of demand, pin and drain",
  )
  .refine((it) => it.demand !== undefined || it.ttl === undefined, {
    path: ["ttl"],
    error: "is only for demand: pins and drains last until they are released",
  });

export const requestSchemas: RequestSchemas<CapacityServiceDefinition> = {
  listPools: z.object({ view }),
  getPool: z.object({ name, view }),
  createPool: z.object({ requestId, pool }),
  updatePool: z.object({ requestId, pool }),
  deletePool: z.object({ requestId, name, etag }),
  resizePool: z.object({ requestId, name, etag, size: count }),
  getSizing: z.object({ pool: name }),
  getAllocatable: z.object({ pool: name, minimum: quantities }),
  getStranded: z.object({ pool: name }),
  listNodes: z.object({ pool: labelValue, selector, classes: known("NODE_CLASS_") }),
  getNode: z.object({ name: node }),
  updateNode: z.object({
    requestId,
    name: node,
    etag,
    setLabels: labels,
    removeLabels: z.array(labelKey).max(MOST_ENTRIES),
    addTaints: taints(effect.min(1)),
    removeTaints: taints(effect),
  }),
  listPods: z.object({
    pool: labelValue,
    node: subdomain,
    classes: known("POD_CLASS_"),
    youngThreshold: duration(0, 720 * HOUR_MS),
  }),
  fit: z.object({
    manifestJson: z.string().min(1).max(LONGEST_MANIFEST),
    pool: labelValue,
    namespace: subdomain,
  }),
  simulateDrain: z.object({ nodes: z.array(node).min(1).max(LIMITS.count) }),
  listMachineTypes: z.object({}),
  putMachineType: z.object({
    requestId,
    machineType: z.object({ name, etag, resources: quantities, labels }),
  }),
  deleteMachineType: z.object({ requestId, name, etag }),
  listReservations: z.object({ pool: labelValue }),
  putReservation: z.object({
    requestId,
    reservation: z.object({ pool: name, name, etag, resources: quantities, count }),
  }),
  deleteReservation: z.object({ requestId, pool: name, name, etag }),
  getReservationUsage: z.object({ pool: name }),
  putClaims: z.object({
    requestId,
    owner,
    claims: z
      .array(claim)
      .max(LIMITS.claimsPerCall)
      .refine(
        (claims) => new Set(claims.map((it) => it.name)).size === claims.length,
        "must not hold a name twice",
      ),
  }),
  releaseClaims: z.object({
    requestId,
    owner,
    names: z.array(claimName).max(LIMITS.claimsPerCall),
  }),
  listClaims: z.object({ owner, pool: labelValue }),
  listProblems: z.object({}),
  watch: z.object({}),
};
