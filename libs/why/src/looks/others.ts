import type { Blocker } from "@paddock/api/common";
import type { Namespace, Quota } from "@paddock/api/quota";
import { collect, PAGE_SIZE, pages, unlessMissing } from "@paddock/client/calls";
import { CLAIM_OWNERS } from "@paddock/runtime/names";
import { listAmounts } from "@paddock/words";
import { inWords } from "@paddock/words/graph";
import { type Finding, orMiss } from "../chain.ts";
import type { Services } from "../services.ts";

export async function lookAtPool(
  { capacity }: Services,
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

export async function lookAtQuota({ quota }: Services, key: string): Promise<Finding | undefined> {
  const [root = "", name] = key.split("/");
  if (root === "") return undefined;
  const subtree = await unlessMissing(
    collect(pages(quota.listNamespaces, { root, pageSize: PAGE_SIZE }), (page) => page.namespaces),
  );
  const found = subtree?.[0]?.quotas.find((each) => each.name === name);
  if (!subtree || !found) return undefined;
  const uses = Object.entries(found.hard).map(
    ([resource, hard]) => `${found.used[resource]} of ${hard} ${resource}`,
  );
  const blockers = await orMiss("what holds it", claimsThatFill(quota, found, subtree));
  return { summary: `has ${uses.join(", ")} in use`, blockers };
}

async function claimsThatFill(
  quota: Services["quota"],
  { remaining }: Quota,
  subtree: readonly Namespace[],
): Promise<Blocker[]> {
  const isFull = (resource: string): boolean => remaining[resource] === "0";
  if (!Object.keys(remaining).some(isFull)) return [];
  const within = new Set(subtree.map(({ name }) => name));
  const claims = await collect(
    pages(quota.listClaims, { pageSize: PAGE_SIZE }),
    (page) => page.claims,
  );
  return claims
    .filter(({ namespace, amounts }) => within.has(namespace) && Object.keys(amounts).some(isFull))
    .map((claim) => ({
      reason: "CLAIMED",
      message: `${claim.namespace} holds ${listAmounts(claim.amounts)}`,
      ref:
        claim.owner === CLAIM_OWNERS.leasing
          ? `lease/${claim.name}`
          : `claim/${claim.owner}/${claim.name}`,
    }));
}

export async function lookAtRun({ graph }: Services, id: string): Promise<Finding | undefined> {
  const run = (await unlessMissing(graph.getRun({ id })))?.run;
  if (!run) return undefined;
  const failed = run.failure ? `: ${run.failure.message}` : "";
  return {
    summary: `of ${run.name} is ${inWords(run.state)}${failed}`,
    blockers: run.blocker ? [run.blocker] : await orMiss("what it waits for", waitsOf(graph, id)),
  };
}

async function waitsOf(graph: Services["graph"], runId: string): Promise<Blocker[]> {
  const { vertices } = await graph.listVertices({
    runId,
    states: ["VERTEX_STATE_RUNNING", "VERTEX_STATE_WAITING"],
  });
  return vertices.flatMap(({ id, blocker }) =>
    blocker ? [{ ...blocker, message: `${id}: ${blocker.message}` }] : [],
  );
}
