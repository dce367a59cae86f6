import { FitResponse, type Limit, type Obstacle } from "@paddock/api/capacity";
import { collect, PAGE_SIZE, pages } from "@paddock/client/calls";
import { exactly, plural } from "@paddock/words";
import { api, useQuery } from "../../api/index.ts";
import {
  Card,
  Empty,
  Loaded,
  NoMatch,
  Notice,
  Ref,
  sentence,
  Table,
  useSearch,
} from "../../ui/index.ts";
import { LEASE_TAINT } from "./shares.ts";
import { Doubts } from "./usage.tsx";

interface Question {
  manifestJson: string;
  pool: string;
}

async function ask(question: Question, signal: AbortSignal): Promise<FitResponse> {
  const request = { ...question, pageSize: PAGE_SIZE };
  const all = await collect(pages(api.capacity.fit, request, { signal }), (page) => [page]);
  const nodes = all.flatMap((page) => page.nodes).sort((a, b) => b.fits - a.fits);
  return { ...(all[0] ?? FitResponse.create()), nodes };
}

export function FitAnswer({ manifestJson, pool }: Question) {
  const query = useQuery((signal) => ask({ manifestJson, pool }, signal), [manifestJson, pool], {
    everyMs: 15_000,
  });
  return (
    <Loaded query={query}>
      {(found) => (
        <>
          <Doubts freshness={found.freshness} />
          <div role="status">
            <Summary found={found} />
          </div>
          {found.unmodelled.length > 0 && (
            <Notice tone="warn">
              <strong>Not allowed for, so fewer may fit:</strong>
              {found.unmodelled.map(({ message }, at) => (
                <p key={at}>{sentence(message)}</p>
              ))}
            </Notice>
          )}
          {found.nodes.length > 0 && <Placements found={found} />}
          <Card title="Why no more fit" flush>
            <Table
              label="Why no more fit"
              rows={withLeasesAsOne(found.limits)}
              keyOf={({ reason, subject }) => `${reason} ${subject}`}
              pageSize={8}
              empty={<Empty title="There are no nodes to try" />}
              columns={[
                {
                  title: "Obstacle",
                  cell: ({ message }) => <span class="prose">{sentence(message)}</span>,
                },
                { title: "Nodes", align: "end", cell: ({ nodes }) => nodes },
              ]}
            />
          </Card>
        </>
      )}
    </Loaded>
  );
}

function isLease({ reason, subject }: Limit | Obstacle): boolean {
  return reason === "TAINT" && subject.startsWith(`${LEASE_TAINT}=`);
}

/** Each lease has a taint of its own, which would make a row of each. */
function withLeasesAsOne(limits: readonly Limit[]): Limit[] {
  const nodes = limits.filter(isLease).reduce((sum, limit) => sum + limit.nodes, 0);
  const leased = { reason: "TAINT", subject: LEASE_TAINT, message: "leased", nodes };
  return [...limits.filter((limit) => !isLease(limit)), ...(nodes > 0 ? [leased] : [])].sort(
    (a, b) => b.nodes - a.nodes,
  );
}

function Summary({ found: { fits, replicas, workload, nodes, requests } }: { found: FitResponse }) {
  const used = nodes.filter((node) => node.fits > 0).length;
  const copies = fits === 1 ? `1 copy of ${workload} fits` : `${fits} copies of ${workload} fit`;
  const enough = fits >= replicas;
  return (
    <Notice tone={fits === 0 ? "bad" : enough ? "good" : "warn"}>
      <strong>
        {fits === 0
          ? `No copy of ${workload} fits.`
          : `${copies}, on ${used} of ${plural(nodes.length, "node")}.`}
      </strong>{" "}
      {replicas > 1 &&
        (enough
          ? `That is room for all ${replicas} replicas.`
          : `That is ${replicas - fits} short of its ${replicas} replicas.`)}
      <p>Each requests {exactly(requests) || "nothing but a pod slot"}.</p>
    </Notice>
  );
}

function Placements({ found }: { found: FitResponse }) {
  const { text, matches } = useSearch();
  return (
    <Card title="Where it fits" flush>
      <Table
        label="Where it fits"
        rows={found.nodes.filter(({ node, pool, obstacle }) =>
          matches(node, pool, obstacle?.message),
        )}
        keyOf={({ node }) => node}
        pageSize={8}
        empty={<NoMatch search={text} />}
        columns={[
          {
            title: "Node",
            cell: ({ node }) => (
              <Ref to={`node/${node}`}>
                <span class="nowrap">{node}</span>
              </Ref>
            ),
          },
          { title: "Pool", wide: true, cell: ({ pool }) => pool },
          {
            title: "What stops the next",
            cell: ({ obstacle }) => (
              <span class="prose muted">
                {obstacle && (isLease(obstacle) ? "Leased" : sentence(obstacle.message))}
              </span>
            ),
          },
          {
            title: "Copies",
            align: "end",
            cell: ({ fits }) => (fits > 0 ? <strong>{fits}</strong> : <span class="muted">0</span>),
          },
        ]}
      />
    </Card>
  );
}
