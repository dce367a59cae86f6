import { parseArgs } from "node:util";
import { printTable, printTargets, type Target, whole } from "../shared/report.ts";
import { MOST_GROWTH } from "../shared/tenfold.ts";
import { PODS_PER_NODE } from "./fleet.ts";
import { type Figures, measureLive } from "./live.ts";
import { FITS, QUESTIONS } from "./questions.ts";
import { sizeForTrace } from "./trace.ts";

export { runTenfold } from "./tenfold.ts";

const [SMALL_NODES, LARGE_NODES] = [500, 5000];
const MB = 1_000_000;

export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      // More samples for each median.
      rounds: { type: "string", default: "1" },
      // "live" or "trace".
      only: { type: "string" },
    },
  });
  const rounds = Number(values.rounds);
  if (!(Number.isInteger(rounds) && rounds >= 1)) {
    throw new Error("--rounds takes a positive whole number");
  }
  const { only } = values;
  if (only !== undefined && only !== "live" && only !== "trace") {
    throw new Error('--only takes "live" or "trace"');
  }
  printTargets([
    ...(only === "trace" ? [] : await reportLive(rounds)),
    ...(only === "live" ? [] : reportTrace()),
  ]);
}

async function reportLive(rounds: number): Promise<Target[]> {
  const measure = (nodes: number): Promise<Figures> => {
    console.error(`following ${whole(nodes)} nodes`);
    return measureLive(nodes, rounds, QUESTIONS);
  };
  const [small, large] = [await measure(SMALL_NODES), await measure(LARGE_NODES)];
  const row = (name: string, cell: (figures: Figures) => string, said = ""): string[] => {
    return [name, cell(small), cell(large), said];
  };
  printTable(
    row("Nodes", ({ nodes }) => whole(nodes), "Answer, of the larger"),
    [
      row("Pods", ({ nodes }) => whole(nodes * PODS_PER_NODE)),
      row("JSON, MB", ({ listBytes }) => whole(listBytes / MB)),
      row("Listing it, ms", ({ listMs }) => whole(listMs)),
      row("Starting, ms", ({ startMs }) => whole(startMs)),
      row("Resident, MB", ({ residentBytes }) => whole(residentBytes / MB)),
      row("A pod change, µs", ({ changeMicros }) => whole(changeMicros)),
      ...Array.from(large.answers, ([name, { said }]) =>
        row(`${name}, ms`, ({ answers }) => answers.get(name)?.ms.toFixed(1) ?? "", said),
      ),
    ],
  );

  return [
    { name: "Memory", measured: large.residentBytes / MB, bound: { atMost: 400 }, unit: " MB" },
    {
      name: `Time for a pod change: ${whole(LARGE_NODES)} nodes against ${SMALL_NODES}`,
      measured: large.changeMicros / small.changeMicros,
      bound: { atMost: MOST_GROWTH },
      unit: "x",
    },
    ...Array.from(FITS.keys(), (name): Target => {
      const measured = large.listMs / (large.answers.get(name)?.ms ?? NaN);
      return {
        name: `Speed against listing: ${name}`,
        measured,
        bound: { atLeast: 100 },
        unit: "x",
      };
    }),
  ];
}

function reportTrace(): Target[] {
  const sizing = sizeForTrace();
  if (!sizing) {
    console.log("\nSizing for the trace is skipped: ../shared/capacity/data is not there.");
    return [];
  }
  const { shape, pods, nodes, lowerBound, unplaceable, tookMs } = sizing;
  const resources = Object.entries(shape).map(([name, amount]) => `${amount} ${name}`);
  console.log(`\nThe trace's ${whole(pods)} pods, on nodes of ${resources.join(", ")}:`);
  console.log(
    `${nodes} nodes, found in ${whole(tookMs)} ms. No packing takes under ${lowerBound}.`,
  );
  for (const { pod, why } of unplaceable) console.log(`  ${pod} ${why}`);
  const measured = 100 * (nodes / lowerBound - 1);
  return [{ name: "Nodes over the lower bound", measured, bound: { atMost: 1 }, unit: "%" }];
}
