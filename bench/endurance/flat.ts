// What "flat" means. A run's first third is its warm-up, in which all that is kept for a fixed time
// fills. The sixth after that is compared with the last sixth, by their medians.
import { median } from "../shared/statistics.ts";
import type { Measure, Sample } from "./samples.ts";

const MIB = 2 ** 20;

/** How high the late level may be, given the early one. */
const CEILINGS: Partial<Record<Measure, (early: number) => number>> = {
  "live heap": (early) => early + MIB,
  resident: (early) => early * 1.1,
  descriptors: (early) => early + 8,
  // A rare outcome may first occur late.
  series: (early) => early * 1.1,
  store: (early) => Math.max(early * 1.1, early + MIB / 4),
  "write-ahead log": (early) => early * 1.1,
  // These follow the last few minutes' random work. One that is never trimmed more than doubles.
  rows: (early) => Math.max(early * 1.5, early + 30),
  objects: (early) => Math.max(early * 1.5, early + 30),
  stream: (early) => early * 1.5,
  // NATS frees its files by the block of 8 MiB, which a quiet stream takes hours to fill.
  "stream's slack": () => 9 * MIB,
};

/** A fleet that has stopped working would be flat too. */
const LEAST_PACE = 2 / 3;

export interface Level {
  readonly of: string;
  readonly measure: Measure;
  readonly early: number;
  readonly late: number;
  readonly ceiling: number;
}

export const isFlat = ({ late, ceiling }: Level): boolean => late <= ceiling;

export function levelsOf(samples: readonly Sample[]): Level[] {
  const { early, late } = windowsOf(samples);
  const seen = new Map(
    samples.flatMap(({ readings }) => readings.map((one) => [`${one.measure} ${one.of}`, one])),
  );
  return [...seen.values()].flatMap(({ of, measure }) => {
    const levelIn = (window: readonly Sample[]): number =>
      median(window.map((sample) => valueIn(sample, of, measure)));
    const ceiling = CEILINGS[measure]?.(levelIn(early));
    if (ceiling === undefined) return [];
    return { of, measure, early: levelIn(early), late: levelIn(late), ceiling };
  });
}

/** The kinds of client that did nothing, or much less at the end than after the warm-up. */
export function slackers(samples: readonly Sample[]): string[] {
  const { early, late } = windowsOf(samples);
  return Object.keys(samples.at(-1)?.operations ?? {}).filter((client) => {
    const paceIn = (window: readonly Sample[]): number => {
      const [first, last] = [window[0], window.at(-1)];
      const done = (last?.operations[client] ?? 0) - (first?.operations[client] ?? 0);
      return done / ((last?.atMs ?? 0) - (first?.atMs ?? 0));
    };
    return !(paceIn(late) > LEAST_PACE * paceIn(early));
  });
}

export function valueIn(sample: Sample | undefined, of: string, measure: Measure): number {
  return sample?.readings.find((one) => one.of === of && one.measure === measure)?.value ?? 0;
}

function windowsOf(samples: readonly Sample[]): Record<"early" | "late", Sample[]> {
  const sixth = (samples.at(-1)?.atMs ?? 0) / 6;
  return {
    early: samples.filter(({ atMs }) => atMs >= 2 * sixth && atMs <= 3 * sixth),
    late: samples.filter(({ atMs }) => atMs >= 5 * sixth),
  };
}
