import { setImmediate } from "node:timers/promises";
import type { WatchRunRequest, WatchRunResponse } from "@paddock/api/graph";
import { eventId } from "@paddock/events";
import { type Call, causeOf, invalidField, readPage, takePage, Wakeup } from "@paddock/runtime";
import { cancelRun } from "../domain/lifecycle.ts";
import { mayCancel, mayRead, notYourRun } from "../domain/ownership.ts";
import type { Blocker, Run } from "../domain/run.ts";
import { endedRuns } from "../store/ended-runs.ts";
import { readChanges } from "../store/vertices.ts";
import { runMessage, vertexMessage } from "../wire/messages.ts";
import { readableRun, standingOf } from "./access.ts";
import { accepted, type Backends, type Handlers } from "./calls.ts";

const CHANGES_PER_MESSAGE = 500;

export function runHandlers(
  backends: Backends,
): Handlers<"getRun" | "listRuns" | "watchRun" | "cancelRun"> {
  const { store } = backends;
  return {
    async getRun({ id }, call) {
      const { run, blocker } = await readableRun(store, await standingOf(call), id);
      return { run: runMessage(run, blocker) };
    },

    watchRun: (request, call) => watchRun(backends, request, call),

    // Cancelling twice is cancelling once, so the request id needs no replay.
    async cancelRun({ id }, call) {
      const who = await standingOf(call);
      if (!mayCancel(who, accepted(await store.findRun(id)).run)) accepted(notYourRun(id));
      await store.decide((tx) => cancelRun(tx, id, causeOf(call)));
      const { run, blocker } = accepted(await store.findRun(id));
      return { run: runMessage(run, blocker) };
    },

    async listRuns(request, call) {
      const who = await standingOf(call);
      const readable = (run: Run): boolean => mayRead(who, run);
      const { name, unfinished } = request;
      const page = readPage(request, { name, unfinished });
      const before = Number(page.after ?? Number.MAX_SAFE_INTEGER);
      const { live, cursor } = await store.read((ledger, position) => ({
        cursor: eventId(position),
        live: ledger
          .queue()
          .filter((run) => run.number < before && (name === "" || run.name === name))
          .filter(readable)
          .slice(-page.size - 1)
          .map((run) => ({ run, blocker: ledger.blocker(run) })),
      }));
      const ended = unfinished
        ? []
        : await endedRuns(store.core, { name, before, limit: page.size + 1 }, readable);
      // One that ended between the two readings is in both.
      const found = new Map<number, { run: Run; blocker?: Blocker }>();
      for (const each of [...live, ...ended.map((run) => ({ run }))])
        found.set(each.run.number, each);
      const newestFirst = [...found.values()].toSorted((a, b) => b.run.number - a.run.number);
      const { items, nextPageToken } = takePage(page, newestFirst, ({ run }) => `${run.number}`);
      return {
        runs: items.map(({ run, blocker }) => runMessage(run, blocker)),
        nextPageToken,
        cursor,
      };
    },
  };
}

/** Reads from the store alone, so any replica can serve it, and a slow reader costs no memory. */
async function* watchRun(
  { store, clock }: Backends,
  { id, cursor, omitVertices }: WatchRunRequest,
  call: Call,
): AsyncGenerator<WatchRunResponse> {
  const { signal } = call;
  const committed = new Wakeup(clock);
  const unsubscribe = store.onCommit(committed.ring);
  try {
    let serial = Number(cursor);
    let sent = "";
    while (!signal.aborted) {
      const { run, blocker } = await readableRun(store, await standingOf(call), id);
      if (serial > run.changes) throw invalidField("cursor", "does not belong to this run");
      const upTo = omitVertices ? run.changes : Math.min(run.changes, serial + CHANGES_PER_MESSAGE);
      const vertices =
        omitVertices || upTo === serial
          ? []
          : await store.query((db) => readChanges(db, run, serial, upTo));
      serial = upTo;
      const behind = serial < run.changes;
      const shown: Run = behind ? { ...run, state: "RUNNING", endedAtMs: undefined } : run;
      const message = { run: runMessage(shown, blocker), cursor: `${serial}` };
      const state = JSON.stringify(message);
      if (state !== sent) yield { ...message, vertices: vertices.map(vertexMessage) };
      if (shown.endedAtMs !== undefined) return;
      sent = state;
      await (behind ? setImmediate() : committed.wait(signal));
    }
  } finally {
    unsubscribe();
  }
}
