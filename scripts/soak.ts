// The long soak. Its harness needs Vitest, so this runs the short soak's test with other settings.
import { randomInt } from "node:crypto";
import { Command, InvalidArgumentError, Option } from "commander";
import { startVitest } from "vitest/node";
import { BUGS } from "../tests/soak/bugs/catalogue.ts";
import { SERVICE_NAMES } from "../tests/support/fleet/values.ts";

const FAULTS = 1000;
const MOST_FAULTS = 20_000;
const BUG_NAMES = BUGS.map(({ name }) => name);

const options = new Command("npm run soak --")
  .description("Runs random work and faults against the five services, and checks the history.")
  .option("--seed <n>", "chooses the work and the faults (default: a random one)", seedOf)
  .option("--faults <n>", "how many to deal, at least", faultsOf, FAULTS)
  .addOption(
    new Option(
      "--sqlite <service>",
      "the one that is not on PostgreSQL (default: by the seed)",
    ).choices(SERVICE_NAMES),
  )
  .addOption(
    new Option("--bug <name...>", "seeds each in turn, and passes if the checker finds it").choices(
      [...BUG_NAMES, "all"],
    ),
  )
  .parse()
  .opts<{ seed?: number; faults: number; sqlite?: string; bug?: string[] }>();

const { seed = randomInt(1_000_000), faults, bug } = options;
// A write to capacity reads nothing back, which would give a lost one away by an error.
const { sqlite = bug ? "capacity" : SERVICE_NAMES[seed % SERVICE_NAMES.length] } = options;
const bugs = bug?.includes("all") ? BUG_NAMES : bug;

console.log(`Soaking with --seed ${seed} --faults ${faults} --sqlite ${sqlite}`);
const vitest = await startVitest("test", ["tests/soak/soak.test.ts"], {
  run: true,
  project: "integration",
  disableConsoleIntercept: true,
  env: { SOAK_SETTINGS: JSON.stringify({ seed, faults, sqlite, bugs }) },
});
await vitest.close();

function seedOf(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

function faultsOf(text: string): number {
  const value = Number(text);
  if (Number.isInteger(value) && value > 0 && value <= MOST_FAULTS) return value;
  throw new InvalidArgumentError(`It must be a whole number from 1 to ${MOST_FAULTS}.`);
}
