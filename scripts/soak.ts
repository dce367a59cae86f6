// The long soak. Its harness needs Vitest, so this runs the short soak's test with other numbers.
import { randomInt } from "node:crypto";
import { Command, InvalidArgumentError } from "commander";
import { startVitest } from "vitest/node";

const LONGEST_MINUTES = 24 * 60;

const { seed = randomInt(1_000_000), minutes } = new Command("npm run soak --")
  .description("Runs random work and faults against the five services, and checks the history.")
  .option("--seed <n>", "chooses the work and the faults (default: a random one)", seedOf)
  .option("--minutes <m>", "how long the faults go on", minutesOf, 10)
  .parse()
  .opts<{ seed?: number; minutes: number }>();

console.log(`Soaking for ${minutes} min with --seed ${seed}`);
const vitest = await startVitest("test", ["tests/soak/soak.test.ts"], {
  run: true,
  project: "integration",
  disableConsoleIntercept: true,
  env: { SOAK_SEED: `${seed}`, SOAK_MINUTES: `${minutes}` },
});
await vitest.close();

function seedOf(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

function minutesOf(text: string): number {
  const value = Number(text);
  if (value > 0 && value <= LONGEST_MINUTES) return value;
  throw new InvalidArgumentError(`It must be above 0, and at most ${LONGEST_MINUTES}.`);
}
