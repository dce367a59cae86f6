import type { MaintenanceRequest } from "@paddock/api/maintenance";
import { type MaintenanceClient, pages } from "@paddock/client";
import { collect, PAGE_SIZE } from "@paddock/client/calls";
import { plural } from "@paddock/words";

/**
 * A line for each other request of the same owner that has some of these nodes. Someone who repeats
 * a command with one more flag means to replace the first request, which would keep its nodes out.
 */
export async function describeOverlaps(
  maintenance: MaintenanceClient,
  { id, owner }: MaintenanceRequest,
  nodes: readonly string[],
): Promise<string[]> {
  const own = await collect(
    pages(maintenance.listRequests, { owner, unfinished: true, pageSize: PAGE_SIZE }),
    (page) => page.requests,
  );
  const others = own.filter((other) => other.id !== id && !other.cancellation);
  if (others.length === 0) return [];

  const wanted = new Set(nodes);
  const busy = await collect(
    pages(maintenance.listNodes, { omitIdle: true, pageSize: PAGE_SIZE }),
    (page) => page.nodes.filter(({ name }) => wanted.has(name)),
  );
  return others.flatMap((other) => {
    const shared = busy.filter(({ holds }) => holds.some(({ request }) => request === other.id));
    const [first] = shared;
    if (!first) return [];
    const what = shared.length === 1 ? first.name : `${plural(shared.length, "node")} of these`;
    return `Your request "${other.reason}" also has ${what}, and a node returns only when both have finished. If this one replaces it: paddock maintenance cancel ${other.id}`;
  });
}
