import { expect, test } from "vitest";
import { typeFilter } from "./type-filter.ts";

test.for([
  [[], true],
  [["lease.granted"], true],
  [["resource.*", "*.granted"], true],
  [["paddock.leasing.v1.lease.granted"], true],
  [["paddock.>"], true],
  [[">"], true],
  [["lease.released"], false],
  [["paddock.*"], false],
  [["lease.granted.>"], false],
] as const)("%j matches a grant: %s", ([patterns, want]) => {
  expect(typeFilter(patterns)("paddock.leasing.v1.lease.granted")).toBe(want);
});

test.for(["", "lease", "*", "lease.", "lease.gr*", ">.granted"])("refuses %j", (pattern) => {
  expect(() => typeFilter([pattern])).toThrow("is not a pattern of event types");
});
