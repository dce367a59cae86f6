import type { Hold } from "@paddock/api/leasing";
import { describeEnd } from "@paddock/words/leasing";
import { api, useQuery } from "../../api/index.ts";
import { Card, Empty, Loaded, NoMatch, span, useNow, usePaged, useSearch } from "../../ui/index.ts";
import { DetailsLink, detailsHref } from "./links.tsx";
import { usePeriod } from "./period.tsx";

const MOST_HOLDS = 1000;
const LANES_A_PAGE = 20;
const SHORTEST_AXIS_MS = 60_000;
const TICKS = [0, 0.25, 0.5, 0.75];

const KINDS = {
  held: { words: "held now", tone: "info" },
  released: { words: "released", tone: "neutral" },
  lost: { words: "expired or revoked", tone: "warn" },
} as const;

function kindOf({ endTime, endReason }: Hold): keyof typeof KINDS {
  if (!endTime) return "held";
  return endReason === "END_REASON_RELEASED" ? "released" : "lost";
}

/** Who held what: a lane for each resource, and a bar for each lease. */
export function Timeline({ type }: { type: string }) {
  const { text, matches } = useSearch();
  const [periodMs, period] = usePeriod();
  const query = useQuery(
    (signal) => {
      const startTime = new Date(Date.now() - periodMs);
      return api.leasing.listHolds({ type, startTime, pageSize: MOST_HOLDS }, { signal });
    },
    [type, periodMs],
    { watch: ["leasing"] },
  );
  const note = query.data?.nextPageToken && `the latest ${MOST_HOLDS.toLocaleString("en")} grants`;
  return (
    <Card flush title="Who held what" note={note} tools={period}>
      <Loaded query={query}>
        {({ holds }) => {
          const shown = holds.filter((hold) =>
            matches(hold.resource, hold.owner, hold.type, hold.leaseId),
          );
          if (shown.length > 0) return <Lanes holds={shown} periodMs={periodMs} />;
          if (text) return <NoMatch search={text} />;
          return (
            <Empty icon="clock" title="Nothing was held in this period">
              Choose a longer one.
            </Empty>
          );
        }}
      </Loaded>
    </Card>
  );
}

function Lanes({ holds, periodMs }: { holds: readonly Hold[]; periodMs: number }) {
  const nowMs = useNow();
  const byResource = [...Map.groupBy(holds.toReversed(), ({ resource }) => resource)];
  const [lanes, pager] = usePaged(
    byResource.sort(([a], [b]) => (a < b ? -1 : 1)),
    LANES_A_PAGE,
  );
  // The axis starts with the first grant, if that is later than the period does.
  const firstMs = Math.min(...holds.map(({ grantTime }) => grantTime?.getTime() ?? nowMs));
  const axisMs = Math.min(periodMs, Math.max(SHORTEST_AXIS_MS, nowMs - firstMs));
  const percentAt = (time: Date | undefined) =>
    100 * Math.min(1, Math.max(0, 1 - (nowMs - (time?.getTime() ?? nowMs)) / axisMs));
  return (
    <>
      <div class="timeline">
        <div class="lane lane-axis" aria-hidden="true">
          <span />
          <div>
            {TICKS.map((tick) => (
              <span key={tick}>{tickText(nowMs - axisMs * (1 - tick), axisMs)}</span>
            ))}
          </div>
        </div>
        <ul aria-label="Timeline">
          {lanes.map(([resource, itsHolds]) => (
            <li key={resource} class="lane">
              <DetailsLink resource={resource}>{resource}</DetailsLink>
              <div>
                {itsHolds.map((hold) => (
                  <HoldBar
                    key={hold.leaseId}
                    hold={hold}
                    from={percentAt(hold.grantTime)}
                    to={percentAt(hold.endTime)}
                  />
                ))}
              </div>
            </li>
          ))}
        </ul>
        <ul class="bar-legend">
          {Object.entries(KINDS).map(([kind, { words, tone }]) => (
            <li key={kind}>
              <span class={`hold ${kind}`} data-tone={tone} /> {words}
            </li>
          ))}
        </ul>
      </div>
      {pager}
    </>
  );
}

function tickText(atMs: number, axisMs: number): string {
  const at = new Date(atMs);
  if (axisMs > 86_400_000) return at.toLocaleDateString("en", { month: "short", day: "numeric" });
  return at.toTimeString().slice(0, axisMs < 600_000 ? 8 : 5);
}

function HoldBar({ hold, from, to }: { hold: Hold; from: number; to: number }) {
  const { owner, leaseId, grantTime, endTime, endReason } = hold;
  const kind = kindOf(hold);
  const outcome = endTime
    ? `for ${span(endTime.getTime() - (grantTime?.getTime() ?? 0))}, ${describeEnd(endReason)}`
    : "until now";
  const words = `${owner}, from ${grantTime?.toLocaleString()} ${outcome}`;
  return (
    <a
      class={`hold ${kind}`}
      data-tone={KINDS[kind].tone}
      style={{ right: `${100 - to}%`, width: `${to - from}%` }}
      href={detailsHref({ lease: leaseId })}
      title={words}
      aria-label={words}
    >
      <span>{owner}</span>
    </a>
  );
}
