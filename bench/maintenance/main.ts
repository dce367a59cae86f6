import { writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { ApiClient, inParallel } from "../shared/api-client.ts";
import { printTable, printTargets, whole } from "../shared/report.ts";
import { PADDOCK, type Server, Stage, until } from "../shared/stage.ts";
import { timed } from "../shared/statistics.ts";
import { MOST_GROWTH } from "../shared/tenfold.ts";
import { countWhere, watchAll } from "../shared/watching.ts";
import { CONFIG, createFleet, DATA_ANNOTATION, STATE_LABEL, VERSION_LABEL } from "./fleet.ts";
import { upstreamMsPerNode } from "./upstream.ts";

export { runTenfold } from "./tenfold.ts";

const PASSES = "paddock_maintenance_sweep_duration_seconds";
const PASSES_MEASURED = 3;
const WRITES =
  /^apiserver_request_total\{.*resource="(?:nodes|pods|events)".*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)/gm;

interface Figures {
  readonly size: number;
  readonly bareMs: number;
  /** From the first label to the last, and from the start of the process. */
  readonly labellingMs: number;
  readonly startToLabelledMs: number;
  readonly passMs: number;
  readonly idleWrites: number;
  readonly peakMib: number;
  readonly upstreamPassMs: number;
}

export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      sizes: { type: "string", default: "500,5000" },
      // The path of maintenance-controller's binary.
      upstream: { type: "string" },
    },
  });
  const sizes = values.sizes.split(",").map(Number);
  if (!sizes.every((size) => Number.isInteger(size) && size >= 10)) {
    throw new Error("--sizes takes numbers of nodes from 10 up, such as 500,5000");
  }
  const upstream = values.upstream && resolve(values.upstream);
  const all: Figures[] = [];
  for (const size of sizes) all.push(await Stage.run((stage) => measure(stage, size, upstream)));
  report(all);
}

async function measure(stage: Stage, size: number, upstream: string | undefined): Promise<Figures> {
  console.error(`${size} nodes: creating them`);
  const cluster = await stage.cluster();
  const api = new ApiClient(cluster);
  stage.defer(() => api.close());
  const names = await createFleet(api, size);
  let firstChangeAtMs: number | undefined;
  const onChange = (): void => void (firstChangeAtMs ??= performance.now());
  const nodes = await watchAll(
    stage,
    cluster,
    { apiVersion: "v1", kind: "Node" },
    { metadataOnly: true, onChange },
  );
  const untilIn = (state: string | undefined, count: number): Promise<void> =>
    until(
      `${count} nodes to be ${state}`,
      () => countWhere(nodes, ({ metadata }) => metadata.labels?.[STATE_LABEL] === state) === count,
    );
  const labelAll = async (state: string | null, data: string | null): Promise<void> => {
    const metadata = { labels: { [STATE_LABEL]: state }, annotations: { [DATA_ANNOTATION]: data } };
    await inParallel(names, (name) => api.merge(`/api/v1/nodes/${name}`, { metadata }));
    await untilIn(state ?? undefined, size);
  };

  console.error(`${size} nodes: a bare client`);
  const record = {
    Transition: new Date().toISOString(),
    Current: "operational",
    Previous: "operational",
  };
  const bareMs = await timed(() =>
    labelAll("operational", JSON.stringify({ Profiles: { os: record }, Notifications: {} })),
  );
  await labelAll(null, null);

  console.error(`${size} nodes: Paddock`);
  const ours = await Stage.run(async (own) => {
    const folder = await own.folder();
    const config = join(folder, "maintenance.yaml");
    await writeFile(config, CONFIG);
    const flags = [
      "--kubeconfig",
      cluster.kubeconfigPath,
      "--data-dir",
      folder,
      "--maintenance-config",
      config,
    ];
    firstChangeAtMs = undefined;
    const startedMs = performance.now();
    const server = await own.server([
      PADDOCK,
      "serve",
      "maintenance",
      ...flags,
      "--log-level",
      "warn",
    ]);
    await untilIn("operational", size);
    const labelledAtMs = performance.now();
    const labellingMs = labelledAtMs - (firstChangeAtMs ?? NaN);

    await api.merge(`/api/v1/nodes/${names[0]}`, {
      metadata: { labels: { [VERSION_LABEL]: "2.0.0" } },
    });
    await untilIn("in-maintenance", 1);
    await untilIn("maintenance-required", size - 2);
    const atRest = await measurePasses(server, api);
    const peakMib = (await server.peakBytes()) / 2 ** 20;
    return { labellingMs, startToLabelledMs: labelledAtMs - startedMs, ...atRest, peakMib };
  });

  if (upstream) console.error(`${size} nodes: upstream, where Paddock left off`);
  const upstreamPassMs = upstream
    ? size * (await upstreamMsPerNode(stage, cluster, upstream))
    : NaN;
  return { size, bareMs, ...ours, upstreamPassMs };
}

