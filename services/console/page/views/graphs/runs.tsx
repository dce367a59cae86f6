import type { Run } from "@paddock/api/graph";
import { describeCounts, inWords } from "@paddock/words/graph";
import { api, useQuery } from "../../api/index.ts";
import { Empty, Loaded, NoMatch, Ref, sentence, Table, Time, useSearch } from "../../ui/index.ts";
import { ProgressBar, StateBadge, Took } from "./marks.tsx";

const MOST_RUNS = 500;

/** The latest runs, or those of one set. */
export function Runs({ set }: { set?: string }) {
  const { text, matches } = useSearch();
  const query = useQuery(
    (signal) => api.graph.listRuns({ name: set, pageSize: MOST_RUNS }, { signal }),
    [set],
    { watch: ["graph"] },
  );
  const none = (
    <Empty
      icon="graphs"
      title="No runs yet"
      command="paddock graph apply -f manifests/ --name shop"
    >
      A run writes Kubernetes objects in order, and waits until they are ready.
    </Empty>
  );
  return (
    <Loaded query={query}>
      {({ runs, nextPageToken }) => (
        <>
          <Table
            label="Runs"
            rows={runs.filter(({ id, name, kind, state, caller }) =>
              matches(id, name, inWords(kind), inWords(state), caller?.name),
            )}
            keyOf={({ id }) => id}
            pageSize={set ? 8 : 25}
            empty={runs.length === 0 ? none : <NoMatch search={text} />}
            columns={[
              { title: "Run", cell: (run) => <RunLink run={run} byId={set !== undefined} /> },
              { title: "Kind", wide: true, cell: ({ kind }) => sentence(inWords(kind)) },
              { title: "State", cell: ({ state }) => <StateBadge state={state} /> },
              {
                title: "Progress",
                width: "14%",
                wide: true,
                cell: ({ progress }) => <ProgressBar of={progress} />,
              },
              {
                title: "Result",
                wide: true,
                cell: ({ progress, blocker }) => (
                  <span class="truncate muted">
                    {sentence(blocker?.message ?? describeCounts(progress))}
                  </span>
                ),
              },
              {
                title: "By",
                wide: true,
                cell: ({ caller }) => <span class="truncate">{caller?.name}</span>,
              },
              { title: "Took", wide: true, align: "end", cell: (run) => <Took of={run} /> },
              {
                title: "Sent",
                align: "end",
                wide: set !== undefined,
                cell: ({ createTime }) => <Time of={createTime} />,
              },
            ]}
          />
          {nextPageToken && (
            <p class="pager muted">Only the latest {MOST_RUNS} runs are listed and searched.</p>
          )}
        </>
      )}
    </Loaded>
  );
}

function RunLink({ run: { id, name }, byId }: { run: Run; byId: boolean }) {
  const text = byId || name === "" ? id : name;
  return (
    <Ref to={`run/${id}`}>
      <span class={text === id ? "truncate mono" : "truncate"} title={text}>
        {text}
      </span>
    </Ref>
  );
}
