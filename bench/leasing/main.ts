import { writeFile } from "node:fs/promises";
import { parseArgs } from "node:util";
import { printTable, printTargets, type Target, whole } from "../shared/report.ts";
import { median } from "../shared/statistics.ts";
import * as cases from "./cases.ts";
import type { Rate } from "./load.ts";
import { printPostgresCosts } from "./postgres.ts";

export { runTenfold } from "./tenfold.ts";

const { RESOURCES } = cases;

export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      seconds: { type: "string", default: "5" },
      // The median of several, taken in turns, since a machine's speed drifts.
      rounds: { type: "string", default: "1" },
      // A regular expression for the names of the cases to run.
      only: { type: "string", default: "" },
      // The address of a Boskos that serves the file written by --write-config.
      boskos: { type: "string" },
      "write-config": { type: "string" },
    },
  });
  if (values["write-config"]) return writeFile(values["write-config"], cases.configOf(RESOURCES));
  const [seconds, rounds] = [Number(values.seconds), Number(values.rounds)];
  if (!(seconds > 0 && rounds >= 1))
    throw new Error("--seconds and --rounds take positive numbers");

  const plan = new Map<string, () => Promise<Rate & { lagMs?: number }>>();
  for (const protocol of ["HTTP", "gRPC"] as const) {
    plan.set(`${protocol}, no storage`, () => cases.noStorage(protocol, seconds));
    plan.set(`${protocol}, 100 resources`, () => cases.onLibsql(protocol, 100, seconds));
    plan.set(`${protocol}, 10,000 resources`, () => cases.onLibsql(protocol, RESOURCES, seconds));
    plan.set(`${protocol}, 10,000 and NATS`, () => cases.withNats(protocol, RESOURCES, seconds));
  }
  plan.set("gRPC, 100,000 beside 10,000 waiters", () => cases.besideWaiters(seconds));
  plan.set("gRPC, 100,000 through 10,000 waiters", () => cases.throughWaiters(seconds));
  plan.set("gRPC, PostgreSQL, 1 replica", () => cases.onPostgres(1, RESOURCES, seconds));
  plan.set("gRPC, PostgreSQL, 3 replicas", () => cases.onPostgres(3, RESOURCES, seconds));
  const peer = values.boskos;
  if (peer) plan.set("HTTP, Boskos", () => cases.boskos(peer, seconds));

  const wanted = new RegExp(values.only, "i");
  const results = new Map<string, (Rate & { lagMs?: number })[]>();
  for (let round = 1; round <= rounds; round++) {
    for (const [name, measure] of plan) {
      if (!wanted.test(name)) continue;
      console.error(`round ${round}: ${name}`);
      results.set(name, [...(results.get(name) ?? []), await measure()]);
    }
  }
  const figure: Figure = (name, key) => median((results.get(name) ?? []).map((r) => r[key] ?? NaN));
  if (results.size > 0) printRates([...results.keys()], figure);

  if (wanted.test("costs")) await printPostgresCosts();

  const handOver = wanted.test("hand-over") ? await cases.handOver() : undefined;
  if (handOver) {
    const [plain, handed] = [handOver.plainMs.toFixed(2), handOver.handOverMs.toFixed(2)];
    console.log(`\nMedian release: ${plain} ms. From release to a waiter's grant: ${handed} ms.`);
  }
  printTargets(targets(figure, handOver && handOver.handOverMs / handOver.plainMs));
}

/** A case's median over the rounds. NaN if it was not run. */
type Figure = (name: string, key: keyof Rate | "lagMs") => number;

function printRates(names: string[], figure: Figure): void {
  const shown = (value: number, format = whole): string =>
    Number.isNaN(value) ? "" : format(value);
  const tenths = (value: number): string => value.toFixed(1);
  printTable(
    ["Case", "Cycles/s", "p50 ms", "p99 ms", "Server CPU µs", "Peak MB", "Failed"],
    names.map((name) => [
      name,
      shown(figure(name, "cyclesPerSecond")),
      shown(figure(name, "medianMs"), tenths),
      shown(figure(name, "p99Ms"), tenths),
      shown(figure(name, "cpuMicrosPerCycle")),
      shown(figure(name, "peakBytes") / 1e6),
      shown(figure(name, "failed")),
    ]),
  );
}

function targets(figure: Figure, handOverRatio: number | undefined): Target[] {
  const ratio = (of: string, to: string): number =>
    figure(of, "cyclesPerSecond") / figure(to, "cyclesPerSecond");
  const share = (of: string, to: string, atLeast: number): Target => ({
    name: `${of} against ${to.replace(/^\w+, /, "")}`,
    measured: 100 * ratio(of, to),
    bound: { atLeast },
    unit: "%",
  });
  const byProtocol = Object.entries({ HTTP: 35, gRPC: 70 }).flatMap(
    ([protocol, goal]): Target[] => {
      const [usual, nats] = [`${protocol}, 10,000 resources`, `${protocol}, 10,000 and NATS`];
      return [
        share(usual, `${protocol}, no storage`, goal),
        share(usual, `${protocol}, 100 resources`, 80),
        share(nats, usual, 70),
        {
          name: `${nats}: relay's lag`,
          measured: figure(nats, "lagMs"),
          bound: { atMost: 500 },
          unit: " ms",
        },
      ];
    },
  );
  const large = ["beside", "through"].flatMap((how): Target[] => {
    const name = `gRPC, 100,000 ${how} 10,000 waiters`;
    const measured = figure(name, "peakBytes") / 1e6;
    return [
      share(name, "gRPC, 100 resources", 50),
      { name: `${name}: memory`, measured, bound: { atMost: 300 }, unit: " MB" },
    ];
  });
  const timesBoskos = ratio("HTTP, 10,000 resources", "HTTP, Boskos");
  return [
    ...byProtocol,
    ...large,
    {
      name: "Hand-over against a plain call",
      measured: handOverRatio,
      bound: { atMost: 3 },
      unit: "x",
    },
    { name: "HTTP against Boskos", measured: timesBoskos, bound: { atLeast: 100 }, unit: "x" },
  ];
}
