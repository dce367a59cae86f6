import { PaddockError, RunError } from "@paddock/client";
import { expect, test } from "vitest";
import { applyBundle } from "./run.ts";

const failed = (reason) => new RunError({ run: { id: "1", failure: { reason } }, vertices: [] });
const refused = (code, reason = code) => new PaddockError(code, reason, "no");

/** Applies a bundle to a graph service that first answers with `error`, and then succeeds. */
async function applyAfter(error) {
  const [requests, blockers] = [[], []];
  const apply = async (request) => {
    if (requests.push(request) === 1) throw error;
  };
  await applyBundle(
    { apply },
    { set: "s", runAs: { name: "sa" }, timeoutMs: 1, manifests: [] },
    { signal: new AbortController().signal, onBlocker: ({ reason }) => blockers.push(reason) },
  );
  return { requests, blockers };
}

test.concurrent.each([
  ["a restore failed it", failed("RESTORED"), "GRAPH_UNAVAILABLE"],
  ["a restore lost it", refused("NOT_FOUND", "RUN_NOT_FOUND"), "GRAPH_UNAVAILABLE"],
  ["the service lacks its role", refused("PERMISSION_DENIED"), "GRAPH_REFUSED_CREDENTIALS"],
])("a run is sent again if %s", async (_, error, blocker) => {
  const { requests, blockers } = await applyAfter(error);
  expect(blockers).toEqual([blocker]);
  expect(requests.map(({ options }) => options.runAs.name)).toEqual(["sa", "sa"]);
});

test.each([failed("FORBIDDEN"), refused("PERMISSION_DENIED", "RUN_AS_DENIED")])(
  "the work fails on $reason",
  (error) => expect(applyAfter(error)).rejects.toBe(error),
);
