import { createHash } from "node:crypto";
import fc from "fast-check";

/** An endless series that depends only on the seed and its name, never on another's timing. */
export function* draws<Value>(values: fc.Arbitrary<Value>, seed: number, name: string) {
  for (let count = 1; ; count++) {
    const digest = createHash("sha256").update(`${seed} ${name} ${count}`).digest();
    yield* fc.sample(fc.noBias(values), { seed: digest.readInt32BE(), numRuns: 1 });
  }
}

export const between = (min: number, max: number) => fc.integer({ min, max });

export const percentOfTimes = (percent: number) => between(0, 99).map((roll) => roll < percent);
