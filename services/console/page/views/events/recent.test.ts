import { expect, test } from "vitest";
import { recentOf } from "./recent.ts";

/** Reads from a service whose latest event is `present`, and that goes on to have more. */
async function cursorsRead(start, present) {
  async function* watch(cursor) {
    for (let at = cursor === "recent" ? start : present; ; at += 1) yield { cursor: String(at) };
  }
  const cursors = [];
  for await (const { cursor } of recentOf(watch)) cursors.push(Number(cursor));
  return [cursors[0], cursors.at(-1)];
}

test.each([
  ["nothing has happened", 0, 0, 0],
  ["a little has", 0, 3, 3],
  ["more than is recent has", 800, 1000, 1000],
  ["the present went by between the two calls", 1100, 1000, 1300],
])("the past ends when %s", async (_name, start, present, last) => {
  expect(await cursorsRead(start, present)).toEqual([start, last]);
});
