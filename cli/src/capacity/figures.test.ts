import { expect, test } from "vitest";
import { exactly } from "./figures.ts";

test("a request is listed exactly, with CPU first and no slot", () => {
  expect(exactly({ pods: "1", "a.io/b": "1", memory: "1537Mi", cpu: "1001m" })).toBe(
    "cpu=1001m, memory=1537Mi, a.io/b=1",
  );
});
