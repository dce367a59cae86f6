// What the text viewer and the console's waterfall share. It runs in a browser too.
import type { Span } from "./span.ts";

export interface TreeRow {
  readonly span: Span;
  readonly depth: number;
}

/** A trace, given by start time, depth first. A span whose parent never came is a root. */
export function spanTree(trace: readonly Span[]): TreeRow[] {
  const ids = new Set<string | undefined>(trace.map((span) => span.spanId));
  const children = groupBy(trace, (span) => span.parentSpanId);
  const roots = trace.filter((span) => !ids.has(span.parentSpanId));

  const rows = new Map<Span, TreeRow>();
  // After the roots come any spans that are their own ancestors, which no root leads to.
  const pending = [...roots, ...trace].map((span) => ({ span, depth: 0 })).toReversed();
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (rows.has(next.span)) continue;
    rows.set(next.span, next);
    for (const child of children.get(next.span.spanId)?.toReversed() ?? []) {
      pending.push({ span: child, depth: next.depth + 1 });
    }
  }
  return [...rows.values()];
}

export function formatMs(ms: number): string {
  return ms < 1000 ? `${ms.toFixed(1)}ms` : `${(ms / 1000).toFixed(2)}s`;
}

export function groupBy<Key>(spans: readonly Span[], keyOf: (span: Span) => Key): Map<Key, Span[]> {
  const groups = new Map<Key, Span[]>();
  for (const span of spans) {
    const group = groups.get(keyOf(span));
    if (group) group.push(span);
    else groups.set(keyOf(span), [span]);
  }
  return groups;
}
