import type { QuotaServiceDefinition } from "@paddock/api/quota";
import { amounts, dnsLabel, subdomain } from "@paddock/resources/schemas";
import type { RequestSchemas } from "@paddock/runtime";
import { jsonSizeProblem } from "@paddock/runtime/json-size";
import { MOST_ITEMS, MOST_OBJECTS } from "@paddock/runtime/limits";
import {
  claimName,
  duration,
  list,
  objectJson,
  owner,
  requestId,
  rule,
  word,
} from "@paddock/runtime/schemas";
import { z } from "zod";

const namespace = dnsLabel.min(1);
const quotaName = subdomain.min(1);

const claim = z.object({
  name: claimName,
  namespace,
  amounts: amounts().refine((map) => Object.keys(map).length > 0, "is required"),
  ttl: duration(1),
});

const check = z
  .object({
    namespace: dnsLabel,
    amounts: amounts(MOST_ITEMS),
    manifestsJson: list(objectJson, MOST_OBJECTS).check(rule(jsonSizeProblem)),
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
    remove: list(word.min(1)),
  })
  .refine(({ hard, remove }) => !remove.some((name) => Object.hasOwn(hard, name)), {
    path: ["remove"],
    error: "must not name a resource that hard sets",
  });

export const requestSchemas: RequestSchemas<QuotaServiceDefinition> = {
  listNamespaces: z.object({ root: dnsLabel }),
  getUsage: z.object({ namespace }),
  check,
  listQuotas: z.object({ namespace: dnsLabel }),
  setQuota,
  deleteQuota: z.object({ requestId, namespace, name: quotaName }),
  createNamespace: z.object({ requestId, name: namespace, parent: namespace }),
  moveNamespace: z.object({ requestId, name: namespace, parent: dnsLabel }),
  listDenials: z.object({ namespace: dnsLabel }),
  putClaims: z.object({ requestId, owner, claims: list(claim) }),
  releaseClaims: z.object({ requestId, owner, names: list(claimName) }),
  listClaims: z.object({ owner, namespace: dnsLabel }),
  watch: z.object({}),
};
