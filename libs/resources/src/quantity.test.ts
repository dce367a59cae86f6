import { damaged } from "@paddock/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ResourceError } from "./error.ts";
import { addQuantities, formatQuantity, milliOf, parseQuantity } from "./quantity.ts";
import recorded from "./testdata/quantities.json" with { type: "json" };
import {
  equalVectors,
  fitsWithin,
  formatAmount,
  formatVector,
  maxOfVectors,
  parseVector,
  scaleVector,
  subtractToZero,
  subtractVectors,
  sumVectors,
} from "./vector.ts";

const figures = (quantity) => ({ nano: `${quantity.nanos}`, milli: `${milliOf(quantity)}` });

describe("against apimachinery's recorded answers", () => {
  const valid = recorded.quantities.filter((row) => row.valid);

  test("each valid input has the same value", () => {
    expect(valid.map(({ input }) => ({ input, ...figures(parseQuantity(input)) }))).toEqual(
      valid.map(({ input, nano, milli }) => ({ input, nano, milli })),
    );
  });

  test("each prints the same, where Go's text keeps the value", () => {
    const rows = valid.filter((row) => !row.canonicalLosesValue);
    expect(rows.map(({ input }) => [input, formatQuantity(parseQuantity(input))])).toEqual(
      rows.map(({ input, canonical, normalized }) => [input, normalized ?? canonical]),
    );
  });

  test("a value past the largest suffix keeps its digits", () => {
    expect(formatQuantity(parseQuantity("1000E"))).toBe("1000E");
  });

  test("each invalid input is refused", () => {
    const invalid = recorded.quantities.filter((row) => !row.valid);
    expect(invalid.length).toBeGreaterThan(50);
    for (const { input } of invalid) {
      expect(() => parseQuantity(input, "cpu"), input).toThrow(/^cpu: /);
    }
  });

  test("each sum has the same value and text", () => {
    for (const { terms, nano, milli, canonical, canonicalLosesValue } of recorded.sums) {
      const sum = terms.map((term) => parseQuantity(term)).reduce(addQuantities);
      expect(figures(sum), terms.join(" + ")).toEqual({ nano, milli });
      if (!canonicalLosesValue) expect(formatQuantity(sum), terms.join(" + ")).toBe(canonical);
    }
  });
});

test("a YAML number is read as it was written", () => {
  const texts = [1.5, 0.1, 1e21, 2n ** 63n].map((value) => formatQuantity(parseQuantity(value)));
  expect(texts).toEqual(["1500m", "100m", "1e21", "9223372036854775808"]);
});

test.each([Number.NaN, true, null, {}, "1e999", "9".repeat(500)])("%o is refused", (input) => {
  expect(() => parseQuantity(input, "memory")).toThrow(/^memory: .{1,120}$/);
});

test.each([
  [Number.NaN, "NaN is not a quantity"],
  [10n ** 200n, "has 201 characters, and the limit is 128"],
  [JSON.parse("[".repeat(100_000) + "]".repeat(100_000)), "a list is not a quantity"],
  ["9".repeat(1_000_000), "has 1000000 characters"],
  ["10e128", '"10e128" is too large'],
  ["-1e100", '"-1e100" is too large'],
])("a refusal says what it was given (%#)", (input, message) => {
  expect(() => parseQuantity(input)).toThrow(message);
});

test("any text is refused, or keeps its value through its shortest spelling", () => {
  const digits = fc.stringMatching(/^(\d{0,4}|[019]{15,22}|[019]{95,126})$/);
  const suffix = fc.stringMatching(/^([numkMGTPE]?|[KMGTPE]i|[eE][+-]?1?\d{1,2})$/);
  const quantities = fc
    .tuple(fc.constantFrom("", "+", "-"), digits, fc.constantFrom("", "."), digits, suffix)
    .map((parts) => parts.join(""));
  let accepted = 0;
  const property = fc.property(damaged(quantities, "0 9 . - + e E i K m".split(" ")), (text) => {
    let quantity;
    try {
      quantity = parseQuantity(text);
    } catch (error) {
      return error instanceof ResourceError && error.message.length < 120;
    }
    accepted++;
    return parseQuantity(formatQuantity(quantity)).nanos === quantity.nanos;
  });
  fc.assert(property, { seed: 1, numRuns: 2000, examples: [[`${"9".repeat(100)}.999999999`]] });
  expect(accepted).toBeGreaterThan(400);
});

describe("vectors", () => {
  const vector = (list) => parseVector(list, "list");
  const a = vector({ cpu: "2", memory: "1Gi" });
  const b = vector({ cpu: "2500m", "example.com/fuse": 1 });

  test("arithmetic spans the names of both sides", () => {
    const results = [subtractVectors(a, b), subtractToZero(a, b), maxOfVectors(a, b)];
    expect([...results, sumVectors([a, a, b]), scaleVector(b, 3)].map(formatVector)).toEqual([
      { cpu: "-500m", memory: "1Gi", "example.com/fuse": "-1" },
      { cpu: "0", memory: "1Gi", "example.com/fuse": "0" },
      { cpu: "2500m", memory: "1Gi", "example.com/fuse": "1" },
      { cpu: "6500m", memory: "2Gi", "example.com/fuse": "1" },
      { cpu: "7500m", "example.com/fuse": "3" },
    ]);
  });

  test("a request for none of a resource fits a node that is short of it", () => {
    const room = subtractVectors(a, b);
    expect(fitsWithin(vector({ cpu: 0, memory: "1Gi" }), room)).toBe(true);
    expect(fitsWithin(vector({ memory: "1025Mi" }), room)).toBe(false);
  });

  test("a missing name equals zero", () => {
    expect(equalVectors(vector({ cpu: 0 }), vector({}))).toBe(true);
    expect(equalVectors(vector({}), vector({ cpu: "1m" }))).toBe(false);
  });

  test("any name is a resource", () => {
    const list = JSON.parse('{"__proto__": "1", "constructor": "2"}');
    expect(Object.entries(formatVector(vector(list)))).toEqual(Object.entries(list));
  });

  test("a negative amount names its field", () => {
    expect(() => vector({ cpu: "-1" })).toThrow('list[cpu]: "-1" must not be negative');
  });

  test.each([
    ["memory", "1073741824", "1Gi"],
    ["requests.storage", "10G", "10G"],
    ["memory", "128000Mi", "125Gi"],
    ["hugepages-2Mi", "2048Ki", "2Mi"],
    ["pods", "2048", "2048"],
  ])("%s of %s prints as %s", (name, written, printed) => {
    expect(formatAmount(name, milliOf(parseQuantity(written)))).toBe(printed);
  });
});
