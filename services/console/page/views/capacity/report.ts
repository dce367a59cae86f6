import { Pool } from "@paddock/api/capacity";
import { collect, PAGE_SIZE, pages } from "@paddock/client/calls";
import { useRef } from "preact/hooks";
import { api, type LiveEvent, useQuery } from "../../api/index.ts";
import { sharesOf } from "./shares.ts";

/** Pods come and go with no event. */
export const CAPACITY_CHANGES = { watch: ["capacity"], everyMs: 5000 } as const;

/** A report lists every node, so a pool with more is read seldom, and not for each node's events. */
const MOST_NODES_FOLLOWED = 200;
const LARGE_POOL_MS = 30_000;

export type Report = Awaited<ReturnType<typeof reportOn>>;

export function useReport(name: string) {
  const isLarge = useRef(false);
  const concerns = (live: LiveEvent): boolean => {
    const { node, claim } = (live.service === "capacity" && live.event) || {};
    return isLarge.current ? !node && !claim : (node?.pool ?? name) === name;
  };
  const read = async (signal: AbortSignal): Promise<Report> => {
    const report = await reportOn(name, signal);
    isLarge.current = report.nodes.length > MOST_NODES_FOLLOWED;
    return report;
  };
  return useQuery(read, [name], {
    ...CAPACITY_CHANGES,
    ...(isLarge.current && { everyMs: LARGE_POOL_MS }),
    when: concerns,
  });
}

/** All that the service says of one pool. Its reservations include the buffer, if it has one. */
async function reportOn(name: string, signal: AbortSignal) {
  const { getPool, getSizing, getStranded, getReservationUsage, listNodes } = api.capacity;
  const all = { pool: name, pageSize: PAGE_SIZE };
  const [{ pool = Pool.create(), freshness }, { sizing, unclaimed }, nodes, strandings, usages] =
    await Promise.all([
      getPool({ name }, { signal }),
      getSizing({ pool: name }, { signal }),
      collect(pages(listNodes, all, { signal }), (page) => page.nodes),
      collect(pages(getStranded, all, { signal }), (page) => [page]),
      collect(pages(getReservationUsage, all, { signal }), (page) => [page]),
    ]);
  const reservations = usages.flatMap((page) => page.reservations);
  const buffer = usages[0]?.buffer;
  if (Object.values(buffer?.reserved ?? {}).some((quantity) => quantity !== "0")) {
    reservations.push({ name: "(buffer)", usage: buffer, inBuffer: {}, inElastic: {} });
  }
  const shares = sharesOf({
    status: pool.status,
    nodes,
    stranded: strandings.flatMap((page) => page.nodes),
    unallocated: reservations.map(({ usage }) => usage?.unallocated),
  });
  const usualPods = strandings[0]?.usualPods ?? [];
  return { pool, freshness, sizing, unclaimed, nodes, usualPods, reservations, shares };
}
