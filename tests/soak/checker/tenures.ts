import type { EntryOf, History } from "../history.ts";

/**
 * A span in which a lease was certainly held: from when its holder heard of the grant to the last
 * mark that was confirmed. Slow replies and slow watches can shorten it, but never lengthen it.
 */
export interface Tenure extends Omit<EntryOf<"granted">, "type"> {
  /** Positions in the history. */
  readonly from: number;
  readonly to: number;
  /** The same span in the cluster's revisions. */
  readonly revisions: { readonly from: number; readonly to: number };
}

/** In the order of their grants. A lease that was never confirmed has none. */
export function tenuresOf(history: History): Tenure[] {
  const grants = new Map<string, EntryOf<"granted"> & { from: number }>();
  const marks = new Map<string, { first: number; last: number; at: number }>();
  const tenures = new Map<string, Tenure>();
  for (const [at, entry] of history.entries()) {
    if (entry.type === "granted") {
      grants.set(entry.lease, { ...entry, from: at });
    } else if (entry.type === "mark") {
      const { lease, revision } = entry;
      marks.set(lease, { first: marks.get(lease)?.first ?? revision, last: revision, at });
    } else if (entry.type === "confirmed") {
      const { lease } = entry;
      const { first, last, at: to } = marks.get(lease)!;
      tenures.set(lease, { ...grants.get(lease)!, to, revisions: { from: first, to: last } });
    }
  }
  return [...tenures.values()].toSorted((a, b) => a.from - b.from);
}

/** Each tenure, with the earlier ones that were still going when it began. */
export function* overlaps(tenures: readonly Tenure[]): Iterable<[Tenure, Tenure[]]> {
  let going: Tenure[] = [];
  for (const tenure of tenures) {
    going = going.filter(({ to }) => to > tenure.from);
    yield [tenure, going];
    going = [...going, tenure];
  }
}

export function holds({ resources }: Pick<Tenure, "resources">, resource: string): boolean {
  return resources.some(({ name }) => name === resource);
}
