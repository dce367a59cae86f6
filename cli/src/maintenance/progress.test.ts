import { Hold, MaintenanceRequest } from "@paddock/api/maintenance";
import { expect, test } from "vitest";
import { RolloutView } from "./progress.ts";

function viewing(format, worker?) {
  const shown = { stdout: "", stderr: "" };
  const stream = (name) => ({ write: (text) => (shown[name] += text) });
  const view = new RolloutView(
    { stdout: stream("stdout"), stderr: stream("stderr") },
    format,
    worker,
  );
  const update = (progress, ...holds) =>
    view.update(
      MaintenanceRequest.create({ progress: { total: 3, ...progress } }),
      holds.map((hold) => Hold.create({ attempt: 1, ...hold })),
    );
  return { view, shown, update };
}

const drained = (node, more?) => ({ node, phase: "HOLD_PHASE_DRAINED", ...more });

test("--wait prints each drained node once, and never one that is back in service", () => {
  const { shown, update } = viewing("table");
  update(
    { succeeded: 1, drained: 1, queued: 1 },
    { node: "a", phase: "HOLD_PHASE_SUCCEEDED" },
    drained("b"),
  );
  update({ succeeded: 1, drained: 1, queued: 1 }, drained("b"));
  expect(shown).toEqual({
    stdout: "b\n",
    stderr: "1/3 done, 1 drained; the rest wait for `paddock maintenance complete NODE`\n",
  });
});

test("it says what a node waits for, and who else has one in hand", () => {
  const { shown, update } = viewing("table", "me:1");
  const blocker = { reason: "PDB", message: "pod shop/db cannot be evicted" };
  update({}, { node: "a", phase: "HOLD_PHASE_WAITING", blocker });
  const leased = { reason: "RESOURCE_HELD", message: "a is leased to ann" };
  update({}, { node: "a", phase: "HOLD_PHASE_WAITING", blocker: leased });
  update({ drained: 1 }, drained("a", { assignment: { worker: "me:1#x" } }));
  update({ drained: 1 }, drained("a", { assignment: { worker: "me:12#y" } }));
  expect(shown.stderr.split("\n")).toEqual([
    "0/3 done; a: pod shop/db cannot be evicted",
    "0/3 done; a is leased to ann",
    "0/3 done, 1 drained",
    "0/3 done, 1 drained; a is in the hands of me:12#y",
    "",
  ]);
});

test("with -o json, stdout has a hold on each line and none of the command's output", () => {
  const { view, shown, update } = viewing("json", "me:1");
  update({});
  view.relay("a", "\u001b[31mred\u001b[0m\b", "stdout");
  update({ succeeded: 1 }, { node: "a", phase: "HOLD_PHASE_SUCCEEDED", completion: {} });
  expect(JSON.parse(shown.stdout)).toMatchObject({ node: "a", phase: "HOLD_PHASE_SUCCEEDED" });
  expect(shown.stderr).toContain("a | red\\u0008\n");
});
