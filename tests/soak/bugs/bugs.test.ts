import { expect, test } from "vitest";
import { PROMISES } from "../checker/index.ts";
import { FAULTS } from "../faults/index.ts";
import { BUGS, sourceWith } from "./index.ts";

test("every promise has a seeded bug", () => {
  expect(new Set(BUGS.map(({ breaks }) => breaks))).toEqual(new Set(Object.keys(PROMISES)));
});

test.each(BUGS)("the code that $name changes is still there", async (bug) => {
  expect(await sourceWith(bug)).toContain(bug.change[1]);
});

test.runIf(process.platform === "linux")("the faults that the bugs need exist", () => {
  const kinds = FAULTS.map(({ kind }) => kind);
  for (const { needs = /./ } of BUGS) expect(kinds).toContainEqual(expect.stringMatching(needs));
});

test("a bug whose code has moved is refused", async () => {
  const moved = { ...BUGS[0], change: ["no such code", ""] } as const;
  await expect(sourceWith(moved)).rejects.toThrow(/has it 0 times/);
});
