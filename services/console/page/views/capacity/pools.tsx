import type { Pool } from "@paddock/api/capacity";
import { collect, PAGE_SIZE, pages } from "@paddock/client/calls";
import { describeNodes } from "@paddock/words/capacity";
import { api, useQuery } from "../../api/index.ts";
import { Card, Empty, Loaded, NoMatch, Ref, usePaged, useSearch } from "../../ui/index.ts";
import { CAPACITY_CHANGES, useReport } from "./report.ts";
import { Advice, Doubts, Legend, SizeGauge, UsageTable } from "./usage.tsx";

/** Each takes five calls to keep current. */
const POOLS_PER_PAGE = 6;

export async function listPools(signal: AbortSignal) {
  const request = { view: "POOL_VIEW_BASIC", pageSize: PAGE_SIZE } as const;
  const all = await collect(pages(api.capacity.listPools, request, { signal }), (page) => [page]);
  return { pools: all.flatMap(({ pools }) => pools), freshness: all[0]?.freshness };
}

export function Pools() {
  const query = useQuery(listPools, [], CAPACITY_CHANGES);
  return (
    <Loaded query={query}>
      {({ pools, freshness }) => (
        <>
          <Doubts freshness={freshness} />
          {pools.length > 0 ? (
            <PoolList pools={pools} />
          ) : (
            <Card>
              <Empty
                icon="capacity"
                title="No pools yet"
                command="kubectl label node NODE karpenter.sh/nodepool=POOL"
              >
                Nodes form pools by their labels, as soon as they join the cluster.
              </Empty>
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}

function PoolList({ pools }: { pools: readonly Pool[] }) {
  const { text, matches } = useSearch();
  const [shown, pager] = usePaged(
    pools.filter(({ name }) => matches(name)),
    POOLS_PER_PAGE,
  );
  if (shown.length === 0) return <NoMatch search={text} />;
  return (
    <>
      <Legend />
      {shown.map(({ name }) => (
        <PoolCard key={name} name={name} />
      ))}
      {pager}
    </>
  );
}

function PoolCard({ name }: { name: string }) {
  const query = useReport(name);
  const { pool, sizing } = query.data ?? {};
  return (
    <Card
      flush
      title={<Ref to={`pool/${name}`}>{name}</Ref>}
      note={
        pool && (
          <>
            {describeNodes(pool.status)} <Advice sizing={sizing} />
          </>
        )
      }
      tools={pool && sizing && <SizeGauge pool={pool} sizing={sizing} />}
    >
      <Loaded query={query}>{({ shares }) => <UsageTable pool={name} shares={shares} />}</Loaded>
    </Card>
  );
}
