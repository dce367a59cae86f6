import { MaintenanceRequest } from "@paddock/api/maintenance";
import type { MaintenanceClient } from "@paddock/client";
import { expect, test } from "vitest";
import { describeOverlaps } from "./overlap.ts";

function serving(requests, holds) {
  const nodes = Object.entries<string[]>(holds).map(([name, ids]) => ({
    name,
    holds: ids.map((request) => ({ request })),
  }));
  const client: unknown = {
    listRequests: async () => ({ requests, nextPageToken: "" }),
    listNodes: async () => ({ nodes, nextPageToken: "" }),
  };
  return client as MaintenanceClient;
}

test("names the owner's other requests for the same nodes, but none that is being cancelled", async () => {
  const made = MaintenanceRequest.create({ id: "new", owner: "ann" });
  const maintenance = serving(
    [
      made,
      { id: "first", reason: "disk" },
      { id: "elsewhere", reason: "fan" },
      { id: "leaving", reason: "BIOS", cancellation: {} },
    ],
    { a: ["first", "leaving", "bobs", "new"], b: ["new"], c: ["elsewhere", "first"] },
  );
  expect(await describeOverlaps(maintenance, made, ["a", "b"])).toEqual([
    expect.stringMatching(/"disk" also has a, .*paddock maintenance cancel first$/),
  ]);
});
