import type { Vertex } from "@paddock/api/graph";
import { inWords } from "@paddock/words/graph";
import { api, useQuery } from "../../api/index.ts";
import { hrefWith } from "../../router.ts";
import { Drawer, Facts, Loaded, Notice, Section, sentence, Time } from "../../ui/index.ts";
import { StateBadge, Took } from "./marks.tsx";
import type { Order } from "./picture.tsx";

const MOST_NEIGHBOURS = 12;

interface VertexDrawerProps {
  runId: string;
  vertex: Vertex;
  vertices: ReadonlyMap<number, Vertex>;
  order: Order | undefined;
}

export function VertexDrawer({ runId, vertex, vertices, order }: VertexDrawerProps) {
  const { index, id, object, action, state, outcome, source, failure, blocker, note, attempts } =
    vertex;
  const neighbours = (title: string, indexes: readonly number[] = []) =>
    indexes.length > 0 && (
      <Section title={title}>
        <Neighbours indexes={indexes} vertices={vertices} stages={order?.stages} />
      </Section>
    );
  return (
    <Drawer
      title={
        <>
          {id} <StateBadge state={state} />
        </>
      }
      closeHref={hrefWith({ vertex: undefined })}
    >
      {failure && (
        <Notice tone={state === "VERTEX_STATE_FAILED" ? "bad" : "neutral"}>
          {sentence(failure.message)} <code class="muted">{failure.reason}</code>
        </Notice>
      )}
      {blocker && (
        <Notice tone="warn">
          {sentence(blocker.message)} <code class="muted">{blocker.reason}</code>
        </Notice>
      )}
      <Facts
        of={{
          Kind: object && `${object.kind} (${object.apiVersion})`,
          Namespace: object?.namespace,
          Name: object?.name,
          Action: sentence(inWords(action)),
          Outcome: sentence([inWords(outcome), note].filter(Boolean).join(": ")),
          Source: source?.file && (
            <code>{source.line > 0 ? `${source.file}:${source.line}` : source.file}</code>
          ),
          Started: vertex.startTime && <Time of={vertex.startTime} />,
          Took: vertex.startTime && <Took of={vertex} />,
          Attempts: attempts > 1 && attempts,
        }}
      />
      <Section title="Diff">
        <Diff runId={runId} vertex={vertex} />
      </Section>
      {neighbours("Runs after", order?.links.before.get(index))}
      {neighbours("Runs before", order?.links.after.get(index))}
    </Drawer>
  );
}

function Diff({ runId, vertex: { index, state, outcome } }: { runId: string; vertex: Vertex }) {
  const query = useQuery(
    (signal) => api.graph.getVertex({ runId, index }, { signal }),
    [runId, index, state, outcome],
  );
  const none =
    outcome === "OUTCOME_UNSPECIFIED" ? "It has not been written." : "It changed nothing.";
  return (
    <Loaded query={query}>
      {({ diff, diffOmitted }) =>
        diff === "" ? (
          <p class="muted">{sentence(diffOmitted) || none}</p>
        ) : (
          <pre class="diff">
            {diff
              .trimEnd()
              .split("\n")
              .map((line, at) => (
                <span key={at} data-mark={line.charAt(0)}>
                  {line}
                  {"\n"}
                </span>
              ))}
          </pre>
        )
      }
    </Loaded>
  );
}

interface NeighboursProps {
  indexes: readonly number[];
  vertices: ReadonlyMap<number, Vertex>;
  stages: Order["stages"] | undefined;
}

function Neighbours({ indexes, vertices, stages }: NeighboursProps) {
  return (
    <ul class="stack tight">
      {indexes.slice(0, MOST_NEIGHBOURS).map((index) => {
        const other = vertices.get(index);
        return (
          <li key={index} class="graph-neighbour">
            {other ? (
              <>
                <a class="prose" href={hrefWith({ vertex: String(index) })}>
                  {other.id}
                </a>
                <StateBadge state={other.state} />
              </>
            ) : (
              sentence(stages?.get(index) ?? "")
            )}
          </li>
        );
      })}
      {indexes.length > MOST_NEIGHBOURS && (
        <li class="muted">and {(indexes.length - MOST_NEIGHBOURS).toLocaleString("en")} more</li>
      )}
    </ul>
  );
}
