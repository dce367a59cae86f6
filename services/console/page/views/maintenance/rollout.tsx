import type { Act, Hold, HoldPhase, MaintenanceRequest } from "@paddock/api/maintenance";
import { collect, PAGE_SIZE, pages } from "@paddock/client/calls";
import { plural } from "@paddock/words";
import { describePace, msSpentIn } from "@paddock/words/maintenance";
import { api, type LiveEvent, useQuery } from "../../api/index.ts";
import {
  Card,
  Facts,
  Loaded,
  NoMatch,
  Page,
  Search,
  span,
  Table,
  Time,
  useNow,
  useSearch,
  Why,
} from "../../ui/index.ts";
import { RequestActions } from "./actions.tsx";
import { History } from "./history.tsx";
import {
  HoldBadge,
  holdWord,
  NodeLink,
  ProgressBar,
  remarkOnHold,
  RequestBadge,
} from "./marks.tsx";

const PARENT = { title: "Maintenance", href: "/maintenance" };

/** A blocker changes with no event, as when another lease takes a node. */
function optionsFor(id: string) {
  const when = (live: LiveEvent) =>
    live.service === "maintenance" && (live.event?.request?.id ?? id) === id;
  return { watch: ["maintenance"] as const, when, everyMs: 5000 };
}

export function RolloutPage({ id }: { id: string }) {
  const query = useQuery(
    (signal) => api.maintenance.getRequest({ id }, { signal }),
    [id],
    optionsFor(id),
  );
  const request = query.data?.request;
  return (
    <Page
      title={request?.reason ?? "Rollout"}
      parent={PARENT}
      status={request && <RequestBadge state={request.state} />}
      tools={
        request && (
          <>
            <Search label="Search its nodes" />
            <RequestActions request={request} />
          </>
        )
      }
    >
      <Loaded query={query}>
        {() =>
          request && (
            <div class="with-aside">
              <div class="stack">
                <Card
                  title="Progress"
                  note={`${request.progress?.succeeded} of ${plural(request.progress?.total ?? 0, "node")} done`}
                >
                  <ProgressBar of={request.progress} legend />
                </Card>
                {!request.endTime && (
                  <Card title="What it waits for">
                    <Why of={`request/${id}`} />
                  </Card>
                )}
                <Holds request={id} />
              </div>
              <div class="stack">
                <Card title="Details">
                  <Details request={request} />
                </Card>
                <Card title="History">
                  <History request={id} />
                </Card>
              </div>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function Details({ request }: { request: MaintenanceRequest }) {
  const { id, owner, selector, rollout, wave, pause, caller, createTime, endTime } = request;
  const by = (act: Act | undefined) =>
    act && (
      <>
        <Time of={act.time} />, by {act.caller?.name}
      </>
    );
  return (
    <Facts
      of={{
        ID: <code>{id}</code>,
        Owner: owner,
        Selector: selector && <code>{selector}</code>,
        Pace: describePace(request),
        Wave:
          rollout?.canary && wave ? `${wave.number}, of ${plural(wave.size, "node")}` : undefined,
        "Next wave": wave?.soakEndTime && <Time of={wave.soakEndTime} />,
        Requested: by({ caller, time: createTime }),
        Approved: by(request.approval),
        Paused: by(pause),
        Cancelled: by(request.cancellation),
        Ended: endTime && <Time of={endTime} />,
      }}
    />
  );
}

function Holds({ request }: { request: string }) {
  const { text, matches } = useSearch();
  const query = useQuery(
    (signal) =>
      collect(
        pages(api.maintenance.listHolds, { request, pageSize: PAGE_SIZE }, { signal }),
        (page) => page.holds,
      ),
    [request],
    optionsFor(request),
  );
  const timeIn = (title: string, ...phases: HoldPhase[]) => ({
    title,
    align: "end" as const,
    wide: true,
    cell: (hold: Hold) => <Spent hold={hold} phases={phases} />,
  });
  return (
    <Card title="Nodes" flush>
      <Loaded query={query}>
        {(holds) => (
          <Table
            label="Nodes of the rollout"
            rows={holds.filter((hold) =>
              matches(hold.node, holdWord(hold.phase), remarkOnHold(hold)),
            )}
            keyOf={({ node }) => node}
            empty={<NoMatch search={text} />}
            columns={[
              { title: "Node", cell: ({ node }) => <NodeLink name={node} /> },
              { title: "Phase", cell: ({ phase }) => <HoldBadge phase={phase} /> },
              {
                title: "Detail",
                cell: (hold) => <span class="prose">{remarkOnHold(hold)}</span>,
              },
              timeIn("Wait", "HOLD_PHASE_QUEUED", "HOLD_PHASE_WAITING"),
              timeIn("Drain", "HOLD_PHASE_DRAINING"),
              timeIn(
                "Work",
                "HOLD_PHASE_DRAINED",
                "HOLD_PHASE_VERIFYING",
                "HOLD_PHASE_QUARANTINED",
              ),
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

function Spent({ hold, phases }: { hold: Hold; phases: readonly HoldPhase[] }) {
  const ms = msSpentIn(hold, phases, useNow());
  return ms === undefined ? <span class="muted">–</span> : <>{span(ms)}</>;
}
