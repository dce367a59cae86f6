import type { GetFleetResponse, MaintenanceRequest } from "@paddock/api/maintenance";
import { collect, PAGE_SIZE, pages } from "@paddock/client/calls";
import { api, useQuery } from "../../api/index.ts";
import {
  Card,
  Empty,
  Loaded,
  NoMatch,
  Notice,
  Page,
  Ref,
  Search,
  sentence,
  Stat,
  Stats,
  Table,
  Time,
  useSearch,
} from "../../ui/index.ts";
import { FleetAction, RequestActions } from "./actions.tsx";
import { Budgets } from "./budgets.tsx";
import { ProgressBar, RequestBadge, requestWord } from "./marks.tsx";
import { Nodes } from "./nodes.tsx";

const MOST_ENDED = 200;
const MOST_ALERTS = 5;

async function load(signal: AbortSignal) {
  const [fleet, unfinished, latest] = await Promise.all([
    api.maintenance.getFleet({}, { signal }),
    collect(
      pages(api.maintenance.listRequests, { unfinished: true, pageSize: PAGE_SIZE }, { signal }),
      (page) => page.requests,
    ),
    api.maintenance.listRequests({ pageSize: MOST_ENDED }, { signal }),
  ]);
  // One may have ended between the two lists.
  const listed = new Set(unfinished.map(({ id }) => id));
  const ended = latest.requests.filter(({ id, endTime }) => endTime && !listed.has(id));
  return { fleet, unfinished, ended };
}

export function Overview() {
  const query = useQuery(load, [], { watch: ["maintenance"], everyMs: 10_000 });
  const tools = (
    <>
      <Search label="Search rollouts and nodes" />
      {query.data && <FleetAction frozen={query.data.fleet.freeze !== undefined} />}
    </>
  );
  return (
    <Page title="Maintenance" tools={tools}>
      <Loaded query={query}>
        {({ fleet, unfinished, ended }) => (
          <>
            <Attention fleet={fleet} />
            <Stats>
              <Stat label="Operational" value={fleet.operational} note="nodes" />
              <Stat label="Maintenance required" value={fleet.maintenanceRequired} />
              <Stat label="In maintenance" value={fleet.inMaintenance} />
              <Stat label="Open rollouts" value={unfinished.length} />
            </Stats>
            <Rollouts requests={[...unfinished, ...ended]} />
            <div class="with-aside">
              <Nodes />
              <Budgets />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Attention({ fleet: { freeze, alerts } }: { fleet: GetFleetResponse }) {
  return (
    <>
      {freeze && (
        <Notice tone="info">
          <strong>The fleet is frozen{freeze.reason && `: ${freeze.reason}`}.</strong> No node
          leaves service. Frozen by {freeze.caller?.name}, <Time of={freeze.time} />.
        </Notice>
      )}
      {alerts.length > 0 && (
        <Notice tone="warn">
          {alerts.slice(0, MOST_ALERTS).map(({ message, ref }, at) => (
            <p key={at}>
              {sentence(message)} {ref && <Ref to={ref} />}
            </p>
          ))}
          {alerts.length > MOST_ALERTS && <p>and {alerts.length - MOST_ALERTS} more</p>}
        </Notice>
      )}
    </>
  );
}

function Rollouts({ requests }: { requests: readonly MaintenanceRequest[] }) {
  const { text, matches } = useSearch();
  const rows = requests.filter(({ id, reason, owner, selector, state }) =>
    matches(id, reason, owner, selector, requestWord(state)),
  );
  const none = (
    <Empty
      icon="maintenance"
      title="No rollouts yet"
      command={'paddock maintenance request NODE --reason "new kernel"'}
    >
      A rollout drains nodes a few at a time, and waits for their leases.
    </Empty>
  );
  return (
    <Card title="Rollouts" flush>
      <Table
        label="Rollouts"
        rows={rows}
        keyOf={({ id }) => id}
        pageSize={8}
        empty={requests.length === 0 ? none : <NoMatch search={text} />}
        columns={[
          {
            title: "Reason",
            cell: ({ id, reason }) => (
              <Ref to={`request/${id}`}>
                <span class="truncate" title={reason}>
                  {reason}
                </span>
              </Ref>
            ),
          },
          { title: "State", cell: ({ state }) => <RequestBadge state={state} /> },
          {
            title: "Progress",
            width: "22%",
            wide: true,
            cell: ({ progress }) => <ProgressBar of={progress} />,
          },
          {
            title: "Done",
            align: "end",
            cell: ({ progress }) => `${progress?.succeeded} of ${progress?.total}`,
          },
          {
            title: "Owner",
            wide: true,
            cell: ({ owner }) => <span class="truncate">{owner}</span>,
          },
          { title: "Requested", wide: true, cell: ({ createTime }) => <Time of={createTime} /> },
          {
            title: "Actions",
            untitled: true,
            wide: true,
            align: "end",
            cell: (request) => (
              <div class="row">
                <RequestActions request={request} />
              </div>
            ),
          },
        ]}
      />
    </Card>
  );
}
