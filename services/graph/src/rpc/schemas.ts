// The shape of each request. What is in the objects is for the domain to check.
import type { GraphServiceDefinition } from "@paddock/api/graph";
import { subdomainProblem } from "@paddock/resources";
import { dnsLabel } from "@paddock/resources/schemas";
import type { RequestSchemas } from "@paddock/runtime";
import { LONGEST_CONDITION, MOST_ENTRIES, MOST_OBJECTS } from "@paddock/runtime/limits";
import {
  between,
  checked,
  duration,
  freeText,
  list,
  manifest,
  manifestSource,
  note,
  objectJson,
  requestId,
  word,
} from "@paddock/runtime/schemas";
import { z } from "zod";
import { LIMITS } from "../domain/limits.ts";

const optionalName = checked(subdomainProblem, LIMITS.nameLength);
const name = optionalName.min(1);
const id = word.min(1);
const namespace = dnsLabel;
const condition = freeText(LONGEST_CONDITION);

const identity = z.object({
  name: word.min(1),
  groups: list(word),
});

const subjects = list(
  note.regex(/^(user|group):./, 'must be "user:NAME" or "group:NAME"'),
  MOST_ENTRIES,
);

const options = z
  .object({
    timeout: duration(1),
    concurrency: between(0, LIMITS.concurrency),
    runAs: identity.optional(),
    owners: subjects,
    readers: subjects,
  })
  .optional();

const vertex = z.object({
  id: note,
  action: z.string().regex(/^ACTION_(CREATE|UPDATE|PATCH|DELETE|STATUS|NOOP)$/, {
    error: "must be CREATE, UPDATE, PATCH, DELETE, STATUS or NOOP",
  }),
  json: objectJson,
  originalJson: objectJson,
  dependencies: list(note, MOST_OBJECTS),
  source: manifestSource,
  propagation: z.string().startsWith("PROPAGATION_", "is unknown"),
  removeFinalizers: list(word),
  subresource: dnsLabel.regex(/^[a-z]*$/, "must be one word in lower case"),
  readyWhen: condition,
  failedWhen: condition,
});

const applySet = z.object({
  requestId,
  name,
  namespace,
  options,
  manifests: list(manifest, MOST_OBJECTS),
});
const deleteSet = z.object({ requestId, name, options });
const executeGraph = z.object({
  requestId,
  name: optionalName,
  namespace,
  options,
  graph: z.object({ vertices: list(vertex, MOST_OBJECTS).min(1), root: note }),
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
    states: list(z.string().regex(/^VERTEX_STATE_(?!UNSPECIFIED)/, "is not a state")),
  }),
  getVertex: z.object({ runId: id, index: z.number().min(0) }),
  getRunGraph: z.object({ runId: id }),
  getSet: z.object({ name }),
  listSets: z.object({}),
  listSetObjects: z.object({ name }),
  watch: z.object({}),
};
