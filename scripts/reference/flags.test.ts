import { expect, test } from "vitest";
import { flagsPage } from "./flags.ts";

test("marks a flag as required only in the command that requires it", () => {
  const sections = flagsPage().split("\n### ");
  const sectionOf = (name: string) => sections.find((text) => text.startsWith(`${name}\n`));
  expect(sectionOf("paddock quota create")).toContain("| `--parent <namespace>` (required) |");
  expect(sectionOf("paddock quota move")).toContain("| `--parent <namespace>` |");
});
