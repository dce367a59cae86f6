// The field checks that services' request schemas share. Every text, list and map comes from here,
// so that its limit is known before the request is decoded.
import { type Duration, durationToMs } from "@paddock/api/common";
import { type core, z } from "zod";
import { bounds } from "./grpc/bounds.ts";
import { issuesOf, MOST_VIOLATIONS } from "./grpc/validation.ts";
import { jsonSizeProblem } from "./json-size.ts";
import {
  LARGEST_CLAIM_NAME_BYTES,
  LARGEST_OBJECT_BYTES,
  LONGEST_DURATION_MS,
  LONGEST_NAME,
  LONGEST_NOTE,
  LONGEST_TEXT,
  MOST_ITEMS,
  sizeProblem,
  textProblem,
} from "./limits.ts";

type ProblemOf<T> = (value: T) => string | undefined;
type Issues = core.$ZodRawIssue[];

function report(issues: Issues, message: string | undefined, path: PropertyKey[] = []): void {
  if (message) issues.push({ code: "custom", message, path, input: undefined });
}

/** A check that says what is wrong with a value. Later checks of that value are then skipped. */
export function rule<T>(problemOf: ProblemOf<T>): core.CheckFn<T> {
  return ({ value, issues }) => report(issues, problemOf(value));
}

/** One line of text. */
export function text(longest: number): z.ZodString {
  return z
    .string()
    .check(rule((value) => textProblem(value, longest)))
    .register(bounds, { most: longest, unit: "characters" });
}

/** Text in which `problemOf` finds nothing wrong. Empty text passes, so add `.min(1)` to require it. */
export function checked(problemOf: ProblemOf<string>, longest = LONGEST_TEXT): z.ZodString {
  const problem: ProblemOf<string> = (value) =>
    value ? (sizeProblem(value.length, longest, "characters") ?? problemOf(value)) : undefined;
  return z.string().check(rule(problem)).register(bounds, { most: longest, unit: "characters" });
}

/** Text that may hold any character. */
export function freeText(longest: number): z.ZodString {
  return checked(() => undefined, longest);
}

/** Any text, by its size in UTF-8. */
export function content(mostBytes: number): z.ZodString {
  return z
    .string()
    .check(rule((value) => sizeProblem(Buffer.byteLength(value), mostBytes, "bytes")))
    .register(bounds, { most: mostBytes, unit: "bytes" });
}

export function between(least: number, most: number): z.ZodNumber {
  const problem: ProblemOf<number> = (value) =>
    value >= least && value <= most
      ? undefined
      : `is ${value}, and must be from ${least} to ${most}`;
  return z.number().check(rule(problem));
}

/** Unlike Zod's own, it stops once it has more faults than an error can list. */
export function list<Item extends z.ZodType>(
  item: Item,
  most = MOST_ITEMS,
): z.ZodArray<z.ZodCustom<z.output<Item>>> {
  return z
    .array(z.custom<z.output<Item>>())
    .check(({ value, issues }) => {
      report(issues, sizeProblem(value.length, most, "items"));
      if (issues.length > 0) return;
      for (let at = 0; at < value.length && issues.length <= MOST_VIOLATIONS; at++) {
        for (const { message, path } of issuesOf(item, value[at])) {
          report(issues, message, [at, ...path]);
        }
      }
    })
    .register(bounds, { most, unit: "items", item });
}

export function map<Item extends z.ZodType>(
  key: z.ZodType,
  item: Item,
  most = MOST_ITEMS,
): z.ZodCustom<Record<string, z.output<Item>>> {
  return z
    .custom<Record<string, z.output<Item>>>()
    .check(({ value, issues }) => {
      const entries = Object.entries(value);
      report(issues, sizeProblem(entries.length, most, "entries"));
      if (issues.length > 0) return;
      for (const [name, each] of entries) {
        const [wrongKey] = issuesOf(key, name);
        report(issues, wrongKey && `the key ${wrongKey.message}`, [name]);
        report(issues, issuesOf(item, each)[0]?.message, [name]);
        if (issues.length > MOST_VIOLATIONS) return;
      }
    })
    .register(bounds, { most, unit: "entries", key, item });
}

export function duration(leastMs: 0 | 1): z.ZodOptional<z.ZodCustom<Duration>> {
  const problem: ProblemOf<Duration> = (value) => {
    if (value.seconds < 0 || value.nanos < 0) return "must not be negative";
    const ms = durationToMs(value);
    if (ms < leastMs) return "must be longer than zero";
    const seconds = Math.ceil(ms / 1000);
    return sizeProblem(seconds, Math.floor(LONGEST_DURATION_MS / 1000), "seconds");
  };
  return z.custom<Duration>().check(rule(problem)).optional();
}

/** An id, an owner, or any other name that has no form of its own. */
export const word = text(LONGEST_NAME);
export const note = text(LONGEST_NOTE);
export const requestId = word;
export const owner = word;
export const claimName = word
  .min(1)
  .check(rule((name) => sizeProblem(Buffer.byteLength(name), LARGEST_CLAIM_NAME_BYTES, "bytes")));

/** A Kubernetes object. What it must hold is for the service to say. */
export const objectJson = content(LARGEST_OBJECT_BYTES).check(
  rule((json) => jsonSizeProblem([json])),
);

export const manifestSource = z
  .object({ file: freeText(LONGEST_NOTE), line: z.number() })
  .optional();
export const manifest = z.object({ json: objectJson, source: manifestSource });
