import { damaged } from "@paddock/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ExpansionError, Splice } from "./expand.ts";
import { retype, splitList } from "./retype.ts";
import { configOf } from "./testing.ts";

const env = new Map(Object.entries({ A: "hunter2", NAME: "A", EMPTY: "", DOLLAR: "${A}" }));
const expand = (text) => new Splice(text).expand((name) => env.get(name));
const labelFilter = (keys, value) =>
  configOf(`intervals: {requeue: 1m}\n${keys}\ndashboard: {labelFilter: '${value}'}`).labelFilter;

const { text: texts } = fc.letrec((tie) => ({
  text: fc.array(tie("part"), { maxLength: 3 }).map((parts) => parts.join("")),
  part: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom("x", "$$", "$}", "1", "0x", ",", '"', "'", "\\u", "[", "]", " ", "e9"),
    fc.constantFrom(...env.keys(), "UNSET", "${NAME}").map((name) => `\${${name}}`),
    fc
      .tuple(
        fc.constantFrom("A", "EMPTY", "${UNSET}"),
        fc.constantFrom(":", ":+", ":?"),
        tie("text"),
      )
      .map((parts) => `\${${parts.join("")}}`),
  ),
}));
const anyText = damaged(texts, ["$", "${", "}", ":", ":+", ":?", "A"]);

test("any text expands and can be read again, or is refused without a variable's value", () => {
  let accepted = 0;
  const property = fc.property(anyText, (text) => {
    try {
      const expanded = expand(text);
      accepted++;
      return [expanded, ...splitList(expanded)].every((item) => retype(item) !== undefined);
    } catch (error) {
      return error instanceof ExpansionError && !error.message.includes("hunter2");
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(accepted).toBeGreaterThan(600);
});

test("any text stands for itself once it is escaped, also as a default", () => {
  const property = fc.property(anyText, (text) => {
    const escaped = text.replace(/[$}]/g, "$$$&");
    return expand(escaped) === text && expand(`\${UNSET: ${escaped}}`) === ` ${text}`;
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("references nest 20 deep", () => {
  const nested = (depth) => `${"${UNSET:".repeat(depth)}x${"}".repeat(depth)}`;
  expect(expand(nested(20))).toBe("x");
  for (const depth of [21, 100_000])
    expect(() => expand(nested(depth))).toThrow("more than 20 deep");
});

const chain = (length, link) =>
  Array.from({ length }, (_, at) => `k${at}: "${link(`\${k${at + 1}}`)}"\n`).join("") +
  `k${length}: x`;

test.each([
  ["a long chain", chain(30, (next) => next), "${k0:other}", "has 21 levels"],
  [
    "a growing text",
    chain(3, (next) => next.repeat(3) + "x".repeat(1e5)),
    "${k0:other}",
    "more than 1000000 characters",
  ],
  ["a long key", `k: "${"x".repeat(500_000)}"`, "${k:+a}".repeat(9000), "the limit is 10000000"],
])("a default does not hide that %s is past a limit", (_, keys, value, message) => {
  expect(() => labelFilter(keys, value)).toThrow(message);
});

test.each([`${"1".repeat(500_000)}ex`, `"${"a".repeat(500_000)}`, "1_".repeat(250_000)])(
  "a long text that is nearly something else stays text (%#)",
  (text) => expect(retype(text)).toBe(text),
);
