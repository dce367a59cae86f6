import { GetReservationUsageResponse, Reservation, type Usage } from "@paddock/api/capacity";
import { amountOf } from "@paddock/resources";
import { UsageError } from "@paddock/runtime/errors";
import { exactly, inShort, short, vectorOf } from "@paddock/words";
import { shownResources } from "@paddock/words/capacity";
import { type Cell, print, printable, table } from "../shared/output.ts";
import { inWords, sections } from "./describe.ts";
import type { ReadOptions } from "./options.ts";
import { wholeList, withSource } from "./source.ts";

export function reservations(
  pool: string | undefined,
  options: ReadOptions & { activeOnly?: boolean },
): Promise<void> {
  const { output, activeOnly } = options;
  if (activeOnly && pool === undefined) throw new UsageError("--active-only needs a pool's name");
  return withSource(options, async (source) => {
    if (pool !== undefined) {
      const usage = await wholeList(
        source.getReservationUsage,
        { pool, activeOnly },
        "reservations",
      );
      print(output, GetReservationUsageResponse.toJSON(usage), () => usageTable(usage));
      return usage.freshness;
    }
    const list = (await wholeList(source.listReservations, {}, "reservations")).reservations;
    const rows = list.map((each) => [
      each.pool,
      each.name,
      inWords(each.origin),
      each.count,
      exactly(each.resources),
    ]);
    print(
      output,
      list.map((each) => Reservation.toJSON(each)),
      () => table(["POOL", "NAME", "ORIGIN", "COUNT", "EACH"], rows, "No reservations."),
    );
    return undefined;
  });
}

export function usageTable({
  reservations: groups,
  buffer,
  elastic,
  preemptible,
}: GetReservationUsageResponse): string {
  const rows = [
    ...groups.flatMap(({ name, usage }) => rowsOf(name, usage)),
    ...rowsOf("(buffer)", buffer),
    ...rowsOf("(elastic)", elastic),
  ];
  const trough = inShort(preemptible);
  return sections(
    table(
      ["RESERVATION", "RESOURCE", "RESERVED", "ALLOCATED", "UNALLOCATED", "OVERFLOW"],
      rows,
      "The pool has no capacity.",
    ),
    trough && printable(`Preemptible pods, which are charged to none of these, request ${trough}.`),
  );
}

function rowsOf(title: string, usage: Usage | undefined): Cell[][] {
  const [reserved, allocated, over] = [
    vectorOf(usage?.reserved),
    vectorOf(usage?.allocated),
    vectorOf(usage?.overAllocated),
  ];
  const columns = [reserved, allocated, vectorOf(usage?.unallocated), over];
  return shownResources(reserved, new Map([...allocated, ...over])).map((name) => [
    title,
    name,
    ...columns.map((vector) => short(name, amountOf(vector, name))),
  ]);
}
