import { expect, test } from "vitest";
import { draw } from "./draw.ts";

const stuck = (ref, blockers, omitted = 0) => ({ ref, summary: "is stuck", blockers, omitted });
const by = (ref, because, message = "waits") => ({ reason: "R", message, ref, because });

test("draws a tree, names what it does not follow, and keeps others' text from the terminal", () => {
  const budget = stuck("budget/zone", [by("pdb/shop/web", undefined, "a\u001b[2J")], 2);
  const node = stuck("node/a", [by("budget/zone", budget), by("lease/1")]);
  expect(draw(stuck("lease/1", [by("node/a", node)])).join("\n")).toBe(`lease/1 is stuck
└─ waits [R]
   node/a is stuck
   ├─ waits [R]
   │  budget/zone is stuck
   │  ├─ a\\u001b[2J [R, pdb/shop/web]
   │  └─ and 2 more
   └─ waits [R, lease/1]`);
});
