import fc from "fast-check";
import { expect, test } from "vitest";
import { Groups } from "./groups.ts";
import { SortedList } from "./sorted-list.ts";
import { Memory } from "./tables.ts";

interface Pet {
  readonly name: string;
  readonly kind: string;
}

const byName = (a: Pet, b: Pet) => a.name.localeCompare(b.name);

function shelter() {
  const memory = new Memory();
  const sorted = new SortedList(byName);
  const kinds = new Groups<Pet>();
  const pets = memory.table<Pet>(
    "pets",
    ({ name }) => name,
    (before, after) => {
      if (before) {
        sorted.delete(before);
        kinds.delete(before.kind, before);
      }
      if (after) {
        sorted.add(after);
        kinds.add(after.kind, after);
      }
    },
  );
  return { memory, pets, sorted, kinds };
}

test("only what changed since the last commit is to be saved", () => {
  const { memory, pets } = shelter();
  const rex = { name: "rex", kind: "dog" };
  pets.put(rex);
  memory.keep();
  pets.put(rex);
  pets.delete("nobody");
  expect(memory.changedKeys().size).toBe(0);

  pets.delete("rex");
  const mark = memory.mark();
  pets.put({ name: "tom", kind: "cat" });
  memory.undo(mark);
  expect([...memory.changedKeys().values()]).toEqual([new Set(["rex"])]);
});

test("undoing to any mark restores the rows and their indexes", () => {
  const name = fc.constantFrom("a", "b", "c", "d");
  const step = fc.oneof(
    { weight: 4, arbitrary: fc.record({ put: fc.record({ name, kind: name }) }) },
    { weight: 2, arbitrary: fc.record({ remove: name }) },
    { weight: 3, arbitrary: fc.constantFrom("mark", "undo", "keep") },
  );
  const property = fc.property(fc.array(step, { maxLength: 60, size: "max" }), (steps) => {
    const { memory, pets, sorted, kinds } = shelter();
    let model = new Map<string, Pet>();
    let committed = { mark: 0, rows: new Map(model) };
    let marks: (typeof committed)[] = [];
    for (const each of steps) {
      if (each === "mark") {
        marks.push({ mark: memory.mark(), rows: new Map(model) });
      } else if (each === "undo") {
        const { mark, rows } = marks.pop() ?? committed;
        memory.undo(mark);
        model = new Map(rows);
      } else if (each === "keep") {
        memory.keep();
        [committed, marks] = [{ mark: 0, rows: new Map(model) }, []];
      } else if ("put" in each) {
        pets.put(each.put);
        model.set(each.put.name, each.put);
      } else {
        pets.delete(each.remove);
        model.delete(each.remove);
      }
      const rows = [...model.values()].toSorted(byName);
      expect([...pets.values()].toSorted(byName)).toEqual(rows);
      expect([...sorted]).toEqual(rows);
      expect(new Set(kinds.keys())).toEqual(new Set(rows.map(({ kind }) => kind)));
      expect([...kinds.keys()].flatMap((kind) => [...kinds.get(kind)]).toSorted(byName)).toEqual(
        rows,
      );
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
