import { percentOf } from "@paddock/words";
import { expect, test } from "vitest";
import { bar, doubtsAboutUnits } from "./figures.ts";

test.each([
  [0, 0, "··········", "0%"],
  [1, 0, "█·········", "<1%"],
  [500, 250, "█████▒▒▒··", "50%"],
  [999, 0, "█████████·", "99%"],
  [1000, 0, "██████████", "100%"],
  [0, 1000, "▒▒▒▒▒▒▒▒▒▒", "0%"],
])("%d of 1000 requested and %d unavailable is %s", (requested, unavailable, drawn, percent) => {
  const use = {
    whole: 1000n,
    unavailable: BigInt(unavailable),
    free: BigInt(1000 - requested - unavailable),
  };
  expect([bar(use, 10), percentOf(BigInt(requested), 1000n)]).toEqual([drawn, percent]);
});

test("a size with no unit, or with the wrong m, is doubted", () => {
  expect(doubtsAboutUnits({ memory: "512m", "limits.memory": "64" })).toEqual([
    "memory=512m is in thousandths of a byte: did you mean Mi?",
    "limits.memory=64 is in bytes: did you mean Mi or Gi?",
  ]);
  expect(
    doubtsAboutUnits({ cpu: "500m", memory: "0", "limits.memory": "1073741824", pods: "64" }),
  ).toEqual([]);
});
