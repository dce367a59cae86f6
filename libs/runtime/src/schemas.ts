// The field checks that services' request schemas share.
import { type Duration, durationToMs } from "@paddock/api/common";
import { z } from "zod";
import { formatDuration } from "./duration.ts";

const LONGEST_CHECKED_TEXT = 4096;

export function text(longest: number): z.ZodString {
  return z
    .string()
    .max(longest)
    .regex(/^\P{Cc}*$/u, "must not hold control characters");
}

/** Text in which `problemOf` finds nothing wrong. Empty text passes, so add `.min(1)` to require it. */
export function checked(
  problemOf: (value: string) => string | undefined,
  longest = LONGEST_CHECKED_TEXT,
): z.ZodString {
  return z
    .string()
    .max(longest, { abort: true })
    .refine((value) => value === "" || !problemOf(value), {
      error: ({ input }) => problemOf(String(input)),
    });
}

export function duration(leastMs: 0 | 1, mostMs: number): z.ZodType<Duration | undefined> {
  const problem = `must ${leastMs ? "be longer than zero" : "not be negative"}, and at most ${formatDuration(mostMs)}`;
  return z
    .custom<Duration>()
    .refine((value) => durationToMs(value) >= leastMs && durationToMs(value) <= mostMs, problem)
    .optional();
}

export const requestId = text(256);
export const owner = text(256);
/** Room for a node's name, and an id beside it. */
export const claimName = text(512).min(1);
