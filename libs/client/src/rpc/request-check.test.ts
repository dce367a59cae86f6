import { RevokeLeaseRequest } from "@paddock/api/leasing";
import { ApplySetRequest } from "@paddock/api/graph";
import { freePortBase } from "@paddock/testing";
import { expect, test } from "vitest";
import { testClient } from "../testing/index.ts";
import { checkRequest } from "./request-check.ts";

test.for([
  [
    { id: "a", dryRun: true },
    "dryRun: unknown field: the fields are requestId, id, notice, reason",
  ],
  [{ notice: { minutes: 5 } }, "notice.minutes: unknown field: the fields are seconds, nanos"],
  [{ notice: 300 }, "notice: must be an object, not a number"],
  [{ notice: "5m" }, "notice: must be an object, not a string"],
  [{ id: 7 }, "id: must be a string, not a number"],
  ["lease-1", "request: must be an object, not a string"],
])("refuses %j", ([request, message]) => {
  expect(() => checkRequest(RevokeLeaseRequest, request)).toThrow(message);
});

test.for([
  [{ manifests: "a.yaml" }, "manifests: must be an array, not a string"],
  [{ manifests: [{ json: "{}" }, "{}"] }, "manifests[1]: must be an object, not a string"],
  [{ manifests: [{ yaml: "{}" }] }, "manifests[0].yaml: unknown field"],
])("looks into lists: %j", ([request, message]) => {
  expect(() => checkRequest(ApplySetRequest, request)).toThrow(message);
});

test("takes null and undefined as left out", () => {
  const request = { id: "a", notice: null, reason: null, other: undefined };
  expect(() => checkRequest(RevokeLeaseRequest, request)).not.toThrow();
});

test("calls, streams and helpers reject with the field, and need no server for it", async () => {
  const { leasing, maintenance, graph } = testClient(await freePortBase(), { retryForMs: 0 });
  const refusal = (field) => ({ reason: "INVALID_FIELD", details: { field } });
  const request = maintenance.requestMaintenance({ nodes: ["a"], dryRun: true });
  await expect(request).rejects.toMatchObject(refusal("dryRun"));
  await expect(graph.apply({ namspace: "shop" })).rejects.toMatchObject(refusal("namspace"));
  const events = leasing.watch({ since: "earliest" });
  await expect(events.next()).rejects.toMatchObject(refusal("since"));
});
