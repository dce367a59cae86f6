import { expect, test } from "vitest";
import { sharesOf } from "./shares.ts";

// Of 10 CPUs, 3 are requested and 1 is unused on a cordoned node.
const status = {
  total: { allocatable: { cpu: "10" }, requested: { cpu: "3" }, free: { cpu: "7" } },
  active: { free: { cpu: "6" } },
};

test.each([
  ["all that is left is free", "0", [], [0, 0, 6]],
  ["reservations add up", "1", ["1", "2"], [1, 3, 2]],
  ["no more is reserved than the pool's pods can use", "2", ["50"], [2, 4, 0]],
  ["an older count of stranded room does not exceed what is free", "9", ["1"], [6, 0, 0]],
])("%s", (_rule, stranded, reservations, expected) => {
  const [cpu] = sharesOf(
    status,
    { cpu: stranded },
    reservations.map((each) => ({ cpu: each })),
  );
  expect([cpu.stranded, cpu.reserved, cpu.free].map((milli) => Number(milli) / 1000)).toEqual(
    expected,
  );
  expect(cpu.requested + cpu.unavailable + cpu.stranded + cpu.reserved + cpu.free).toBe(10_000n);
});
