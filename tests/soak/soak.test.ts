// The short soak. `npm run soak` runs this file too, with other settings.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SERVICE_NAMES } from "../support/fleet/index.ts";
import { buildWith, BUGS } from "./bugs/index.ts";
import { check, PROMISES } from "./checker/index.ts";
import { OPENING_FAULTS } from "./faults/index.ts";
import { entriesOf, type History } from "./history.ts";
import { LIMITS } from "./limits.ts";
import { soak, type SoakOptions } from "./run.ts";
import { describeTally, shortfalls, tallyOf } from "./tally.ts";

const asked = process.env.SOAK_SETTINGS;
const { bugs = [], ...settings } = asked
  ? JSON.parse(asked)
  : { seed: 1, faults: 0, sqlite: "graph" };
// A run that lacked one of these would fail for having exercised too little.
settings.faults = Math.max(settings.faults, OPENING_FAULTS.length);

/** Only against a hang: every wait in a run has a limit of its own. */
const timeout = 20 * 60_000 + settings.faults * 10_000;
const REPORT_EVERY = 100;
const FAULTS_FOR_A_LATE_BUG = 50;
const MILDEST_FAULTS = /delay a link from a client to NATS/;

/** Its folder is kept if `judge` throws. */
async function run(
  options: Pick<SoakOptions, "verdict" | "bundle" | "only">,
  judge: (history: History) => void,
) {
  const dir = mkdtempSync(join(tmpdir(), "paddock-soak-"));
  try {
    judge(await soak({ ...settings, ...options, dir }));
  } catch (error) {
    console.error(`Seed ${settings.seed} failed. Its history and logs are in ${dir}`);
    throw error;
  }
  rmSync(dir, { recursive: true });
}

test.runIf(bugs.length === 0)(
  "the services keep their promises through faults",
  { timeout },
  () => {
    const startMs = performance.now();
    let reported = 0;
    let lookedBroken = false;
    const verdict: SoakOptions["verdict"] = (history, dealt) => {
      const due = dealt >= reported + REPORT_EVERY;
      if (due) {
        reported += REPORT_EVERY;
        console.log(`${dealt} faults after ${Math.round((performance.now() - startMs) / 1000)} s`);
      }
      if (due || lookedBroken) {
        // While the observer lags, a cordon seems to last. So it takes two looks to end a run.
        const looksBroken = Object.keys(check(history, LIMITS)).length > 0;
        if (looksBroken && lookedBroken) return "finish";
        lookedBroken = looksBroken;
      }
      return entriesOf(history, "failed").length > 0 ? "finish" : "go on";
    };
    return run({ verdict }, (history) => {
      const tally = tallyOf(history, LIMITS);
      if (asked) console.log(describeTally(tally));
      expect(abridged(check(history, LIMITS)), "broken promises").toEqual({});
      expect(entriesOf(history, "head"), "the last look").toHaveLength(SERVICE_NAMES.length);
      expect(entriesOf(history, "healed").length, "faults").toBeGreaterThanOrEqual(settings.faults);
      expect(shortfalls(tally), "exercised too little").toEqual([]);
    });
  },
);

for (const bug of BUGS.filter(({ name }) => bugs.includes(name))) {
  test(`the bug ${bug.name} breaks "${bug.breaks}"`, { timeout }, async () => {
    const breaches = (history: History) => [...PROMISES[bug.breaks](history, LIMITS)];
    function verdict(history: History, dealt: number) {
      if (breaches(history).length > 0) return "abandon";
      return dealt >= (bug.showsLate ? FAULTS_FOR_A_LATE_BUG : settings.faults)
        ? "finish"
        : "go on";
    }
    const only = bug.needs ?? MILDEST_FAULTS;
    await run({ verdict, only, bundle: await buildWith(bug) }, (history) => {
      const [first] = breaches(history);
      expect(first, "the checker's finding").toBeDefined();
      const faults = entriesOf(history, "fault").length;
      console.log(`${bug.name} broke "${bug.breaks}" within ${faults} faults: ${first}`);
    });
  });
}

function abridged(broken: Record<string, readonly string[]>) {
  return Object.fromEntries(
    Object.entries(broken).map(([promise, lines]) => [promise, lines.slice(0, 10)]),
  );
}
