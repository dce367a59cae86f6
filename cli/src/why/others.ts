import { type Paddock, pages } from "@paddock/client";
import { inWords } from "../graph/describe.ts";
import { listAmounts } from "../quota/usage.ts";
import { collect, PAGE_SIZE, unlessMissing } from "../shared/calls.ts";
import type { Finding } from "./chain.ts";

/** Its claims in quota are named after their leases. */
const LEASING = "paddock-leasing";

export async function lookAtPool(
  { capacity }: Paddock,
  pool: string,
): Promise<Finding | undefined> {
  const sizing = (await unlessMissing(capacity.getSizing({ pool })))?.sizing;
  if (!sizing) return undefined;
  const { currentSize, neededSize, reasons, blocker } = sizing;
  const grounds = reasons.map(({ message }) => `; ${message}`).join("");
  return {
    summary: `has size ${currentSize} and needs ${neededSize}${grounds}`,
    blockers: blocker ? [blocker] : [],
  };
}

export async function lookAtQuota({ quota }: Paddock, key: string): Promise<Finding | undefined> {
  const [root = "", name] = key.split("/");
  const listing = pages(quota.listNamespaces, { root, pageSize: PAGE_SIZE });
  const subtree =
    root === "" ? undefined : await unlessMissing(collect(listing, (page) => page.namespaces));
  const found = subtree?.[0]?.quotas.find((each) => each.name === name);
  if (!subtree || !found) return undefined;

  const within = new Set(subtree.map((namespace) => namespace.name));
  const isFull = (resource: string): boolean => found.remaining[resource] === "0";
  const claims = await collect(
    pages(quota.listClaims, { pageSize: PAGE_SIZE }),
    (page) => page.claims,
  );
  const blockers = claims
    .filter(({ namespace, amounts }) => within.has(namespace) && Object.keys(amounts).some(isFull))
    .map((claim) => ({
      reason: "CLAIMED",
      message: `${claim.namespace} holds ${listAmounts(claim.amounts)}`,
      ref: claim.owner === LEASING ? `lease/${claim.name}` : `claim/${claim.owner}/${claim.name}`,
    }));
  const uses = Object.entries(found.hard).map(
    ([resource, hard]) => `${found.used[resource]} of ${hard} ${resource}`,
  );
  return { summary: `has ${uses.join(", ")} in use`, blockers };
}

export async function lookAtRun({ graph }: Paddock, id: string): Promise<Finding | undefined> {
  const run = (await unlessMissing(graph.getRun({ id })))?.run;
  if (!run) return undefined;
  const { vertices } = await graph.listVertices({
    runId: id,
    states: ["VERTEX_STATE_RUNNING", "VERTEX_STATE_WAITING"],
  });
  const waits = vertices.flatMap(({ id: vertex, blocker }) =>
    blocker ? [{ ...blocker, message: `${vertex}: ${blocker.message}` }] : [],
  );
  const failed = run.failure ? `: ${run.failure.message}` : "";
  return {
    summary: `of ${run.name} is ${inWords(run.state)}${failed}`,
    blockers: run.blocker ? [run.blocker] : waits,
  };
}
