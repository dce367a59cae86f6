import { type Freshness, Node, nodeClassFromJSON, Pod } from "@paddock/api/capacity";
import { amountOf, sumVectors } from "@paddock/resources";
import { UsageError } from "@paddock/runtime/errors";
import { percentOf, short, timestamp, vectorOf } from "@paddock/words";
import { describeTaints, shownResources, usesOf } from "@paddock/words/capacity";
import type { OutputFormat } from "../shared/options.ts";
import { type Cell, fields, print, printable, table } from "../shared/output.ts";
import { inWords, labelList, listing, podTable, sections, USE_HEADER, useRow } from "./describe.ts";
import type { ReadOptions } from "./options.ts";
import { type Source, wholeList, withSource } from "./source.ts";

interface Options extends ReadOptions {
  readonly pool?: string;
  readonly selector?: string;
  readonly class?: readonly string[];
  readonly sortBy?: string;
}

export function nodes(name: string | undefined, options: Options): Promise<void> {
  const { output, pool, selector, sortBy } = options;
  if (name !== undefined && (pool ?? selector ?? options.class ?? sortBy)) {
    throw new UsageError("give a node's name, or flags that choose nodes, but not both");
  }
  return withSource(options, async (source) => {
    if (name !== undefined) return printNode(source, name, output);
    const classes = options.class?.map((word) =>
      nodeClassFromJSON(`NODE_CLASS_${word.toUpperCase()}`),
    );
    const list = await wholeList(source.listNodes, { pool, selector, classes }, "nodes");
    const sorted = sortBy === undefined ? list.nodes : fullestFirst(list.nodes, sortBy);
    print(
      output,
      sorted.map((node) => Node.toJSON(node)),
      () => nodeTable(sorted),
    );
    return list.freshness;
  });
}

function fullestFirst(all: readonly Node[], resource: string): Node[] {
  if (all.length > 0 && !all.some(({ allocatable }) => Object.hasOwn(allocatable, resource))) {
    throw new UsageError(printable(`--sort-by: none of these nodes has the resource ${resource}`));
  }
  const shareOf = ({ requested, allocatable }: Node): number => {
    const whole = amountOf(vectorOf(allocatable), resource);
    return whole === 0n ? -1 : Number(amountOf(vectorOf(requested), resource)) / Number(whole);
  };
  return all
    .map((node) => ({ node, share: shareOf(node) }))
    .sort((a, b) => b.share - a.share)
    .map(({ node }) => node);
}

function nodeTable(all: readonly Node[]): string {
  const loads = all.map((node) => ({
    node,
    has: vectorOf(node.allocatable),
    uses: vectorOf(node.requested),
  }));
  const resources = shownResources(
    sumVectors(loads.map(({ has }) => has)),
    sumVectors(loads.map(({ uses }) => uses)),
  );
  const rows = loads.map(({ node, has, uses }): Cell[] => [
    node.name,
    node.pool,
    inWords(node.nodeClass),
    ...resources.map((name) => {
      const [part, whole] = [amountOf(uses, name), amountOf(has, name)];
      if (part === 0n && whole === 0n) return undefined;
      const share = name === "pods" || whole === 0n ? "" : ` (${percentOf(part, whole)})`;
      return `${short(name, part)}/${short(name, whole)}${share}`;
    }),
    remarksOn(node),
  ]);
  return table(
    ["NAME", "POOL", "CLASS", ...resources.map((name) => name.toUpperCase()), "NOTES"],
    rows,
    "No nodes.",
  );
}

function remarksOn(node: Node): string {
  const remarks = [
    node.classReason !== inWords(node.nodeClass) && node.classReason,
    node.pinnedFor && `pinned for ${node.pinnedFor}`,
    node.draining && "draining",
    node.idle && "idle",
  ];
  return remarks.filter(Boolean).join("; ");
}

async function printNode(
  source: Source,
  name: string,
  output: OutputFormat,
): Promise<Freshness | undefined> {
  const { node = Node.create(), freshness } = await source.getNode({ name });
  const { pods } = await wholeList(
    source.listPods,
    { node: name, classes: ["POD_CLASS_SCHEDULED"] },
    "pods",
  );
  const uses = usesOf(node, node.nodeClass === "NODE_CLASS_ACTIVE" ? node.free : {});
  print(output, { node: Node.toJSON(node), pods: pods.map((pod) => Pod.toJSON(pod)) }, () =>
    sections(
      fields({
        Name: node.name,
        Pool: node.pool,
        Class: inWords(node.nodeClass),
        Notes: remarksOn(node),
        "Machine type": node.machineType,
        Created: timestamp(node.createTime),
        Taints: describeTaints(node.taints),
      }),
      table(USE_HEADER, uses.map(useRow)),
      podTable(pods),
      listing("Labels:", labelList(node.labels)),
    ),
  );
  return freshness;
}
