import { expect, test } from "vitest";
import { boundOf } from "./grpc/bounds.ts";
import { LONGEST_NAME } from "./limits.ts";
import { claimName } from "./schemas.ts";

test("a claim's name is limited in bytes as well as in characters", () => {
  const problemOf = (name) => claimName.safeParse(name).error?.issues[0].message;
  expect(problemOf("é".repeat(LONGEST_NAME))).toBeUndefined();
  expect(problemOf("語".repeat(342))).toBe("has 1026 bytes, and the limit is 1024");
  expect(boundOf(claimName)).toEqual({ most: LONGEST_NAME, unit: "characters" });
});
