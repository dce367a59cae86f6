import { Hold, MaintenanceRequest } from "@paddock/api/maintenance";
import { expect, test } from "vitest";
import { holdLines } from "./explain.ts";

test.each([
  ["HOLD_PHASE_DRAINED", 0, true],
  ["HOLD_PHASE_DRAINED", 1, false],
  ["HOLD_PHASE_QUARANTINED", 1, true],
] as const)("%s with %i objects to run suggests `complete`: %s", (phase, runObjects, suggests) => {
  const request = MaintenanceRequest.create({ work: { runObjects } });
  const lines = holdLines(Hold.create({ node: "a", phase }), request);
  expect(lines.join("\n").includes("paddock maintenance complete a")).toBe(suggests);
});
