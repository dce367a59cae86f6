import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { connect } from "@paddock/client";
import type { Cluster } from "@paddock/sandbox";
import { configOf, RESOURCES } from "../leasing/cases.ts";
import { type Cycle, GrpcClient, TYPE } from "../leasing/clients.ts";
import { CLIENTS, measure, type Rate } from "../leasing/load.ts";
import { apiOf, createNamespace, createTree, PARENT_LABEL, untilLimited } from "../quota/arena.ts";
import { printTable, printTargets, whole } from "../shared/report.ts";
import { PADDOCK, type Server, Stage } from "../shared/stage.ts";
import { median } from "../shared/statistics.ts";
import { atBothSizes, printGrowth } from "../shared/tenfold.ts";

const RESOURCES_PER_TEAM = 1250;
const LAYOUTS = { "Two processes": "apart", "One process": "together" } as const;
type Layout = (typeof LAYOUTS)[keyof typeof LAYOUTS];

function optionsOf(args: string[]) {
  const { values } = parseArgs({
    args,
    options: {
      seconds: { type: "string", default: "5" },
      // The median of several, taken in turns, since a machine's speed drifts.
      rounds: { type: "string", default: "1" },
      // A regular expression for the names of the layouts to run.
      only: { type: "string", default: "" },
    },
  });
  const [seconds, rounds] = [Number(values.seconds), Number(values.rounds)];
  if (!(seconds > 0 && rounds >= 1))
    throw new Error("--seconds and --rounds take positive numbers");
  return { seconds, rounds, only: new RegExp(values.only, "i") };
}

export async function run(args: string[]): Promise<void> {
  const options = optionsOf(args);
  const results = [];
  for (const [name, layout] of Object.entries(LAYOUTS)) {
    if (!options.only.test(name)) continue;
    console.error(name);
    results.push({
      name,
      ...(await Stage.run((stage) => compare(stage, layout, RESOURCES, options))),
    });
  }
  printTable(
    ["Case", "Cycles/s", "p50 ms", "p99 ms", "Server CPU µs"],
    results.flatMap(({ name, plain, charged }) => [
      row(`${name}, without quota`, plain),
      row(`${name}, with quota`, charged),
    ]),
  );
  printTargets(
    results.map(({ name, plain, charged }) => ({
      name: `${name}: with quota against without`,
      measured: (100 * figure(charged, "cyclesPerSecond")) / figure(plain, "cyclesPerSecond"),
      bound: { atLeast: 50 },
      unit: "%",
    })),
  );
}

export async function runTenfold(args: string[]): Promise<void> {
  const options = optionsOf(args);
  const costs = await atBothSizes(RESOURCES, async (resources) => {
    const { plain, charged } = await Stage.run((stage) =>
      compare(stage, "apart", resources, options),
    );
    return {
      "A cycle without quota, CPU µs": figure(plain, "cpuMicrosPerCycle"),
      "A cycle with quota, CPU µs": figure(charged, "cpuMicrosPerCycle"),
    };
  });
  printGrowth(["10,000 resources and 8 teams", "100,000 and 80"], costs);
}

/** The same servers and clients, with and without a namespace under a quota that never binds. */
async function compare(
  stage: Stage,
  layout: Layout,
  resources: number,
  { seconds, rounds }: ReturnType<typeof optionsOf>,
) {
  const cluster = await stage.cluster();
  const { leasing, quota } = await serve(stage, cluster, layout, resources);
  const paddock = connect({ server: `127.0.0.1:${quota.port}` });
  stage.defer(() => paddock.close());
  const arena = { cluster, api: apiOf(stage, cluster), server: quota, quota: paddock.quota };
  await createTree(arena, "org", { [`leases.paddock.dev/${TYPE}`]: String(resources) });
  const teams = Array.from({ length: resources / RESOURCES_PER_TEAM }, (_, at) => `team-${at}`);
  for (const team of teams) await createNamespace(arena.api, team, "org");
  for (const team of teams) await untilLimited(arena, team);

  const client = new GrpcClient(stage, leasing.port);
  const servers = [...new Set([leasing, quota])];
  const rateIn = (namespaces: readonly string[]): Promise<Rate> => {
    let turn = 0;
    const clients = Array.from({ length: CLIENTS }, (): Cycle => async (owner) => {
      const namespace = namespaces[turn++ % teams.length];
      await client.release(await client.acquire(owner, { namespace }));
      return true;
    });
    return measure({ clients, servers, seconds });
  };
  const [plain, charged]: [Rate[], Rate[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    plain.push(await rateIn([]));
    charged.push(await rateIn(teams));
  }
  return { plain, charged };
}

async function serve(
  stage: Stage,
  cluster: Cluster,
  layout: Layout,
  resources: number,
): Promise<Record<"leasing" | "quota", Server>> {
  const folder = await stage.folder();
  const config = join(folder, "config.json");
  await writeFile(config, configOf(resources));
  const start = (...words: string[]) =>
    stage.server([PADDOCK, "serve", ...words, `--data-dir=${folder}`, "--log-level=warn"]);
  const forLeasing = ["leasing", `--leasing-config=${config}`];
  const forQuota = [
    "quota",
    `--kubeconfig=${cluster.kubeconfigPath}`,
    `--quota-parent-label=${PARENT_LABEL}`,
    "--quota-install-crds",
    "--quota-register-webhooks",
  ];
  if (layout === "together") {
    const both = await start(...forLeasing, ...forQuota);
    return { leasing: both, quota: both };
  }
  const quota = await start(...forQuota);
  return { quota, leasing: await start(...forLeasing, `--quota-server=127.0.0.1:${quota.port}`) };
}

function figure(rates: readonly Rate[], key: keyof Rate): number {
  return median(rates.map((rate) => rate[key]));
}

function row(name: string, rates: readonly Rate[]): string[] {
  return [
    name,
    whole(figure(rates, "cyclesPerSecond")),
    figure(rates, "medianMs").toFixed(1),
    figure(rates, "p99Ms").toFixed(1),
    whole(figure(rates, "cpuMicrosPerCycle")),
  ];
}
