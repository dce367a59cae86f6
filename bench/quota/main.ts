import { parseArgs } from "node:util";
import { printTable, printTargets, type Target, whole } from "../shared/report.ts";
import { measureCoverage } from "./coverage.ts";
import { measureCreates, measureGrowth } from "./latency.ts";

export { runTenfold } from "./tenfold.ts";

const NEW_NAMESPACES = 1000;
const SMALL_TREE = 200;
/** A cost that grew with the tree would give fifty. */
const MOST_GROWTH = 1.5;
const MEMORY = { atMost: 200 };

const PARTS = { creates, coverage, growth };

export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      // A regular expression for the parts to run.
      only: { type: "string", default: "" },
      namespaces: { type: "string", default: "10000" },
    },
  });
  const namespaces = Number(values.namespaces);
  if (!(Number.isInteger(namespaces) && namespaces > SMALL_TREE)) {
    throw new Error(`--namespaces takes a whole number above ${SMALL_TREE}`);
  }
  const parts = Object.entries(PARTS).filter(([name]) => new RegExp(values.only).test(name));
  if (parts.length === 0)
    throw new Error(`--only matches none of: ${Object.keys(PARTS).join(", ")}`);
  const targets: Target[] = [];
  for (const [name, measure] of parts) {
    console.error(`measuring ${name}`);
    targets.push(...(await measure(namespaces)));
  }
  printTargets(targets);
}

async function creates(): Promise<Target[]> {
  const [off, on] = [await measureCreates(false), await measureCreates(true)];
  printTable(
    ["Median pod create, ms", "No quota", "Plain ResourceQuota", "Paddock"],
    Object.entries({ "Pod singletons off": off, "Pod singletons on": on }).map(
      ([name, { none, plain, paddock }]) => [
        name,
        ...[none, plain, paddock].map((ms) => ms.toFixed(2)),
      ],
    ),
  );
  const name = "A create with pod singletons off, against a plain ResourceQuota";
  return [{ name, measured: off.paddock / off.plain, bound: { atMost: 1 }, unit: "x" }];
}

async function coverage(): Promise<Target[]> {
  const { bareMs, paddockMs, peakMb } = await measureCoverage(NEW_NAMESPACES);
  const title = `${whole(NEW_NAMESPACES)} new namespaces`;
  printTable(
    [title, "ms"],
    [
      ["A bare client", whole(bareMs)],
      ["Paddock", whole(paddockMs)],
    ],
  );
  return [
    {
      name: `${title}, against the bare client`,
      measured: paddockMs / bareMs,
      bound: { atMost: 1.5 },
      unit: "x",
    },
    { name: `Peak memory with ${title}`, measured: peakMb, bound: MEMORY, unit: " MB" },
  ];
}

async function growth(namespaces: number): Promise<Target[]> {
  const all = await measureGrowth([SMALL_TREE, namespaces]);
  printTable(
    ["Namespaces", "No quota, ms", "Paddock, ms", "Peak MB"],
    all.map((each) => [
      whole(each.namespaces),
      each.noneMs.toFixed(2),
      each.paddockMs.toFixed(2),
      whole(each.peakMb),
    ]),
  );
  const [small = NaN, large = NaN] = all.map(({ noneMs, paddockMs }) => paddockMs - noneMs);
  return [
    {
      name: `What admission adds: ${whole(namespaces)} namespaces against ${SMALL_TREE}`,
      measured: large / small,
      bound: { atMost: MOST_GROWTH },
      unit: "x",
    },
    {
      name: `Peak memory with ${whole(namespaces)} namespaces`,
      measured: all.at(-1)?.peakMb,
      bound: MEMORY,
      unit: " MB",
    },
  ];
}
