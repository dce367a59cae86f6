// An hour's steady load on the whole fleet. The fleet's harness needs Vitest, so that runs the load.
import { mkdtemp, readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { runInHarness } from "../../scripts/harness.ts";
import { report } from "./report.ts";
import { type RunOptions, type Sample, SAMPLES_FILE, SHORTENED } from "./samples.ts";

const MINUTES = { least: 3, usual: 60, most: 24 * 60 };

export async function run(args: string[]): Promise<void> {
  if (process.platform !== "linux") throw new Error("endurance reads /proc, so it needs Linux");
  const options = await optionsOf(args);
  const minutes = options.durationMs / 60_000;
  const shortened = Object.entries(SHORTENED).map((pair) => pair.join("="));
  console.log(`\nEndurance: ${minutes} min on ${options.postgres ? "PostgreSQL" : "libsql"}`);
  console.log(`With ${shortened.join(" ")}\nSamples and logs are in ${options.dir}`);
  if (minutes < MINUTES.usual) {
    console.log("In under an hour, what is kept for 10 or 20 minutes may still be filling.");
  }

  await runInHarness("tests/endurance/run.ts", {
    hookTimeout: 120_000,
    env: { ENDURANCE: JSON.stringify(options) },
  });

  const text = await readFile(join(options.dir, SAMPLES_FILE), "utf8").catch(() => "");
  const samples = text.split("\n").flatMap((line) => (line ? (JSON.parse(line) as Sample) : []));
  if (samples.length > 0 && !report(samples)) throw new Error("the fleet did not stay flat");
  // Vitest sets this when its test fails.
  if (process.exitCode) throw new Error("the load failed, as shown above");
}

async function optionsOf(args: string[]): Promise<RunOptions> {
  const { values } = parseArgs({
    args,
    options: {
      minutes: { type: "string", default: `${MINUTES.usual}` },
      postgres: { type: "boolean", default: false },
    },
  });
  const minutes = Number(values.minutes);
  if (!(minutes >= MINUTES.least && minutes <= MINUTES.most)) {
    throw new Error(`--minutes must be from ${MINUTES.least} to ${MINUTES.most}`);
  }
  const dir = await mkdtemp(join(tmpdir(), "paddock-endurance-"));
  return { durationMs: minutes * 60_000, postgres: values.postgres, dir };
}
