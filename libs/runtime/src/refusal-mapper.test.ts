import { expect, test } from "vitest";
import { ApiError } from "./errors.ts";
import { refusalMapper } from "./refusal-mapper.ts";
import { Refusal } from "./refusal.ts";

const accepted = refusalMapper({ NO_LEASE: "NOT_FOUND" });

test("passes a result through, even one shaped like a refusal", () => {
  const result = { reason: "NO_LEASE", message: "", details: {} };
  expect(accepted(result)).toBe(result);
});

test("throws a refusal with its reason's status", () => {
  expect(() => accepted(new Refusal("NO_LEASE", "no such lease", { id: "a" }))).toThrow(
    new ApiError("NOT_FOUND", "NO_LEASE", "no such lease", { id: "a" }),
  );
});
