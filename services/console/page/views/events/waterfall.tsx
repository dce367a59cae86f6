import { formatMs, spanTree, type TreeRow } from "@paddock/sandbox/span-tree";
import { fetchTrace, useQuery } from "../../api/index.ts";
import { Badge, Facts, Loaded, usePaged } from "../../ui/index.ts";

const SPANS_PER_PAGE = 100;
const DEEPEST_INDENT = 8;
/** Spans arrive in batches, and a trace goes on for as long as what it started. */
const REREAD_MS = 2000;

export function Waterfall({ traceId }: { traceId: string }) {
  const query = useQuery(
    async (signal) =>
      spanTree((await fetchTrace(traceId, signal)).sort((a, b) => a.startMs - b.startMs)),
    [traceId],
    { everyMs: REREAD_MS },
  );
  return (
    <div class="waterfall">
      <Loaded query={query}>
        {(rows) =>
          rows.length > 0 ? (
            <Spans rows={rows} />
          ) : (
            <p class="muted">
              The sandbox has none of its spans. They take a few seconds to arrive, and only the
              latest are kept.
            </p>
          )
        }
      </Loaded>
    </div>
  );
}

function Spans({ rows }: { rows: readonly TreeRow[] }) {
  const [shown, pager] = usePaged(rows, SPANS_PER_PAGE);
  const startMs = rows.reduce((first, { span }) => Math.min(first, span.startMs), Infinity);
  const lengthMs = rows.reduce(
    (last, { span }) => Math.max(last, span.startMs + span.durationMs - startMs),
    0,
  );
  const share = (ms: number) => `${(100 * ms) / (lengthMs || 1)}%`;
  return (
    <>
      <div class="waterfall-row waterfall-head">
        <span>Span</span>
        <span class="waterfall-axis">
          <span>0</span>
          <span>{formatMs(lengthMs / 2)}</span>
          <span>{formatMs(lengthMs)}</span>
        </span>
        <span>Took</span>
      </div>
      {shown.map(({ span, depth }) => (
        <details key={span.spanId}>
          <summary class="waterfall-row">
            <span
              class="truncate"
              style={{ paddingLeft: `${10 * Math.min(depth, DEEPEST_INDENT)}px` }}
            >
              {span.error !== undefined && (
                <>
                  <Badge tone="bad">Failed</Badge>{" "}
                </>
              )}
              <span class="muted">{span.service.replace(/^paddock-/, "")}</span>{" "}
              {span.name.replace(/paddock\.\w+\.v\d+\.(?:\w+Service\/)?/, "")}
            </span>
            <span class="waterfall-track">
              <span
                class="fill"
                data-tone={span.error === undefined ? "info" : "bad"}
                style={{ left: share(span.startMs - startMs), width: share(span.durationMs) }}
              />
            </span>
            <span>{formatMs(span.durationMs)}</span>
          </summary>
          <Facts
            of={{
              Name: span.name,
              Kind: span.kind,
              Start: `+${formatMs(span.startMs - startMs)}`,
              Error: span.error,
              ...Object.fromEntries(
                Object.entries(span.attributes).map(([name, value]) => [name, String(value)]),
              ),
            }}
          />
        </details>
      ))}
      {pager}
    </>
  );
}
