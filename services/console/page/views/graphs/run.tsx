import type { Run, Vertex } from "@paddock/api/graph";
import { plural } from "@paddock/words";
import { describeCounts, inWords } from "@paddock/words/graph";
import { useMemo } from "preact/hooks";
import { api, useQuery } from "../../api/index.ts";
import { hrefWith, useParam } from "../../router.ts";
import {
  Action,
  Card,
  Empty,
  Loaded,
  NoMatch,
  Notice,
  Page,
  Ref,
  Search,
  sentence,
  Table,
  Time,
  useSearch,
  Why,
} from "../../ui/index.ts";
import { type RunView, useRun } from "./follow.ts";
import { ProgressBar, remarkOn, resultOf, StateBadge, Took } from "./marks.tsx";
import { type Order, Picture } from "./picture.tsx";
import { linksOf } from "./shape.ts";
import { VertexDrawer } from "./vertex.tsx";

const PARENT = { title: "Graphs", href: "/graphs" };

export function RunPage({ id }: { id: string }) {
  const query = useRun(id);
  const run = query.data?.run;
  const tools = run && (
    <>
      <Search label="Search its vertices" />
      {!run.endTime && run.state !== "RUN_STATE_CANCELLING" && <Cancel run={run} />}
    </>
  );
  return (
    <Page
      title={run?.name || id}
      parent={PARENT}
      status={run && <StateBadge state={run.state} />}
      tools={tools}
    >
      <Loaded query={query}>{(view) => <Body {...view} />}</Loaded>
    </Page>
  );
}

async function orderOf(runId: string, signal: AbortSignal): Promise<Order> {
  const { edges, stages, tooLarge } = await api.graph.getRunGraph({ runId }, { signal });
  return {
    links: linksOf(edges),
    stages: new Map(stages.map(({ index, label }) => [index, label])),
    tooLarge,
  };
}

function Body({ run, vertices }: RunView) {
  const total = run.progress?.total ?? 0;
  const order = useQuery((signal) => orderOf(run.id, signal), [run.id, total]);
  const [selected] = useParam("vertex");
  const vertex = selected === "" ? undefined : vertices.get(Number(selected));
  return (
    <>
      <Summary run={run} />
      {run.failure && (
        <Notice tone="bad">
          <strong>{run.failure.vertex}</strong> {sentence(run.failure.message)}{" "}
          <code class="muted">{run.failure.reason}</code>
        </Notice>
      )}
      {run.warnings.length > 0 && (
        <Notice tone="warn">
          {run.warnings.map((warning, at) => (
            <p key={at}>{sentence(warning)}</p>
          ))}
        </Notice>
      )}
      {total > 0 && <Picture run={run} vertices={vertices} order={order} />}
      {!run.endTime && (
        <Card title="What it waits for">
          <Why of={`run/${run.id}`} />
        </Card>
      )}
      <Vertices vertices={vertices} started={run.startTime !== undefined} />
      {vertex && (
        <VertexDrawer runId={run.id} vertex={vertex} vertices={vertices} order={order.data} />
      )}
    </>
  );
}

function Summary({ run }: { run: Run }) {
  const { id, name, kind, caller, progress, createTime, startTime, endTime, cancelledBy } = run;
  return (
    <Card>
      <div class="stack tight">
        <div class="run-summary">
          <p>
            <strong>{sentence(inWords(kind))}</strong>
            {kind !== "RUN_KIND_GRAPH" && (
              <>
                {" "}
                of the set <Ref to={`set/${name}`}>{name}</Ref>
              </>
            )}
            , sent by {caller?.name} <Time of={createTime} />.{" "}
            {startTime && (
              <>
                {endTime ? "It took" : "Running for"} <Took of={run} />.{" "}
              </>
            )}
            {cancelledBy && `Cancelled by ${cancelledBy.name}.`}
          </p>
          <code class="muted">{id}</code>
        </div>
        <ProgressBar of={progress} />
        <p class="muted small">
          {[plural(progress?.total ?? 0, "object"), describeCounts(progress)]
            .filter(Boolean)
            .join(": ")}
        </p>
      </div>
    </Card>
  );
}

function Cancel({ run: { id, name } }: { run: Run }) {
  return (
    <Action
      danger
      label="Cancel run"
      rpc="graph.cancelRun"
      question={`Cancel this run of ${name || "a graph"}?`}
      done="The run is cancelled."
      run={() => api.graph.cancelRun({ id })}
    >
      <p>Writes in flight will finish, and no more will start. Nothing is undone.</p>
    </Action>
  );
}

/** What needs a look comes first. */
const URGENCY: Partial<Record<Vertex["state"], number>> = {
  VERTEX_STATE_FAILED: 2,
  VERTEX_STATE_WAITING: 1,
};

function Vertices({ vertices, started }: { vertices: RunView["vertices"]; started: boolean }) {
  const { text, matches } = useSearch();
  const rows = useMemo(
    () =>
      [...vertices.values()]
        .filter((vertex) => matches(vertex.id, resultOf(vertex), inWords(vertex.state)))
        .sort((a, b) => (URGENCY[b.state] ?? 0) - (URGENCY[a.state] ?? 0) || a.index - b.index),
    [vertices, text],
  );
  const none = <Empty title={started ? "It had nothing to write" : "It has not started"} />;
  return (
    <Card title="Vertices" flush>
      <Table
        label="Vertices"
        rows={rows}
        keyOf={({ id }) => id}
        pageSize={25}
        empty={vertices.size === 0 ? none : <NoMatch search={text} />}
        columns={[
          {
            title: "Vertex",
            cell: ({ id, index }) => (
              <a class="prose vertex-id" href={hrefWith({ vertex: String(index) })}>
                {id}
              </a>
            ),
          },
          { title: "State", cell: ({ state }) => <StateBadge state={state} /> },
          { title: "Outcome", wide: true, cell: ({ outcome }) => sentence(inWords(outcome)) },
          {
            title: "Detail",
            wide: true,
            cell: (vertex) => <span class="muted prose">{sentence(remarkOn(vertex))}</span>,
          },
          { title: "Took", wide: true, align: "end", cell: (vertex) => <Took of={vertex} /> },
        ]}
      />
    </Card>
  );
}
