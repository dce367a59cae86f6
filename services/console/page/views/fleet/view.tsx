import "./fleet.css";
import type { Pool } from "@paddock/api/capacity";
import { plural } from "@paddock/words";
import { liveStatus } from "../../api/index.ts";
import { useRoute } from "../../router.ts";
import { useStore } from "../../store.ts";
import { Badge, Card, Empty, Loaded, Page, Search, Stat, Stats, Time } from "../../ui/index.ts";
import { useTypes } from "../leases/data.ts";
import { countsOf } from "../leases/states.tsx";
import { Attention } from "./attention.tsx";
import { concernsOf, isAbsent } from "./concerns.ts";
import { useMaintenance, useNodes, usePools, useSizings } from "./data.ts";
import { NodeDetails } from "./details.tsx";
import { NodeMap } from "./map.tsx";

export function FleetView() {
  const node = useRoute().params.get("node");
  const queries = { Leasing: useTypes(), Maintenance: useMaintenance(), Capacity: usePools() };
  const leasing = queries.Leasing.data;
  const maintenance = queries.Maintenance.data;
  const { pools, freshness } = queries.Capacity.data ?? {};
  const { lostAt, services } = useStore(liveStatus);
  const sizings =
    useSizings((pools ?? []).filter(({ rules }) => rules).map(({ name }) => name)).data ?? [];
  const { cells, kept } = useNodes(leasing?.statuses ?? []);

  const concerns = concernsOf({
    cells: cells.data?.items ?? [],
    kept,
    leasing,
    maintenance,
    freshness,
    sizings,
    queries,
  });
  const leases = leasing && countsOf(leasing.statuses);
  const nodeCount = pools && sum(pools, ({ status }) => status?.total?.nodes);
  // No news is good news only from services that have answered, and still do.
  const hasHeardAll =
    !lostAt &&
    Object.values(services).every(({ state }) => state !== "down") &&
    Object.values(queries).every(({ data, error }) => (error ? isAbsent(error) : data));
  const allIsWell = concerns.length === 0 && cells.data?.complete && hasHeardAll;
  return (
    <Page
      title="Fleet"
      status={
        allIsWell && (
          <Badge tone="good" icon="check">
            Nothing needs attention
          </Badge>
        )
      }
      tools={<Search label="Search nodes, pools, holders" />}
    >
      {(pools ?? leases ?? maintenance) && (
        <Stats>
          {pools && (
            <Stat
              label="Nodes"
              value={nodeCount ?? 0}
              note={`in ${plural(pools.length, "pool")}`}
            />
          )}
          {pools && <Stat label="Pods" value={sum(pools, ({ status }) => status?.scheduledPods)} />}
          {leases && (
            <Stat
              label="Resources held"
              value={leases.held}
              note={`of ${leases.total.toLocaleString("en")}`}
            />
          )}
          {leases && (
            <Stat
              label="Requests waiting"
              value={leases.waiting}
              note={
                leases.waitingSince && (
                  <>
                    longest <Time of={leases.waitingSince} as="span" />
                  </>
                )
              }
            />
          )}
          {maintenance && (
            <Stat
              label="In maintenance"
              value={maintenance.inMaintenance}
              note={
                maintenance.maintenanceRequired > 0 &&
                `and ${maintenance.maintenanceRequired} to go`
              }
            />
          )}
        </Stats>
      )}
      <Attention all={concerns} />
      {cells.error?.code === "UNIMPLEMENTED" ? (
        <Card>
          <Empty
            icon="fleet"
            title="No service here follows a cluster"
            command="paddock serve capacity --kubeconfig FILE"
          >
            Nodes come from capacity or maintenance. Other resources are under{" "}
            <a href="/leases">Leases</a>.
          </Empty>
        </Card>
      ) : (
        <Loaded query={cells}>
          {({ items, complete }) =>
            items.length === 0 && complete ? (
              <NoNodes />
            ) : (
              <NodeMap cells={items} expected={complete ? undefined : (nodeCount ?? Infinity)} />
            )
          }
        </Loaded>
      )}
      {node && <NodeDetails key={node} name={node} />}
    </Page>
  );
}

function sum(pools: readonly Pool[], count: (pool: Pool) => number | undefined): number {
  return pools.reduce((all, pool) => all + (count(pool) ?? 0), 0);
}

function NoNodes() {
  return (
    <Card>
      <Empty icon="fleet" title="The cluster has no nodes" command="kubectl get nodes">
        Each one shows here as it joins. If you expected some, check which cluster this is.
      </Empty>
    </Card>
  );
}
