import { Resource } from "@paddock/api/leasing";
import { expect, test } from "vitest";
import { blockersOf } from "./nodes.ts";

const earlier = { reason: "RESOURCE_HELD", message: "a is leased to ann", ref: "lease/old" };
const budget = { reason: "BUDGET", message: "no room", ref: "budget/zone" };
const heldBy = (owner) => Resource.create({ owner, leaseId: "new" });

test.each([
  ["the present holder replaces an earlier one", [earlier], heldBy("bo"), ["lease/new"]],
  ["a lease that has ended is dropped", [earlier], Resource.create(), []],
  ["another blocker hides no lease", [budget], heldBy("bo"), ["lease/new", "budget/zone"]],
  ["maintenance's claim is left out", [budget], heldBy("paddock-maintenance"), ["budget/zone"]],
  ["without leasing, maintenance's word stands", [earlier], undefined, ["lease/old"]],
])("%s", (_name, ofMaintenance, resource, refs) => {
  expect(blockersOf(ofMaintenance, resource).map(({ ref }) => ref)).toEqual(refs);
});
