// The pure model and its answers, with no server: a replay of 1,500,000 pods would be 4 GB of JSON.
import * as api from "@paddock/api/capacity";
import { Cluster } from "@paddock/capacity-model";
import { answer, staticView, type View } from "@paddock/capacity-model/answers";
import { whole } from "../shared/report.ts";
import { median } from "../shared/statistics.ts";
import {
  atBothSizesWarm,
  cpuMicros,
  liveHeapBytes,
  printGrowth,
  usualSizeIn,
} from "../shared/tenfold.ts";
import { nodeAt, nodeName, podAt, PODS_PER_NODE } from "./fleet.ts";
import { FITS } from "./questions.ts";
import { sizeForTrace } from "./trace.ts";

const NODES = 5000;
const CHANGES = 20_000;
const ASKS = 5;
const PAGE = { pageSize: 1000 };

/** Each goes through the cluster, so its unit is a node. */
const QUESTIONS = new Map<string, (view: View) => unknown>([
  ...Array.from(FITS, ([name, pod]) => {
    const request = api.FitRequest.fromPartial({ manifestJson: JSON.stringify(pod) });
    return [name, (view: View) => answer.fit(view, request)] as const;
  }),
  [
    "what-if, of 20 nodes",
    (view) => {
      const nodes = Array.from({ length: 20 }, (_, at) => nodeName(at));
      return answer.simulateDrain(view, api.SimulateDrainRequest.fromPartial({ nodes }));
    },
  ],
  [
    "stranded, in one pool",
    (view) => answer.getStranded(view, api.GetStrandedRequest.fromPartial({ pool: "pool-0" })),
  ],
  ["sizing every pool", (view) => view.sizing()],
]);

export async function runTenfold(args: string[]): Promise<void> {
  const usual = usualSizeIn(args, NODES);
  const costs = await atBothSizesWarm(usual, (nodes) => measure(nodes, nodes / usual));
  printGrowth([`${whole(usual)} nodes`, whole(10 * usual)], costs);
}

async function measure(nodes: number, traceCopies: number): Promise<Record<string, number>> {
  console.error(`${whole(nodes)} nodes`);
  const pods = nodes * PODS_PER_NODE;
  const trace = sizeForTrace(traceCopies);
  const emptyBytes = liveHeapBytes();
  const cluster = new Cluster();
  const put = (kind: string, object: object) => cluster.apply(Object.assign(object, { kind }));
  for (let at = 0; at < nodes; at++) put("Node", nodeAt(at));
  const costs: Record<string, number> = {
    "Making and reading a pod, µs": await cpuMicros(pods, () => {
      for (let at = 0; at < pods; at++) put("Pod", podAt(at, nodes));
    }),
    "Heap, bytes a pod": (liveHeapBytes() - emptyBytes) / pods,
  };
  const changed = Array.from({ length: CHANGES }, (_, step) =>
    podAt((step * 7919) % pods, nodes, 2, { cpu: `${1 + (step % 9)}50m` }),
  );
  costs["A pod change, µs"] = await cpuMicros(CHANGES, () => {
    for (const pod of changed) put("Pod", pod);
  });

  const freshView = (): View => staticView(cluster, { nowMs: Date.now() });
  for (const [name, ask] of QUESTIONS) {
    const samples: number[] = [];
    while (samples.length < ASKS) samples.push(await cpuMicros(nodes, () => ask(freshView())));
    costs[`${name}, µs a node`] = median(samples);
  }
  const view = freshView();
  costs["Listing every page, µs a node"] = await cpuMicros(nodes, () =>
    everyPage((pageToken) =>
      answer.listNodes(view, api.ListNodesRequest.fromPartial({ pageToken, ...PAGE })),
    ),
  );
  costs["Listing every page, µs a pod"] = await cpuMicros(pods, () =>
    everyPage((pageToken) =>
      answer.listPods(view, api.ListPodsRequest.fromPartial({ pageToken, ...PAGE })),
    ),
  );
  if (trace) costs["Sizing for copies of the trace, µs a pod"] = (1000 * trace.tookMs) / trace.pods;
  return costs;
}

function everyPage(list: (pageToken: string) => { nextPageToken: string }): void {
  for (let page = list(""); page.nextPageToken !== "";) page = list(page.nextPageToken);
}
