import { type Grant, type History, outboxOf } from "../history.ts";

export interface Span extends Grant {
  readonly from: number;
  readonly to: number;
}

/**
 * A span in which a lease was certainly held, as positions in the history: from when its holder
 * heard of the grant to the last mark that was confirmed. Delays can shorten it, but not lengthen it.
 */
export interface Tenure extends Span {
  /** The same span in the cluster's revisions. */
  readonly revisions: { readonly from: number; readonly to: number };
}

/** In the order of their grants. A lease that was never confirmed has none. */
export function tenuresOf(history: History): Tenure[] {
  const grants = new Map<string, Grant & { from: number }>();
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

/** Each lease's span by leasing's own events, which have those too that no client heard of. */
function announcedSpans(history: History): Span[] {
  const spans = new Map<string, Span>();
  for (const { name, sequence, grant } of outboxOf(history, "leasing")) {
    if (grant) spans.set(grant.lease, { ...grant, from: sequence, to: Infinity });
    const ended = spans.get(/^lease\.(?:released|expired|revoked) (.*)/.exec(name)?.[1] ?? "");
    if (ended) spans.set(ended.lease, { ...ended, to: sequence });
  }
  return [...spans.values()];
}

/** Each lease with those that were still held when it began: as holders saw it, then as announced. */
export function* overlapsIn(history: History): Iterable<[Span, Span[]]> {
  for (const spans of [tenuresOf(history), announcedSpans(history)]) {
    let going: Span[] = [];
    for (const span of spans) {
      going = going.filter(({ to }) => to > span.from);
      yield [span, going];
      going = [...going, span];
    }
  }
}

export function holds({ resources }: Grant, resource: string): boolean {
  return resources.some(({ name }) => name === resource);
}
