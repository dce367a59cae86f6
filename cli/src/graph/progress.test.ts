import { Run, Vertex } from "@paddock/api/graph";
import { ManualClock } from "@paddock/testing";
import { expect, test } from "vitest";
import { ProgressView } from "./progress.ts";

const running = (succeeded, total) =>
  Run.fromPartial({
    state: "RUN_STATE_RUNNING",
    progress: { total, succeeded, created: succeeded },
  });
const vertex = (index, fields) => Vertex.fromPartial({ index, id: `Job/j${index}`, ...fields });
const done = (index, outcome = "OUTCOME_CREATED") =>
  vertex(index, { state: "VERTEX_STATE_SUCCEEDED", outcome });
const waiting = (index, message) =>
  vertex(index, { state: "VERTEX_STATE_WAITING", blocker: { message } });

function viewOn(isTTY) {
  const clock = new ManualClock();
  let text = "";
  const view = new ProgressView({ isTTY, write: (more) => (text += more) }, clock, "xterm");
  return { view, clock, written: () => text };
}

test("a log gets a plain line for each change and wait, once, and none for what is unchanged", () => {
  const { view, written } = viewOn(false);
  const changed = [done(0), done(1, "OUTCOME_UNCHANGED"), waiting(2, "0 of 1\u001b[2J")];
  view.update(running(2, 3), changed);
  view.update(running(2, 3), changed);
  view.close();
  expect(written()).toBe("Job/j0 created\nJob/j2 waiting: 0 of 1\\u001b[2J\n");
});

test("20,000 objects do not flood a log, which still hears what the run waits for", () => {
  const { view, clock, written } = viewOn(false);
  for (let index = 0; index < 19_999; index++) {
    view.update(running(index + 1, 20_000), [done(index)]);
    clock.advance(1);
  }
  view.update(running(19_999, 20_000), [waiting(19_999, "not complete")]);
  clock.advance(60_000);
  const lines = written().trimEnd().split("\n");
  expect(lines.length).toBeLessThan(210);
  expect(lines.at(-1)).toBe("19999/20000 done; 1 waiting, Job/j19999: not complete");
});

test("a terminal gets one live line, which is erased before others and at the end", () => {
  const { view, clock, written } = viewOn(true);
  view.update(running(0, 1), [waiting(0, "not complete")]);
  clock.advance(100);
  view.update(running(1, 1), [done(0)]);
  clock.advance(100);
  view.close();
  expect(written().split("\r\u001b[K")).toEqual([
    "",
    "0/1 done; 1 waiting, Job/j0: not complete",
    "Job/j0 created\n",
    "1/1 done; 1 created",
    "",
  ]);
});
