import {
  type EdgeLabel,
  Graph,
  type GraphLabel,
  layout,
  type NodeLabel,
  type Point,
} from "@dagrejs/dagre";
import { BOX, type Layout } from "./geometry.ts";
import type { Shape } from "./shape.ts";

const MARGIN = 20;

/** From left to right, with the first nodes at the top. */
export function layOut({ nodes, edges }: Shape): Layout {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({
    rankdir: "LR",
    align: "UL",
    nodesep: 10,
    edgesep: 10,
    ranksep: 56,
    marginx: MARGIN,
    marginy: MARGIN,
  });
  for (const node of nodes) graph.setNode(String(node), { ...BOX });
  for (const { from, to } of edges) graph.setEdge(String(from), String(to), {});
  layout(graph);

  const centreOf = (node: number): Point => {
    const { x = 0, y = 0 } = graph.node(String(node));
    return { x, y };
  };
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    boxes: nodes
      .map((index) => ({ index, ...centreOf(index) }))
      .sort((a, b) => a.x - b.x || a.y - b.y),
    arrows: edges.map(({ from, to }) => {
      // Dagre's points alternate between the columns and the gaps that lie between them.
      const { points = [] } = graph.edge(String(from), String(to));
      const lanes = points.slice(1, -1).filter((_, at) => at % 2 === 1);
      return { from, to, path: pathThrough(centreOf(from), lanes, centreOf(to)) };
    }),
  };
}

/** Level through each column that it crosses, where it has a lane, and curved between them. */
function pathThrough(from: Point, lanes: readonly Point[], to: Point): string {
  const half = BOX.width / 2;
  let last = from;
  const steps = [...lanes, to].map((next) => {
    const middle = (last.x + next.x) / 2;
    const curve = `C${middle} ${last.y} ${middle} ${next.y} ${next.x - half} ${next.y}`;
    last = next;
    return next === to ? curve : `${curve}H${next.x + half}`;
  });
  return `M${from.x + half} ${from.y}${steps.join("")}`;
}
