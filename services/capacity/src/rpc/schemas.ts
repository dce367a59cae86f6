// The shape of each request. The model checks quantities, selectors and rules, and names their object.
import type { CapacityServiceDefinition } from "@paddock/api/capacity";
import { labelKey, labels, labelValue, subdomain } from "@paddock/resources/schemas";
import type { RequestSchemas } from "@paddock/runtime";
import {
  LARGEST_COUNT,
  LONGEST_NAME,
  LONGEST_QUANTITY,
  LONGEST_TEXT,
  MOST_ENTRIES,
  MOST_NODES,
} from "@paddock/runtime/limits";
import {
  between,
  checked,
  claimName,
  duration,
  list,
  map,
  note,
  objectJson,
  owner,
  requestId,
  text,
  word,
} from "@paddock/runtime/schemas";
import { z } from "zod";
import { TARGET_CHECKS } from "../domain/targets.ts";

const known = (prefix: string) =>
  list(z.string().regex(new RegExp(`^${prefix}(?!UNSPECIFIED)`), "is not a class"));

const etag = word;
const key = labelKey.min(1);
const name = labelValue.min(1);
const node = subdomain.min(1);
const quantities = map(key, text(LONGEST_QUANTITY), MOST_ENTRIES);
const count = between(0, LARGEST_COUNT);
const view = z.string().startsWith("POOL_VIEW_", "is unknown");
const selector = text(LONGEST_TEXT);
const ref = note;

const effect = z.string().regex(/^(NoSchedule|PreferNoSchedule|NoExecute)?$/, {
  error: "must be NoSchedule, PreferNoSchedule or NoExecute",
});
const taints = (effects: z.ZodType) =>
  list(z.object({ key, value: labelValue, effect: effects }), MOST_ENTRIES);

const pool = z.object({
  name,
  etag,
  selector,
  shape: z.object({ resources: quantities, labels, taints: taints(effect.min(1)) }).optional(),
  machineTypes: list(name),
  rules: z
    .object({ minSize: count, maxSize: count, minIdle: count, maxIdle: count.optional() })
    .optional(),
  headroom: z.object({ chunk: quantities, chunks: count }).optional(),
  target: z
    .object({
      apiVersion: checked(TARGET_CHECKS.apiVersion, LONGEST_NAME).min(1),
      kind: checked(TARGET_CHECKS.kind, LONGEST_NAME).min(1),
      namespace: checked(TARGET_CHECKS.namespace, LONGEST_NAME),
      name: checked(TARGET_CHECKS.name, LONGEST_NAME).min(1),
    })
    .optional(),
  bootstrapTimeout: duration(0),
  coolDown: duration(0),
});

const demand = z
  .object({
    pool: name,
    count: between(1, LARGEST_COUNT),
    resources: quantities,
    wholeNodes: z.boolean(),
    ref,
  })
  .refine(
    ({ resources, wholeNodes }) => wholeNodes !== Object.keys(resources).length > 0,
    "needs one of resources and whole_nodes",
  );

const claim = z
  .object({
    name: claimName,
    ttl: duration(1),
    demand: demand.optional(),
    pin: z.object({ node, nodeUid: word, holder: labelValue, ref }).optional(),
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
    removeLabels: list(key, MOST_ENTRIES),
    addTaints: taints(effect.min(1)),
    removeTaints: taints(effect),
  }),
  listPods: z.object({
    pool: labelValue,
    node: subdomain,
    classes: known("POD_CLASS_"),
    youngThreshold: duration(0),
  }),
  fit: z.object({
    manifestJson: objectJson.min(1),
    pool: labelValue,
    namespace: subdomain,
  }),
  simulateDrain: z.object({ nodes: list(node, MOST_NODES).min(1) }),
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
    claims: list(claim).refine(
      (claims) => new Set(claims.map((it) => it.name)).size === claims.length,
      "must not hold a name twice",
    ),
  }),
  releaseClaims: z.object({
    requestId,
    owner,
    names: list(claimName),
  }),
  listClaims: z.object({ owner, pool: labelValue }),
  listProblems: z.object({}),
  watch: z.object({}),
};
