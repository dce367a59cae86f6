// The short soak. `npm run soak` runs this file too, with another seed and for longer.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check } from "./checker/index.ts";
import { LIMITS } from "./limits.ts";
import { SLACK_MS, soak } from "./run.ts";
import { describeTally, shortfalls, tallyOf } from "./tally.ts";

const { SOAK_SEED, SOAK_MINUTES } = process.env;
const seed = Number(SOAK_SEED ?? 1);
const durationMs = SOAK_MINUTES ? Number(SOAK_MINUTES) * 60_000 : 15_000;

test(
  "the five services keep their promises through random work, kills and NATS outages",
  { timeout: durationMs + SLACK_MS },
  async ({ onTestFailed }) => {
    const dir = mkdtempSync(join(tmpdir(), "paddock-soak-"));
    onTestFailed(() => console.error(`Seed ${seed} failed. Its history and logs are in ${dir}`));

    const history = await soak({ seed, durationMs, dir });
    const tally = tallyOf(history, LIMITS);
    if (SOAK_MINUTES) console.log(describeTally(tally));
    expect(check(history, LIMITS), "broken promises").toEqual({});
    expect(shortfalls(tally), "exercised too little").toEqual([]);
    rmSync(dir, { recursive: true });
  },
);
