import { Pool } from "@paddock/api/capacity";
import { collect, PAGE_SIZE, pages } from "@paddock/client/calls";
import { api } from "../../api/index.ts";
import { sharesOf } from "./shares.ts";

/** Pods come and go with no event. */
export const CAPACITY_CHANGES = { watch: ["capacity"], everyMs: 5000 } as const;

export type Report = Awaited<ReturnType<typeof reportOn>>;

/** All that the service says of one pool. Its reservations include the buffer, if it has one. */
export async function reportOn(name: string, signal: AbortSignal) {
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
