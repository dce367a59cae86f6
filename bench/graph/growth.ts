import type { GraphClient } from "@paddock/client";
import { Graph } from "@paddock/dag";
import { timed } from "../shared/statistics.ts";
import { NAMESPACES, type Workload, workloadOf } from "./workload.ts";

export const SIZES = [1000, 10_000, 100_000] as const;

/** A small size is repeated up to this many vertices, so that one pause does not decide it. */
const FEWEST_MEASURED = 10_000;
const PATIENTLY = { attemptTimeoutMs: 300_000 };

/** Prepares its input, and gives the work to time, which resolves with the vertices that it made. */
type Task = (client: GraphClient, workload: Workload) => () => Promise<number> | number;

/** Each ConfigMap depends on its predecessor and on one far before it, so the graph is deep. */
function build({ namespaces, configMaps }: Workload) {
  const graph = new Graph();
  for (const namespace of namespaces) graph.create(namespace);
  for (const [at, configMap] of configMaps.entries()) {
    graph.create(configMap);
    if (at === 0) graph.dependOn(configMap, ...namespaces);
    else graph.dependOn(configMap, configMaps[at - 1], configMaps[Math.floor(at / 2)]);
  }
  return graph.toRequest();
}

function setOf({ name, namespaces, configMaps }: Workload) {
  const manifests = [...namespaces, ...configMaps].map((each) => ({ json: JSON.stringify(each) }));
  return { name, manifests };
}

/** Drawing checks and orders a request just as a run does, and asks nothing about its objects. */
async function plan(client: GraphClient, request: Parameters<GraphClient["draw"]>[0]) {
  let vertices = 0;
  for await (const { text } of client.draw(request, PATIENTLY)) {
    vertices += text.match(/label=/g)?.length ?? 0;
  }
  return vertices;
}

/** This adds a read and a dry run of each object, so the API server sets its pace. */
async function diff(client: GraphClient, request: Parameters<GraphClient["plan"]>[0]) {
  let created = 0;
  for await (const { changes } of client.plan(request, PATIENTLY)) {
    created += changes.filter(({ outcome }) => outcome === "OUTCOME_CREATED").length;
  }
  return created;
}

export const TASKS = {
  "building a graph": (_, workload) => () => build(workload).graph?.vertices.length ?? 0,
  "planning a graph": (client, workload) => {
    const executeGraph = build(workload);
    return () => plan(client, { executeGraph });
  },
  "planning a set": (client, workload) => {
    const applySet = setOf(workload);
    return () => plan(client, { applySet });
  },
  "diffing a set": (client, workload) => {
    const applySet = setOf(workload);
    return () => diff(client, { applySet });
  },
} satisfies Record<string, Task>;

export type TaskName = keyof typeof TASKS;

export async function microsPerVertex(
  client: GraphClient,
  task: TaskName,
  vertices: number,
): Promise<number> {
  const work = TASKS[task](client, workloadOf("growth", vertices - NAMESPACES));
  const repeats = Math.ceil(FEWEST_MEASURED / vertices);
  const tookMs = await timed(async () => {
    for (let repeat = 0; repeat < repeats; repeat++) {
      const made = await work();
      if (made !== vertices) throw new Error(`${task} gave ${made} of ${vertices} vertices`);
    }
  });
  return (tookMs * 1000) / (repeats * vertices);
}
