import { parseArgs } from "node:util";
import { launchChromium } from "../../tests/console/chromium.ts";
import { printTable, printTargets, type Target, whole } from "../shared/report.ts";
import { Stage } from "../shared/stage.ts";
import { churn, type Fleet, largeFleet, sampleFleet } from "./fleets.ts";
import { open, stay, type Staying, VIEWS } from "./viewing.ts";

export { runTenfold } from "./tenfold.ts";

const MB = 1_000_000;

export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      // There are twice as many resources.
      nodes: { type: "string", default: "5000" },
      // How long each view of the large fleet stays open.
      seconds: { type: "string", default: "20" },
      // How many times each view is opened, for the median.
      rounds: { type: "string", default: "5" },
    },
  });
  const [nodes, seconds, rounds] = [
    Number(values.nodes),
    Number(values.seconds),
    Number(values.rounds),
  ];
  if (!(nodes >= 50 && seconds > 0 && rounds >= 1)) {
    throw new Error("--seconds and --rounds take positive numbers, and --nodes at least 50");
  }

  console.error("opening the sample fleet");
  const sample = await measure(sampleFleet, rounds, 0);
  console.error(`opening ${whole(nodes)} nodes and ${whole(2 * nodes)} resources`);
  const large = await measure((stage) => largeFleet(stage, nodes), rounds, seconds);

  const names = Object.keys(VIEWS);
  const row = (name: string, { views }: Results, cell: (figures: Staying) => string): string[] => [
    name,
    ...views.map(cell),
  ];
  const megabytes = (bytes: number): string => (bytes / MB).toFixed(1);
  printTable(
    ["", ...names],
    [
      row("Sample: first paint, ms", sample, ({ firstPaintMs }) => whole(firstPaintMs)),
      row("Large: first paint, ms", large, ({ firstPaintMs }) => whole(firstPaintMs)),
      row("Large: all of the list, ms", large, ({ wholeMs }) => whole(wholeMs)),
      row("Large: a search, ms", large, ({ searchMs }) => (searchMs ? whole(searchMs) : "")),
      row("Large: a grant shows, ms", large, ({ eventMs }) => (eventMs ? whole(eventMs) : "")),
      row("Large: longest task, ms", large, ({ longestTaskMs: ms }) => (ms ? whole(ms) : "<50")),
      row("Large: heap at first, MB", large, ({ heapBytes }) => megabytes(heapBytes[0])),
      row(`Large: heap after ${seconds} s, MB`, large, ({ heapBytes }) => megabytes(heapBytes[1])),
    ],
  );
  console.log(
    `\nGrants and releases a second: ${whole(sample.eventRate)} in the sample, ${whole(large.eventRate)} in the large fleet.`,
  );
  printTargets(
    large.views.flatMap(({ firstPaintMs, heapBytes }, at): Target[] => [
      {
        name: `${names[at]}: first paint against the sample's`,
        measured: firstPaintMs / (sample.views[at]?.firstPaintMs ?? NaN),
        bound: { atMost: 3 },
        unit: "x",
      },
      {
        name: `${names[at]}: heap`,
        measured: heapBytes[1] / MB,
        bound: { atMost: 50 },
        unit: " MB",
      },
    ]),
  );
}

interface Results {
  /** In the order of `VIEWS`. */
  readonly views: readonly Staying[];
  readonly eventRate: number;
}

function measure(
  start: (stage: Stage) => Promise<Fleet>,
  rounds: number,
  seconds: number,
): Promise<Results> {
  return Stage.run(async (stage) => {
    const fleet = await start(stage);
    const browser = await launchChromium();
    stage.defer(() => browser.close());
    const eventRate = churn(stage, fleet);
    const views: Staying[] = [];
    for (const view of Object.values(VIEWS)) {
      const opening = await open(browser, fleet, view, rounds);
      views.push({ ...(await stay(browser, fleet, view, seconds)), ...opening });
    }
    return { views, eventRate: eventRate() };
  });
}
