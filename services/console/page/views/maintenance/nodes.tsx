import type { Node } from "@paddock/api/maintenance";
import { collect, PAGE_SIZE, pages } from "@paddock/client/calls";
import { describeCordon } from "@paddock/words/maintenance";
import { api, useQuery } from "../../api/index.ts";
import { useParam } from "../../router.ts";
import { Card, Empty, Loaded, NoMatch, sentence, Table, useSearch } from "../../ui/index.ts";
import { NodeBadge, NodeLink, remarkOnHold, statusOf } from "./marks.tsx";

/** What needs a look comes first. */
const URGENCY = ["bad", "info", "warn", undefined, "good"];
const rankOf = (node: Node): number => URGENCY.indexOf(statusOf(node).tone);

export function Nodes() {
  const { text, matches } = useSearch();
  const [all, setAll] = useParam("all");
  // A search looks at every node, so that an idle one's checks can be found.
  const omitIdle = all === "" && text === "";
  const query = useQuery(
    (signal) =>
      collect(
        pages(api.maintenance.listNodes, { omitIdle, pageSize: PAGE_SIZE }, { signal }),
        (page) => page.nodes,
      ),
    [omitIdle],
    { watch: ["maintenance"], everyMs: 10_000 },
  );
  const toggle = (
    <label class="row muted">
      <input type="checkbox" checked={all !== ""} onChange={() => setAll(all ? "" : "1")} />
      Show idle nodes
    </label>
  );
  const none = omitIdle ? (
    <Empty icon="check" title="Every node is in service">
      Show idle nodes, or search for one, to see its checks.
    </Empty>
  ) : (
    <Empty title="The cluster has no nodes">They appear here as they join it.</Empty>
  );
  return (
    <Card title="Nodes" tools={toggle} flush>
      <Loaded query={query}>
        {(nodes) => (
          <Table
            label="Nodes"
            rows={nodes
              .filter((node) => matches(node.name, statusOf(node).word, remarkOn(node)))
              .sort((a, b) => rankOf(a) - rankOf(b))}
            keyOf={({ name }) => name}
            pageSize={15}
            empty={text ? <NoMatch search={text} /> : none}
            columns={[
              { title: "Node", cell: ({ name }) => <NodeLink name={name} /> },
              { title: "State", cell: (node) => <NodeBadge node={node} /> },
              {
                title: "Why",
                wide: true,
                cell: (node) => <span class="prose">{sentence(remarkOn(node))}</span>,
              },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

function remarkOn(node: Node): string {
  const { problem, blockers, holds, profiles, ready, cordoned } = node;
  const [hold] = holds;
  const profile = profiles.find(({ state }) => state !== "NODE_STATE_OPERATIONAL");
  return (
    problem ||
    (hold && remarkOnHold(hold)) ||
    blockers[0]?.message ||
    (profile && `in the profile ${profile.name}`) ||
    (!ready && "it counts against its budgets") ||
    (cordoned ? `cordoned ${describeCordon(node)}` : "")
  );
}
