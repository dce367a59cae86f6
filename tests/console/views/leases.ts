import { test } from "vitest";
import { expectAccessible, visit } from "../steps.ts";

test("it is accessible", async () => {
  await visit("/leases");
  await expectAccessible();
});
