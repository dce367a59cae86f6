import { type Duration, durationToMs } from "@paddock/api/common";
import type { Usage } from "@paddock/api/leasing";
import { collect, PAGE_SIZE, pages } from "@paddock/client/calls";
import { api, useQuery } from "../../api/index.ts";
import {
  Bar,
  Card,
  type Column,
  Empty,
  Loaded,
  NoMatch,
  span,
  Table,
  useSearch,
} from "../../ui/index.ts";
import { usePeriod } from "./period.tsx";

const msOf = (duration: Duration | undefined) => (duration ? durationToMs(duration) : 0);
const meanWaitMs = ({ totalWait, holds }: Usage) => msOf(totalWait) / holds;
const waitText = (ms: number) => (ms < 1000 ? "<1s" : span(ms));

function columnsFor(worstMs: number): Column<Usage>[] {
  return [
    { title: "Owner", cell: ({ owner }) => <span class="truncate">{owner}</span> },
    { title: "Type", cell: ({ type }) => <span class="muted">{type}</span> },
    { title: "Grants", align: "end", wide: true, cell: ({ holds }) => holds.toLocaleString("en") },
    { title: "Mean wait", align: "end", cell: (usage) => waitText(meanWaitMs(usage)) },
    {
      title: "Mean wait against the worst",
      untitled: true,
      wide: true,
      width: "20%",
      cell(usage) {
        const ms = meanWaitMs(usage);
        return (
          <Bar
            total={worstMs}
            segments={[
              {
                label: "mean wait",
                tone: "warn",
                value: Math.floor(ms / 1000) * 1000,
                text: waitText(ms),
              },
            ]}
          />
        );
      },
    },
    {
      title: "Longest wait",
      align: "end",
      wide: true,
      cell: ({ longestWait }) => waitText(msOf(longestWait)),
    },
    {
      title: "Mean hold",
      align: "end",
      wide: true,
      cell: ({ totalHold, holds }) => span(msOf(totalHold) / holds),
    },
    {
      title: "Longest hold",
      align: "end",
      wide: true,
      cell: ({ longestHold }) => span(msOf(longestHold)),
    },
  ];
}

/** Who has had to wait, worst first. */
export function WaitTimes({ type }: { type: string }) {
  const { text, matches } = useSearch();
  const [periodMs, period] = usePeriod();
  const query = useQuery(
    async (signal) => {
      const request = { type, startTime: new Date(Date.now() - periodMs), pageSize: PAGE_SIZE };
      const all = await collect(
        pages(api.leasing.listUsage, request, { signal }),
        ({ usage }) => usage,
      );
      return all.sort((a, b) => meanWaitMs(b) - meanWaitMs(a));
    },
    [type, periodMs],
    // It sums the history, which is too much work for every event.
    { everyMs: 15_000 },
  );
  return (
    <Card flush title="Waits by owner" note="of requests that were granted" tools={period}>
      <Loaded query={query}>
        {(all) => (
          <Table
            label="Wait times"
            rows={all.filter((usage) => matches(usage.owner, usage.type))}
            columns={columnsFor(all[0] ? meanWaitMs(all[0]) : 0)}
            keyOf={(usage) => JSON.stringify([usage.type, usage.owner])}
            empty={
              text ? (
                <NoMatch search={text} />
              ) : (
                <Empty icon="clock" title="Nothing was held in this period">
                  Choose a longer one.
                </Empty>
              )
            }
          />
        )}
      </Loaded>
    </Card>
  );
}
