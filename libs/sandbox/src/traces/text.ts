import type { Span } from "./span.ts";

const LISTED_TRACES = 50;
const DEEPEST_INDENT = 20;

/** The spans of each trace by start time, and the traces by theirs. */
export function groupTraces(spans: readonly Span[]): Span[][] {
  const byStart = spans.toSorted((a, b) => a.startMs - b.startMs);
  return [...groupBy(byStart, (span) => span.traceId).values()];
}

/** One line for each of the latest traces, newest last. */
export function listTraces(traces: readonly Span[][]): string {
  const rows = traces.slice(-LISTED_TRACES).flatMap((trace) => {
    const [first] = trace;
    if (!first) return [];
    const endMs = trace.reduce((end, span) => Math.max(end, span.startMs + span.durationMs), 0);
    const [started, took] = [
      new Date(first.startMs).toISOString(),
      formatMs(endMs - first.startMs),
    ];
    return [[first.traceId, started, took, String(trace.length), label(first)]];
  });
  return table(["TRACE", "STARTED", "DURATION", "SPANS", "FIRST SPAN"], rows);
}

/** One trace, given by start time, as a tree. A span whose parent never came is a root. */
export function drawTrace(trace: readonly Span[]): string {
  const originMs = trace[0]?.startMs ?? 0;
  const ids = new Set<string | undefined>(trace.map((span) => span.spanId));
  const children = groupBy(trace, (span) => span.parentSpanId);
  const roots = trace.filter((span) => !ids.has(span.parentSpanId));

  const rows: string[][] = [];
  const drawn = new Set<Span>();
  // After the roots come any spans that are their own ancestors, which no root leads to.
  const pending = [...roots, ...trace].map((span) => ({ span, depth: 0 })).toReversed();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { span, depth } = next;
    if (drawn.has(span)) continue;
    drawn.add(span);
    const name = "  ".repeat(Math.min(depth, DEEPEST_INDENT)) + label(span);
    rows.push([
      `+${formatMs(span.startMs - originMs)}`,
      formatMs(span.durationMs),
      span.kind,
      name,
    ]);
    for (const child of children.get(span.spanId)?.toReversed() ?? []) {
      pending.push({ span: child, depth: depth + 1 });
    }
  }
  return `Trace ${trace[0]?.traceId}\n${table(["START", "DURATION", "KIND", "SPAN"], rows)}`;
}

function label({ service, name, error }: Span): string {
  const failure = error === undefined ? "" : ` (failed${error && `: ${error}`})`;
  // Anyone may send a span, and this text goes to a terminal.
  return `${service}: ${name}${failure}`.replaceAll(/[\p{Cc}\p{Cf}]/gu, "\uFFFD");
}

function formatMs(ms: number): string {
  return ms < 1000 ? `${ms.toFixed(1)}ms` : `${(ms / 1000).toFixed(2)}s`;
}

function table(header: readonly string[], rows: readonly string[][]): string {
  const widths = header.map((title, column) =>
    rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), title.length),
  );
  const line = (row: readonly string[]): string =>
    row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  return [header, ...rows].map((row) => `${line(row).trimEnd()}\n`).join("");
}

function groupBy<Key>(spans: readonly Span[], keyOf: (span: Span) => Key): Map<Key, Span[]> {
  const groups = new Map<Key, Span[]>();
  for (const span of spans) {
    const group = groups.get(keyOf(span));
    if (group) group.push(span);
    else groups.set(keyOf(span), [span]);
  }
  return groups;
}
