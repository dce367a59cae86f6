import type { QuotaServiceDefinition } from "@paddock/api/quota";
import {
  dnsLabelProblem,
  labelKeyProblem,
  parseQuantity,
  ResourceError,
  subdomainProblem,
} from "@paddock/resources";
import type { RequestSchemas } from "@paddock/runtime";
import { checked, claimName, duration, owner, requestId } from "@paddock/runtime/schemas";
import { z } from "zod";

const MOST_ITEMS = 1000;
const MOST_CLAIMED_RESOURCES = 32;
const LONGEST_TTL_MS = 365 * 24 * 3_600_000;
const LARGEST_MANIFEST = 3 * 1024 * 1024;

const required = (problemOf: (value: string) => string | undefined) => checked(problemOf).min(1);

function quantityProblem(value: string): string | undefined {
  try {
    return parseQuantity(value).nanos < 0n ? "must not be negative" : undefined;
  } catch (error) {
    if (error instanceof ResourceError) return error.problem;
    throw error;
  }
}

const namespace = required(dnsLabelProblem);
const anyNamespace = checked(dnsLabelProblem);
const quotaName = required(subdomainProblem);
const resource = required(labelKeyProblem);

const amounts = (most: number) =>
  z
    .record(resource, required(quantityProblem))
    .refine((map) => Object.keys(map).length <= most, `must name at most ${most} resources`);

const ttl = duration(1, LONGEST_TTL_MS);

const claim = z.object({
  name: claimName,
  namespace,
  amounts: amounts(MOST_CLAIMED_RESOURCES).refine(
    (map) => Object.keys(map).length > 0,
    "is required",
  ),
  ttl,
});

const check = z
  .object({
    namespace: anyNamespace,
    amounts: amounts(MOST_ITEMS),
    manifestsJson: z.array(z.string().max(LARGEST_MANIFEST)).max(MOST_ITEMS),
  })
  .refine((request) => Object.keys(request.amounts).length + request.manifestsJson.length > 0, {
    path: ["amounts"],
    error: "is required, unless there are manifests",
  })
  .refine((request) => request.namespace !== "" || Object.keys(request.amounts).length === 0, {
    path: ["namespace"],
    error: "is required",
  });

const setQuota = z
  .object({
    requestId,
    namespace,
    name: quotaName,
    hard: amounts(MOST_ITEMS),
    remove: z.array(required(() => undefined)).max(MOST_ITEMS),
  })
  .refine(({ hard, remove }) => !remove.some((name) => Object.hasOwn(hard, name)), {
    path: ["remove"],
    error: "must not name a resource that hard sets",
  });

export const requestSchemas: RequestSchemas<QuotaServiceDefinition> = {
  listNamespaces: z.object({ root: anyNamespace }),
  getUsage: z.object({ namespace }),
  check,
  listQuotas: z.object({ namespace: anyNamespace }),
  setQuota,
  deleteQuota: z.object({ requestId, namespace, name: quotaName }),
  createNamespace: z.object({ requestId, name: namespace, parent: namespace }),
  moveNamespace: z.object({ requestId, name: namespace, parent: anyNamespace }),
  listDenials: z.object({ namespace: anyNamespace }),
  putClaims: z.object({ requestId, owner, claims: z.array(claim).max(MOST_ITEMS) }),
  releaseClaims: z.object({ requestId, owner, names: z.array(claimName).max(MOST_ITEMS) }),
  listClaims: z.object({ owner, namespace: anyNamespace }),
  watch: z.object({}),
};
