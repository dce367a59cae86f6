import type { Node, NodeClass } from "@paddock/api/capacity";
import { collect, PAGE_SIZE, pages } from "@paddock/client/calls";
import { amountOf } from "@paddock/resources";
import { enumInWords, percentOf, short, vectorOf } from "@paddock/words";
import { api, useQuery } from "../../api/index.ts";
import {
  Badge,
  Bar,
  Card,
  Empty,
  Loaded,
  NoMatch,
  Ref,
  sentence,
  Table,
  type Tone,
  useSearch,
} from "../../ui/index.ts";
import { CAPACITY_CHANGES } from "./report.ts";

const MOST_RESOURCES = 3;
const TONES: Partial<Record<NodeClass, Tone>> = {
  NODE_CLASS_ACTIVE: "good",
  NODE_CLASS_BOOTSTRAPPING: "info",
  NODE_CLASS_CORDONED: "warn",
  NODE_CLASS_BROKEN: "bad",
};

const classOf = ({ nodeClass }: Node): string => enumInWords(nodeClass, "NODE_CLASS");

export function PoolNodes({ pool, resources }: { pool: string; resources: readonly string[] }) {
  const { text, matches } = useSearch();
  const query = useQuery(
    (signal) =>
      collect(
        pages(api.capacity.listNodes, { pool, pageSize: PAGE_SIZE }, { signal }),
        (page) => page.nodes,
      ),
    [pool],
    CAPACITY_CHANGES,
  );
  const uses = resources
    .filter((resource) => resource !== "pods")
    .slice(0, MOST_RESOURCES)
    .map((resource, at) => ({
      title: resource,
      wide: at > 0,
      cell: (node: Node) => <NodeUse node={node} resource={resource} />,
    }));
  return (
    <Card title="Nodes" flush>
      <Loaded query={query}>
        {(nodes) => (
          <Table
            label="Nodes of the pool"
            rows={nodes.filter((node) => matches(node.name, classOf(node), node.machineType))}
            keyOf={({ name }) => name}
            pageSize={20}
            empty={
              text ? (
                <NoMatch search={text} />
              ) : (
                <Empty title="It has no nodes" command={`paddock capacity resize ${pool} SIZE`} />
              )
            }
            columns={[
              {
                title: "Node",
                cell: ({ name }) => (
                  <Ref to={`node/${name}`}>
                    <span class="nowrap">{name}</span>
                  </Ref>
                ),
              },
              {
                title: "Class",
                cell: (node) => (
                  <Badge tone={TONES[node.nodeClass]}>{sentence(classOf(node))}</Badge>
                ),
              },
              ...uses,
              { title: "Pods", align: "end", wide: true, cell: ({ podCount }) => podCount },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

function NodeUse({ node, resource }: { node: Node; resource: string }) {
  const used = amountOf(vectorOf(node.requested), resource);
  const whole = amountOf(vectorOf(node.allocatable), resource);
  const text = `${short(resource, used)} of ${short(resource, whole)}`;
  return (
    <div class="metered">
      <Bar
        total={Number(whole)}
        segments={[{ label: "used", value: Number(used), tone: "info", text }]}
      />
      <span>{percentOf(used, whole) ?? "–"}</span>
    </div>
  );
}
