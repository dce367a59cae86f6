// Everything that the APIs tell of what is stored, as calls that a later version can make again.
import type { Paddock } from "@paddock/client";
import { ask, type Exchange } from "../stores/answers.ts";
import { SERVICES } from "../stores/serve.ts";

/** Small, so that the calls hold page tokens. */
const PAGE_SIZE = 4;

/** These need an argument, and follow below. Every other list is found by its name. */
const BY_PARENT = ["graph.listVertices", "graph.listSetObjects", "maintenance.listHolds"];

export async function readEverything(paddock: Paddock): Promise<Exchange[]> {
  const exchanges: Exchange[] = [];
  const read = async (service: string, method: string, request = {}) => {
    const answer = await ask(paddock, { service, method, request });
    exchanges.push({ service, method, request, answer });
    return answer;
  };
  const list = async (service: string, method: string, request = {}) => {
    const items = [];
    let pageToken = "";
    do {
      const page = await read(service, method, { ...request, pageSize: PAGE_SIZE, pageToken });
      items.push(...Object.values(page).find(Array.isArray)!);
      pageToken = page.nextPageToken;
    } while (pageToken);
    return items;
  };

  const all = {};
  for (const service of SERVICES) {
    for (const method of Object.keys(paddock[service])) {
      const name = `${service}.${method}`;
      if (method.startsWith("list") && !BY_PARENT.includes(name))
        all[name] = await list(service, method);
    }
  }

  await read("leasing", "getFleet");
  await read("leasing", "exportFleet");
  for (const { name } of all["leasing.listResources"])
    await read("leasing", "getResource", { name });
  const ended = all["leasing.listHolds"].map(({ leaseId }) => leaseId).filter(Boolean);
  for (const id of new Set([...all["leasing.listLeases"].map(({ id }) => id), ...ended])) {
    await read("leasing", "getLease", { id });
  }

  await read("maintenance", "getFleet");
  for (const { id } of all["maintenance.listRequests"]) {
    await list("maintenance", "listHolds", { request: id });
  }

  for (const { name } of all["capacity.listPools"]) {
    await read("capacity", "getPool", { name, view: "POOL_VIEW_FULL" });
    await read("capacity", "getSizing", { pool: name });
  }

  for (const { name } of all["graph.listSets"]) await list("graph", "listSetObjects", { name });
  for (const { id: runId } of all["graph.listRuns"]) {
    await read("graph", "getRunGraph", { runId });
    for (const { index } of await list("graph", "listVertices", { runId })) {
      await read("graph", "getVertex", { runId, index });
    }
  }

  for (const { name } of all["quota.listNamespaces"])
    await read("quota", "getUsage", { namespace: name });
  return exchanges;
}

const LISTS_WITH_CURSORS = {
  leasing: "listLeases",
  maintenance: "listRequests",
  capacity: "listPools",
  graph: "listRuns",
  quota: "listClaims",
};

export async function cursorsOf(paddock: Paddock): Promise<Record<string, string>> {
  const cursors = {};
  for (const [service, method] of Object.entries(LISTS_WITH_CURSORS)) {
    cursors[service] = (await paddock[service][method]({})).cursor;
  }
  return cursors;
}

/** A watch of each service from its first event. Its opening message counts among those taken. */
export function readEvents(paddock: Paddock, cursors: Record<string, string>): Promise<Exchange[]> {
  return Promise.all(
    Object.entries(cursors).map(async ([service, cursor]) => {
      const take = 1 + Number(cursor.split("-")[1]);
      const question = { service, method: "watch", request: { cursor: "earliest" }, take };
      return { ...question, answer: await ask(paddock, question) };
    }),
  );
}
