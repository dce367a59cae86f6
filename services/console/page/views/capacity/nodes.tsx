import type { Node, NodeClass } from "@paddock/api/capacity";
import { amountOf } from "@paddock/resources";
import { enumInWords, percentOf, short, vectorOf } from "@paddock/words";
import {
  Badge,
  Bar,
  Card,
  Empty,
  NoMatch,
  Ref,
  sentence,
  Table,
  type Tone,
  useSearch,
} from "../../ui/index.ts";
import type { Report } from "./report.ts";
import { isLeased } from "./shares.ts";

const MOST_RESOURCES = 3;
const TONES: Partial<Record<NodeClass, Tone>> = {
  NODE_CLASS_ACTIVE: "good",
  NODE_CLASS_BOOTSTRAPPING: "info",
  NODE_CLASS_CORDONED: "warn",
  NODE_CLASS_BROKEN: "bad",
};

const classOf = ({ nodeClass }: Node): string => enumInWords(nodeClass, "NODE_CLASS");

export function PoolNodes({ report: { pool, nodes, shares } }: { report: Report }) {
  const { text, matches } = useSearch();
  const uses = shares
    .map(({ resource }) => resource)
    .filter((resource) => resource !== "pods")
    .slice(0, MOST_RESOURCES)
    .map((resource, at) => ({
      title: resource,
      wide: at > 0,
      cell: (node: Node) => <NodeUse node={node} resource={resource} />,
    }));
  return (
    <Card title="Nodes" flush>
      <Table
        label="Nodes of the pool"
        rows={nodes.filter((node) =>
          matches(node.name, classOf(node), node.machineType, isLeased(node) ? "leased" : ""),
        )}
        keyOf={({ name }) => name}
        pageSize={20}
        empty={
          text ? (
            <NoMatch search={text} />
          ) : (
            <Empty title="It has no nodes" command={`paddock capacity resize ${pool.name} SIZE`} />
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
              <div class="row">
                <Badge tone={TONES[node.nodeClass]}>{sentence(classOf(node))}</Badge>
                {isLeased(node) && (
                  <Ref to={node.pinnedFor}>
                    <Badge tone="info">Leased</Badge>
                  </Ref>
                )}
              </div>
            ),
          },
          ...uses,
          { title: "Pods", align: "end", wide: true, cell: ({ podCount }) => podCount },
        ]}
      />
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
