import { damaged } from "@paddock/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readPage, takePage } from "./paging.ts";

const page = (pageSize, pageToken = "", filter = {}) => readPage({ pageSize, pageToken }, filter);
const refusal = (field, words) =>
  expect.objectContaining({
    status: "INVALID_ARGUMENT",
    details: { field },
    message: expect.stringContaining(words),
  });

test("a page holds 100 by default and at most 1,000", () => {
  expect([0, 1, 1000, 1001].map((size) => page(size).size)).toEqual([100, 1, 1000, 1000]);
  expect(() => page(-1)).toThrow(refusal("page_size", "negative"));
});

test("paging gives each item once, and never ends on an empty page", () => {
  const keySets = fc.uniqueArray(fc.string({ unit: "grapheme" }), { minLength: 1 });
  const property = fc.property(keySets, fc.integer({ min: 1, max: 4 }), (keys, size) => {
    const sorted = keys.toSorted();
    const pages: string[][] = [];
    let token = "";
    do {
      const current = page(size, token);
      const rest = sorted.filter((key) => current.after === undefined || key > current.after);
      const taken = takePage(current, rest, (key) => key);
      pages.push(taken.items);
      token = taken.nextPageToken;
    } while (token !== "");
    expect(pages.flat()).toEqual(sorted);
    expect(pages).toHaveLength(Math.ceil(keys.length / size));
  });
  fc.assert(property, { seed: 1 });
});

test("reads only one item past the page", () => {
  let read = 0;
  function* endless() {
    for (;;) yield `${++read}`;
  }
  expect(takePage(page(2), endless(), (key) => key).items).toEqual(["1", "2"]);
  expect(read).toBe(3);
});

test("a token is bound to its filter, but not to the order of its keys", () => {
  const token = page(1, "", { type: "gpu", labels: { a: "1", b: "2" } }).tokenAfter("k");
  expect(page(5, token, { labels: { b: "2", a: "1" }, type: "gpu" }).after).toBe("k");
  expect(() => page(1, token, { type: "gpu" })).toThrow(refusal("page_token", "another filter"));
});

test("refuses a token that was cut short or changed anywhere", () => {
  const token = page(1).tokenAfter("resource-17");
  for (let at = 1; at < token.length; at++) {
    const changed = token.slice(0, at) + (token[at] === "A" ? "B" : "A") + token.slice(at + 1);
    expect(() => page(1, changed)).toThrow(refusal("page_token", "damaged"));
    expect(() => page(1, token.slice(0, at))).toThrow(refusal("page_token", "damaged"));
  }
});

test("any text is refused, or is the very token of its key", () => {
  const first = page(1);
  const tokens = fc.string({ unit: "binary" }).map((key) => first.tokenAfter(key));
  const property = fc.property(damaged(tokens, "A _ - = + / %".split(" ")), (token) => {
    let after;
    try {
      ({ after } = page(1, token));
    } catch (error) {
      expect(error).toEqual(refusal("page_token", "damaged"));
      return;
    }
    expect(after === undefined ? "" : first.tokenAfter(after)).toBe(token);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
  expect(() => page(1, "A".repeat(4_000_000))).toThrow(refusal("page_token", "damaged"));
});
