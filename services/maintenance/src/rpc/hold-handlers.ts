import { durationToMs } from "@paddock/api/common";
import type * as Api from "@paddock/api/maintenance";
import { readPage, takePage, Wakeup } from "@paddock/runtime";
import { writeOptionsOf } from "@paddock/store";
import type { Ledger } from "../domain/ledger.ts";
import { refuseStranger } from "../domain/requests/actor.ts";
import { isRefused, requestNotFound } from "../domain/requests/refusals.ts";
import type { Hold } from "../domain/requests/request.ts";
import { holdBlocker } from "../domain/requests/rollout.ts";
import { assign, complete, giveUp } from "../domain/requests/work.ts";
import { holdPhase } from "../wire/enums.ts";
import { holdMessage } from "../wire/requests.ts";
import { accepted, type Backends, type Handlers } from "./calls.ts";
import { actorOf, requireRecovered } from "./access.ts";
import { liveRequest, refuseAbsent, viewEndedHolds, viewRequest } from "./views.ts";

const ASSIGNMENT_TTL_MS = 60_000;
const HOLDS_PER_MESSAGE = 500;

export function holdHandlers(
  backends: Backends,
): Handlers<"listHolds" | "watchHolds" | "assignNodes" | "completeNodes"> {
  const { store } = backends;
  return {
    watchHolds: ({ request }, { signal }) => watchHolds(backends, request, signal),

    async listHolds(asked) {
      await requireRecovered(store);
      const { request: id, phases } = asked;
      const page = readPage(asked, { id, phases });
      const wanted = (phase: Api.HoldPhase, index: number): boolean =>
        index > Number(page.after ?? -1) && (phases.length === 0 || phases.includes(phase));
      const live = await store.read(({ book }) => {
        if (!book.requests.get(id)) return undefined;
        const holds: (readonly [number, Api.Hold])[] = [];
        for (const hold of book.holdsAfter(id, Number(page.after ?? -1))) {
          if (!wanted(holdPhase(hold.phase), hold.index)) continue;
          holds.push([hold.index, holdMessage(hold, holdBlocker(book, hold))]);
          if (holds.length > page.size) break;
        }
        return holds;
      });
      const found =
        live ??
        [...(await viewEndedHolds(store, id)).entries()].filter(([index, { phase }]) =>
          wanted(phase, index),
        );
      const { items, nextPageToken } = takePage(page, found, ([index]) => `${index}`);
      return { holds: items.map(([, hold]) => hold), nextPageToken };
    },

    // A replayed answer could promise a node that has since gone to another worker.
    async assignNodes(asked, call) {
      const actor = await actorOf(store, call);
      const ttlMs = asked.ttl ? durationToMs(asked.ttl) : ASSIGNMENT_TTL_MS;
      const outcome = await store.decide((tx) => {
        const request = tx.book.requests.get(asked.request);
        if (!request) return undefined;
        const stranger = refuseStranger(request, actor);
        if (stranger) return stranger;
        if (!asked.release) return assign(tx, asked, ttlMs);
        giveUp(tx, asked);
        return [];
      });
      const holds = accepted<Hold[] | undefined>(outcome);
      // A request that has ended has nothing to assign, but one that never was is an error.
      if (!holds) await viewRequest(store, asked.request);
      return { holds: (holds ?? []).map((hold) => holdMessage(hold)) };
    },

    async completeNodes(asked, call) {
      const { nodes, request, owner, failure, worker } = asked;
      const actor = await actorOf(store, call);
      const by = request === "" ? { owner: owner || call.caller.name } : { request };
      const report = {
        nodes,
        by,
        failure: failure || undefined,
        worker: worker || undefined,
        ...actor,
      };
      const holds = await store.decide(
        (tx) =>
          request === "" || tx.book.requests.get(request)
            ? complete(tx, report)
            : requestNotFound(request),
        writeOptionsOf({ request: asked, call }),
      );
      if (isRefused(holds) && holds.reason === "REQUEST_NOT_FOUND") {
        await refuseAbsent(store, request);
      }
      return { holds: accepted(holds).map((hold) => holdMessage(hold)) };
    },
  };
}

interface News {
  readonly request: Api.MaintenanceRequest;
  readonly holds: readonly Api.Hold[];
}

/** Reads from the store alone, so any replica can serve it, and a slow reader builds no backlog. */
async function* watchHolds(
  { store, clock }: Backends,
  id: string,
  signal: AbortSignal,
): AsyncGenerator<Api.WatchHoldsResponse> {
  await requireRecovered(store);
  const committed = new Wakeup(clock);
  const unsubscribe = store.onCommit(committed.ring);
  const sent: Sent = { version: 0, holds: new Map() };
  let sentRequest = "";
  try {
    while (!signal.aborted) {
      const news = await store.read((ledger) => newsOf(ledger, id, sent));
      if (!news) {
        const request = await viewRequest(store, id);
        yield* inMessages({ request, holds: await viewEndedHolds(store, id) });
        return;
      }
      const request = JSON.stringify(news.request);
      if (news.holds.length > 0 || request !== sentRequest) yield* inMessages(news);
      sentRequest = request;
      await committed.wait(signal);
    }
  } finally {
    unsubscribe();
  }
}

interface Sent {
  /** The book's. */
  version: number;
  readonly holds: Map<string, { readonly hold: Hold; readonly why: string | undefined }>;
}

/** Rows are replaced rather than changed, so one that is the same object has no news. */
function newsOf(ledger: Ledger, id: string, sent: Sent): News | undefined {
  const { book } = ledger;
  const request = book.requests.get(id);
  if (!request) return undefined;
  const holds: Api.Hold[] = [];
  // What blocks a waiting hold can change while its row does not.
  const candidates = [...book.changedSince(id, sent.version), ...book.holdsIn(id, "waiting")];
  sent.version = book.version;
  for (const hold of candidates.sort((a, b) => a.index - b.index)) {
    const blocker = hold.phase === "queued" ? undefined : holdBlocker(book, hold);
    const before = sent.holds.get(hold.node);
    if (before?.hold === hold && before.why === blocker?.message) continue;
    sent.holds.set(hold.node, { hold, why: blocker?.message });
    holds.push(holdMessage(hold, blocker));
  }
  return { request: liveRequest(ledger, request), holds };
}

function* inMessages({ request, holds }: News): Generator<Api.WatchHoldsResponse> {
  let start = 0;
  for (; start + HOLDS_PER_MESSAGE < holds.length; start += HOLDS_PER_MESSAGE) {
    yield { request: undefined, holds: holds.slice(start, start + HOLDS_PER_MESSAGE) };
  }
  yield { request, holds: holds.slice(start) };
}
