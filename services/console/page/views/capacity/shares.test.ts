import { expect, test } from "vitest";
import { LEASE_TAINT, sharesOf } from "./shares.ts";

// Of 10 CPUs, 3 are requested and 1 is unused on a cordoned node.
const status = {
  total: { allocatable: { cpu: "10" }, requested: { cpu: "3" }, free: { cpu: "7" } },
  active: { free: { cpu: "6" } },
};
const leased = (nodeClass) => ({
  name: "a",
  nodeClass,
  taints: [{ key: LEASE_TAINT }],
  free: { cpu: "4" },
});

test.each([
  ["all that is left is free", [], "0", [], [0, 0, 0, 6]],
  ["reservations add up", [], "1", ["1", "2"], [0, 1, 3, 2]],
  ["no more is reserved than the pool's pods can use", [], "2", ["50"], [0, 2, 4, 0]],
  ["an older count of stranded room does not exceed what is free", [], "9", ["1"], [0, 6, 0, 0]],
  [
    "a leased node's room is neither free nor stranded",
    [leased("NODE_CLASS_ACTIVE")],
    "1",
    [],
    [4, 0, 0, 2],
  ],
  ["a cordoned one's is only unavailable", [leased("NODE_CLASS_CORDONED")], "0", [], [0, 0, 0, 6]],
])("%s", (_rule, nodes, stranded, reservations, expected) => {
  const [cpu] = sharesOf({
    status,
    nodes,
    stranded: [{ node: "a", stranded: { cpu: stranded } }],
    unallocated: reservations.map((each) => ({ cpu: each })),
  });
  const parts = [cpu.leased, cpu.stranded, cpu.reserved, cpu.free];
  expect(parts.map((milli) => Number(milli) / 1000)).toEqual(expected);
  expect(parts.reduce((sum, part) => sum + part, cpu.requested + cpu.unavailable)).toBe(10_000n);
});
