import { formatMs, groupBy, spanTree } from "./span-tree.ts";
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

/** One trace, given by start time, as a tree. */
export function drawTrace(trace: readonly Span[]): string {
  const originMs = trace[0]?.startMs ?? 0;
  const rows = spanTree(trace).map(({ span, depth }) => [
    `+${formatMs(span.startMs - originMs)}`,
    formatMs(span.durationMs),
    span.kind,
    "  ".repeat(Math.min(depth, DEEPEST_INDENT)) + label(span),
  ]);
  return `Trace ${trace[0]?.traceId}\n${table(["START", "DURATION", "KIND", "SPAN"], rows)}`;
}

function label({ service, name, error }: Span): string {
  const failure = error === undefined ? "" : ` (failed${error && `: ${error}`})`;
  // Anyone may send a span, and this text goes to a terminal.
  return `${service}: ${name}${failure}`.replaceAll(/[\p{Cc}\p{Cf}]/gu, "\uFFFD");
}

function table(header: readonly string[], rows: readonly string[][]): string {
  const widths = header.map((title, column) =>
    rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), title.length),
  );
  const line = (row: readonly string[]): string =>
    row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  return [header, ...rows].map((row) => `${line(row).trimEnd()}\n`).join("");
}