async function measurePasses(
  server: Server,
  api: ApiClient,
): Promise<Pick<Figures, "passMs" | "idleWrites">> {
  const count = (): Promise<number> => server.metric(`${PASSES}_count`).catch(() => 0);
  const afterPasses = async (more: number) => {
    const wanted = (await count()) + more;
    await until(`${more} passes`, async () => (await count()) >= wanted);
    const [passes, seconds] = await Promise.all([count(), server.metric(`${PASSES}_sum`)]);
    const series = [...(await api.send("GET", "/metrics")).matchAll(WRITES)];
    if (series.length === 0) throw new Error("the API server reports no writes at all");
    return { passes, seconds, writes: series.reduce((sum, [, value]) => sum + Number(value), 0) };
  };
  // A node is written once more after its move, when its new state has been entered.
  const before = await afterPasses(2);
  const after = await afterPasses(PASSES_MEASURED);
  const passMs = (1000 * (after.seconds - before.seconds)) / (after.passes - before.passes);
  return { passMs, idleWrites: after.writes - before.writes };
}

function report(all: readonly Figures[]): void {
  const rows: [string, keyof Figures][] = [
    ["A bare client's patches, ms", "bareMs"],
    ["First labelling, ms", "labellingMs"],
    ["The same from the start of the process, ms", "startToLabelledMs"],
    ["A full pass, ms", "passMs"],
    ["A full pass of upstream, ms", "upstreamPassMs"],
    [`Writes in ${PASSES_MEASURED} passes at rest`, "idleWrites"],
    ["Peak memory, MiB", "peakMib"],
  ];
  printTable(
    ["Nodes", ...all.map(({ size }) => whole(size))],
    rows.map(([name, key]) => [
      name,
      ...all.map((each) => (Number.isNaN(each[key]) ? "" : whole(each[key]))),
    ]),
  );
  const [least, most] = [all[0], all.at(-1)];
  if (!least || !most) return;
  const growth = most.passMs / most.size / (least.passMs / least.size);
  printTargets([
    {
      name: `A pass's time for each node: ${most.size} against ${least.size}`,
      measured: all.length > 1 ? growth : undefined,
      bound: { atMost: MOST_GROWTH },
      unit: "x",
    },
    {
      name: "Writes at rest",
      measured: Math.max(...all.map(({ idleWrites }) => idleWrites)),
      bound: { atMost: 0 },
      unit: "",
    },
    {
      name: `Peak memory at ${most.size}`,
      measured: most.peakMib,
      bound: { atMost: 256 },
      unit: " MiB",
    },
    ...all.flatMap(({ size, labellingMs, bareMs, upstreamPassMs, passMs }) => [
      {
        name: `First labelling against the bare client at ${size}`,
        measured: labellingMs / bareMs,
        bound: { atMost: 1.5 },
        unit: "x",
      } as const,
      {
        name: `A pass's speed against upstream at ${size}`,
        measured: upstreamPassMs / passMs,
        bound: { atLeast: 10 },
        unit: "x",
      } as const,
    ]),
  ]);
}
