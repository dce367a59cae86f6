// Alibaba's 2023 GPU cluster trace, which is other people's data and so is kept in ../shared.
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Cluster, definePool, sizePools, Snapshot, type Vector } from "@paddock/capacity-model";
import { parseVector, sumVectors } from "@paddock/resources";

const DATA = fileURLToPath(new URL("../../../shared/capacity/data/", import.meta.url));
const NODES = `${DATA}openb_node_list_all_node.csv`;
const PODS = `${DATA}openb_pod_list_default.csv`;

export interface TraceSizing {
  readonly shape: Record<string, string>;
  readonly pods: number;
  readonly nodes: number;
  /** The nodes that the pods which fit would take, if they could be cut up. */
  readonly lowerBound: number;
  readonly unplaceable: { pod: string; why: string }[];
  readonly tookMs: number;
}

/** Sizes an empty pool of the commonest node for copies of the pods. Undefined without the trace. */
export function sizeForTrace(copies = 1): TraceSizing | undefined {
  if (!existsSync(NODES) || !existsSync(PODS)) return undefined;
  const shape = commonest(rowsOf(NODES).map((row) => resourcesOf(row, "gpu")));
  // A share of a device takes a whole one.
  const pods = rowsOf(PODS).flatMap((row) =>
    Array.from({ length: copies }, (_, copy) => ({
      kind: "Pod",
      metadata: { name: row.get("name"), namespace: `trace-${copy}` },
      spec: { containers: [{ resources: { requests: resourcesOf(row, "num_gpu") } }] },
    })),
  );
  const cluster = Cluster.of(pods);

  const startedMs = performance.now();
  const pools = [definePool({ name: "trace", shape })];
  const [sizing] = sizePools(new Snapshot(cluster, { nowMs: 0, pools })).pools;
  const tookMs = performance.now() - startedMs;
  if (!sizing) throw new Error("the pool was not sized");

  const unplaceable = sizing.unmet.map(({ ref, message }) => ({ pod: ref, why: message }));
  const held = [...cluster.queued].filter(({ key }) => !unplaceable.some(({ pod }) => pod === key));
  const lowerBound = nodesFor(sumVectors(held.map((pod) => pod.request)), parseVector(shape, ""));
  unplaceable.sort((a, b) => a.pod.localeCompare(b.pod));
  return { shape, pods: pods.length, nodes: sizing.recommended, lowerBound, unplaceable, tookMs };
}

function nodesFor(total: Vector, node: Vector): number {
  const ratios = Array.from(node, ([name, milli]) => Number(total.get(name) ?? 0n) / Number(milli));
  return Math.ceil(Math.max(...ratios));
}

function rowsOf(path: string): Map<string, string>[] {
  const lines = readFileSync(path, "utf8").trim().split(/\r?\n/);
  const [header = [], ...rows] = lines.map((line) => line.split(","));
  return rows.map((cells) => new Map(header.map((name, at) => [name, cells[at] ?? ""])));
}

function resourcesOf(row: Map<string, string>, gpuColumn: string): Record<string, string> {
  return {
    cpu: `${row.get("cpu_milli")}m`,
    memory: `${row.get("memory_mib")}Mi`,
    "nvidia.com/gpu": `${row.get(gpuColumn)}`,
  };
}

function commonest(shapes: Record<string, string>[]): Record<string, string> {
  const counts = new Map<string, { shape: Record<string, string>; count: number }>();
  for (const shape of shapes) {
    const key = JSON.stringify(shape);
    counts.set(key, { shape, count: (counts.get(key)?.count ?? 0) + 1 });
  }
  return [...counts.values()].sort((a, b) => b.count - a.count)[0]?.shape ?? {};
}
