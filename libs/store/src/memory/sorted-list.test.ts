import fc from "fast-check";
import { expect, test } from "vitest";
import { SortedList } from "./sorted-list.ts";

const ascending = (a: number, b: number) => a - b;

test("an empty list has nothing first, ranks everything zero and ignores a deletion", () => {
  const list = new SortedList(ascending);
  list.delete(1);
  expect([list.size, list.first(), list.rank(1), [...list.after(1)]]).toEqual([
    0,
    undefined,
    0,
    [],
  ]);
});

test("items that compare equal are the same item", () => {
  const list = new SortedList<{ id: number }>((a, b) => a.id - b.id);
  list.add({ id: 1 });
  list.add({ id: 2 });
  list.delete({ id: 1 });
  expect([...list]).toEqual([{ id: 2 }]);
});

test("it agrees with a sorted array as it grows by many chunks and shrinks again", () => {
  const value = fc.integer({ min: 0, max: 2000 });
  // Runs, since single items would never fill or empty a chunk.
  const run = fc.record({ add: fc.boolean(), from: value, count: fc.nat(900), step: fc.nat(2) });
  const property = fc.property(fc.array(fc.tuple(run, value), { maxLength: 12 }), (steps) => {
    const list = new SortedList(ascending);
    const model = new Set<number>();
    for (const [{ add, from, count, step }, probe] of steps) {
      for (let at = 0; at < count; at++) {
        const item = (from + at * (step + 1)) % 2000;
        if (add && !model.has(item)) list.add(item);
        if (add) model.add(item);
        else {
          list.delete(item);
          model.delete(item);
        }
      }
      const sorted = [...model].toSorted(ascending);
      expect([...list].join()).toBe(sorted.join());
      expect([list.size, list.first()]).toEqual([sorted.length, sorted[0]]);
      expect(list.rank(probe)).toBe(sorted.filter((item) => item < probe).length);
      expect([...list.after(probe)].join()).toBe(sorted.filter((item) => item > probe).join());
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
