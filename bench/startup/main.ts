import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import { printTable, printTargets } from "../shared/report.ts";
import { PADDOCK } from "../shared/stage.ts";
import { median, timed } from "../shared/statistics.ts";

const CASES = {
  "node -e 0": ["-e", "0"],
  "paddock --help": [PADDOCK, "--help"],
  "paddock lease acquire --help": [PADDOCK, "lease", "acquire", "--help"],
  "Completing paddock lease a": [PADDOCK, "__complete", "--", "lease", "a"],
};

export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: { runs: { type: "string", default: "30" } } });
  const runs = Number(values.runs);
  if (!(runs >= 1)) throw new Error("--runs takes a positive number");

  const cases = Object.entries(CASES).map(([name, words]) => ({
    name,
    words,
    ms: Array<number>(),
  }));
  // Some variables, such as NODE_EXTRA_CA_CERTS, slow every Node down, which would flatter the ratio.
  const env = { PATH: process.env.PATH, HOME: process.env.HOME };
  // In turns, since a machine's speed drifts.
  for (let round = 0; round < runs; round++) {
    for (const { words, ms } of cases) {
      ms.push(await timed(async () => execFileSync(process.execPath, words, { env })));
    }
  }
  const [bareMs = NaN, helpMs = NaN] = cases.map(({ ms }) => median(ms));
  printTable(
    ["Command", "Median ms", "Against Node"],
    cases.map(({ name, ms }) => [
      name,
      median(ms).toFixed(0),
      `${(median(ms) / bareMs).toFixed(2)}x`,
    ]),
  );
  printTargets([
    {
      name: "paddock --help against node -e 0",
      measured: helpMs / bareMs,
      bound: { atMost: 3 },
      unit: "x",
    },
  ]);
}
