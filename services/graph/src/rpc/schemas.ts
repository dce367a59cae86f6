// The shape of each request. What is in the objects is for the domain to check.
import type { GraphServiceDefinition } from "@paddock/api/graph";
import { subdomainProblem } from "@paddock/resources";
import type { RequestSchemas } from "@paddock/runtime";
import { checked, duration, requestId, text } from "@paddock/runtime/schemas";
import { z } from "zod";
import { LIMITS } from "../domain/limits.ts";

const LONGEST_TIMEOUT_MS = 7 * 24 * 3_600_000;

const optionalName = checked(subdomainProblem, LIMITS.nameLength);
const name = optionalName.min(1);
const id = text(128).min(1);
const namespace = z
  .string()
  .regex(/^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)?$/, "must be a DNS label");
const source = z.object({ file: z.string().max(1024) }).optional();

const identity = z.object({
  name: text(512).refine((user) => user !== "", "is required"),
  groups: z.array(text(512)).max(256),
});

const subjects = z
  .array(text(520).regex(/^(user|group):./, 'must be "user:NAME" or "group:NAME"'))
  .max(32);

const options = z
  .object({
    timeout: duration(1, LONGEST_TIMEOUT_MS),
    concurrency: z.number().min(0).max(LIMITS.concurrency),
    runAs: identity.optional(),
    owners: subjects,
    readers: subjects,
  })
  .optional();

const vertex = z.object({
  id: text(1024),
  action: z.string().regex(/^ACTION_(CREATE|UPDATE|PATCH|DELETE|STATUS|NOOP)$/, {
    error: "must be CREATE, UPDATE, PATCH, DELETE, STATUS or NOOP",
  }),
  source,
  propagation: z.string().startsWith("PROPAGATION_", "is unknown"),
  subresource: z.string().regex(/^[a-z]{0,63}$/, "must be one word in lower case"),
});

const applySet = z.object({
  requestId,
  name,
  namespace,
  options,
  manifests: z.array(z.object({ source })),
});
const deleteSet = z.object({ requestId, name, options });
const executeGraph = z.object({
  requestId,
  name: optionalName,
  namespace,
  options,
  graph: z.object({ vertices: z.array(vertex).min(1), root: text(1024) }),
});

const planned = {
  applySet: applySet.extend({ name: optionalName }).optional(),
  deleteSet: deleteSet.optional(),
  executeGraph: executeGraph.optional(),
};

function withOneOf(choices: Record<string, z.ZodType>, listed: string): z.ZodType {
  const chosen = (request: Record<string, unknown>): number =>
    Object.keys(choices).filter((key) => request[key] !== undefined).length;
  return z.object(choices).refine((request) => chosen(request) === 1, `needs one of ${listed}`);
}

export const requestSchemas: RequestSchemas<GraphServiceDefinition> = {
  applySet,
  deleteSet,
  executeGraph,
  plan: withOneOf(planned, "apply_set, delete_set and execute_graph"),
  draw: withOneOf(
    { ...planned, set: name.optional() },
    "apply_set, delete_set, execute_graph and set",
  ),
  getRun: z.object({ id }),
  listRuns: z.object({ name: optionalName }),
  watchRun: z.object({
    id,
    cursor: z.string().regex(/^\d{0,15}$/, "must come from this run's watch"),
  }),
  cancelRun: z.object({ requestId, id }),
  listVertices: z.object({
    runId: id,
    states: z.array(z.string().regex(/^VERTEX_STATE_(?!UNSPECIFIED)/, "is not a state")),
  }),
  getVertex: z.object({ runId: id, index: z.number().min(0) }),
  getRunGraph: z.object({ runId: id }),
  getSet: z.object({ name }),
  listSets: z.object({}),
  listSetObjects: z.object({ name }),
  watch: z.object({}),
};
