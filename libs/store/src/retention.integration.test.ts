import { describe, expect, test } from "vitest";
import { ANN_PUTS, EDITS, ENGINES, newLocation, openNotebook } from "../test/notebook.ts";
import { replayOf, type Retention, type Store } from "./index.ts";
import { REPLAY_RETENTION_MS } from "./replay.ts";
import { OWN_RETENTION, trimOldest } from "./retention.ts";

async function trim(store: Store, rule: Retention, nowMs: number): Promise<void> {
  while (await store.query((db) => trimOldest(db, rule, nowMs)));
}

const many = Array.from({ length: 2500 }, () => 0);
const cases = [
  { rule: "an empty log stays empty", times: [], kept: [] },
  { rule: "an entry goes when it is as old as the limit", times: [89, 90, 91], kept: [3] },
  { rule: "an old entry behind a young one stays", times: [1, 95, 2, 96], kept: [2, 3, 4] },
  { rule: "only the last few stay", times: [95, 95, 95, 95], keepLast: 2, kept: [3, 4] },
  { rule: "a long backlog goes in several turns", times: [...many, 95], kept: [2501] },
];

describe.each(ENGINES)("%s", (engine) => {
  test.each(cases)("$rule", async ({ times, keepLast, kept }) => {
    const { store, edits } = await openNotebook(await newLocation(engine));
    await store.write((tx) => {
      for (const time of times) tx.append(EDITS, { number: tx.nextSequence(), time, note: null });
    });
    const rule = { table: "edits", orderColumn: "number", timeColumn: "time", keepMs: 10 };
    await trim(store, { ...rule, keepLast }, 100);
    expect(await edits()).toEqual(kept);
  });

  test("a request id is remembered for the replay window, and no longer", async () => {
    const { store, set } = await openNotebook(await newLocation(engine));
    const startMs = await store.write((tx) => tx.nowMs);
    const sendAfter = async (ms: number) => {
      for (const rule of OWN_RETENTION) await trim(store, rule, startMs + ms);
      return store.write(set("a", "x"), {
        replay: replayOf({ call: ANN_PUTS, request: { requestId: "r" } }),
      });
    };
    expect(await sendAfter(0)).toBe(1);
    expect(await sendAfter(REPLAY_RETENTION_MS - 1)).toBe(1);
    expect(await sendAfter(REPLAY_RETENTION_MS)).toBe(2);
  });
});
