import { expect, test } from "vitest";
import { Replica } from "./replica.ts";

function listed(...page) {
  const replica = new Replica();
  replica.beginListing();
  replica.addPage(page);
  replica.endListing();
  return replica;
}

test("the first listing shows page by page, in the order of its keys", () => {
  const replica = new Replica();
  replica.beginListing();
  replica.addPage([["b", "B"]]);
  expect([replica.items(), replica.complete]).toEqual([["B"], false]);
  replica.addPage([["a", "A"]]);
  replica.endListing();
  expect([replica.items(), replica.complete]).toEqual([["A", "B"], true]);
});

test("a page that was read before an event does not undo it", () => {
  const replica = listed();
  replica.beginListing();
  replica.apply([["a", "new"], ["b"]]);
  replica.addPage([
    ["a", "old"],
    ["b", "deleted"],
    ["c", "C"],
  ]);
  replica.endListing();
  expect(replica.items()).toEqual(["new", "C"]);
});

test("a later listing takes over only when whole, and drops what went unnoticed", () => {
  const replica = listed(["a", "A"], ["b", "B"]);
  replica.beginListing();
  replica.addPage([["a", "A2"]]);
  expect(replica.items()).toEqual(["A", "B"]);
  replica.endListing();
  expect(replica.items()).toEqual(["A2"]);
});

test("a listing that fails leaves the copy as its events have made it", () => {
  const replica = listed(["a", "A"]);
  replica.beginListing();
  replica.apply([["b", "B"]]);
  replica.abandonListing();
  expect(replica.items()).toEqual(["A", "B"]);
});
