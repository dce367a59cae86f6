import fc from "fast-check";
import { expect, test } from "vitest";
import { merge } from "./merge.ts";

const ascending = (a: number, b: number) => a - b;

test("however items are dealt among sequences, they come out sorted", () => {
  const dealt = fc.uniqueArray(fc.tuple(fc.integer(), fc.nat(4)), { selector: ([item]) => item });
  const property = fc.property(dealt, (pairs) => {
    const sorted = pairs.toSorted(([a], [b]) => a - b);
    const sequences = [0, 1, 2, 3, 4].map((hand) =>
      sorted.filter(([, to]) => to === hand).map(([item]) => item),
    );
    expect([...merge(sequences, ascending)]).toEqual(sorted.map(([item]) => item));
  });
  fc.assert(property, { seed: 1 });
});

test("it reads no further than it is asked to", () => {
  let read = 0;
  function* endless(first: number) {
    for (let item = first; ; item += 2) {
      read++;
      yield item;
    }
  }
  const [a, b, c] = merge([endless(1), endless(0)], ascending);
  expect([a, b, c]).toEqual([0, 1, 2]);
  expect(read).toBe(4);
});
