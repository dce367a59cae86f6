import type { SetObject } from "@paddock/api/graph";
import { collect, PAGE_SIZE, pages } from "@paddock/client/calls";
import { plural } from "@paddock/words";
import { describeCounts } from "@paddock/words/graph";
import { api, useQuery } from "../../api/index.ts";
import {
  Badge,
  Card,
  Empty,
  Loaded,
  NoMatch,
  Page,
  Ref,
  Search,
  Table,
  Time,
  useSearch,
} from "../../ui/index.ts";
import { StateBadge } from "./marks.tsx";
import { Runs } from "./runs.tsx";

const PARENT = { title: "Sets", href: "/graphs/sets" };

export function Sets() {
  const { text, matches } = useSearch();
  const query = useQuery(
    (signal) =>
      collect(pages(api.graph.listSets, { pageSize: PAGE_SIZE }, { signal }), (page) => page.sets),
    [],
    { watch: ["graph"] },
  );
  const none = (
    <Empty
      icon="graphs"
      title="No sets yet"
      command="paddock graph apply -f manifests/ --name shop"
    >
      A set is a group of manifests that is applied, pruned and deleted as one.
    </Empty>
  );
  return (
    <Loaded query={query}>
      {(sets) => (
        <Table
          label="Sets"
          rows={sets.filter(({ name, owners }) => matches(name, ...owners))}
          keyOf={({ name }) => name}
          empty={sets.length === 0 ? none : <NoMatch search={text} />}
          columns={[
            {
              title: "Set",
              cell: ({ name }) => (
                <Ref to={`set/${name}`}>
                  <span class="truncate">{name}</span>
                </Ref>
              ),
            },
            {
              title: "Last run",
              cell: ({ lastRun }) =>
                lastRun && (
                  <Ref to={`run/${lastRun.id}`}>
                    <StateBadge state={lastRun.state} />
                  </Ref>
                ),
            },
            {
              title: "Result",
              wide: true,
              cell: ({ lastRun }) => <span class="muted">{describeCounts(lastRun?.progress)}</span>,
            },
            {
              title: "Owners",
              wide: true,
              cell: ({ owners }) => <span class="truncate">{owners.join(", ")}</span>,
            },
            { title: "Objects", align: "end", cell: ({ objects }) => objects.toLocaleString("en") },
            {
              title: "Applied",
              align: "end",
              wide: true,
              cell: ({ lastRun }) => <Time of={lastRun?.startTime} />,
            },
          ]}
        />
      )}
    </Loaded>
  );
}

export function SetPage({ name }: { name: string }) {
  const query = useQuery(
    (signal) =>
      collect(
        pages(api.graph.listSetObjects, { name, pageSize: PAGE_SIZE }, { signal }),
        (page) => page.objects,
      ),
    [name],
    { watch: ["graph"], when: (live) => live.service === "graph" && live.event?.name === name },
  );
  return (
    <Page title={name} parent={PARENT} tools={<Search label="Search its runs and objects" />}>
      <Card title="Runs" flush>
        <Runs set={name} />
      </Card>
      <Card title="Inventory" note={query.data && plural(query.data.length, "object")} flush>
        <Loaded query={query}>{(objects) => <Inventory objects={objects} />}</Loaded>
      </Card>
    </Page>
  );
}

function Inventory({ objects }: { objects: readonly SetObject[] }) {
  const { text, matches } = useSearch();
  return (
    <Table
      label="Inventory"
      rows={objects.filter(({ object }) => matches(object?.kind, object?.namespace, object?.name))}
      keyOf={({ object }) => JSON.stringify(object)}
      empty={text ? <NoMatch search={text} /> : <Empty title="It holds no objects" />}
      columns={[
        { title: "Name", cell: ({ object }) => <span class="prose">{object?.name}</span> },
        { title: "Kind", cell: ({ object }) => object?.kind },
        { title: "Namespace", wide: true, cell: ({ object }) => object?.namespace },
        {
          title: "API version",
          wide: true,
          cell: ({ object }) => <span class="muted">{object?.apiVersion}</span>,
        },
        {
          title: "State",
          untitled: true,
          cell: ({ leaving, uid }) =>
            leaving ? (
              <Badge tone="warn">To be deleted</Badge>
            ) : (
              uid === "" && <Badge>Not written</Badge>
            ),
        },
      ]}
    />
  );
}
