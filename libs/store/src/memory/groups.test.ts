import fc from "fast-check";
import { expect, test } from "vitest";
import { Groups } from "./groups.ts";

test("groups hold what plain sets would, however many members come and go", () => {
  const keys = ["a", "b"];
  const members = ["", "x", { y: 1 }, new Set(["x"])];
  const step = fc.record({
    change: fc.constantFrom("add", "delete"),
    key: fc.constantFrom(...keys),
    index: fc.nat(members.length - 1),
  });
  fc.assert(
    fc.property(fc.array(step, { size: "medium" }), (steps) => {
      const groups = new Groups();
      const sets = { a: new Set(), b: new Set() };
      for (const { change, key, index } of steps) {
        groups[change](key, members[index]);
        sets[key][change](members[index]);
        expect([...groups.get(key)]).toEqual([...sets[key]]);
        expect([...groups.keys()].toSorted()).toEqual(keys.filter((each) => sets[each].size > 0));
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});
