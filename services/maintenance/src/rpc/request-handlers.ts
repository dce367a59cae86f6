import type { MaintenanceRequest } from "@paddock/api/maintenance";
import { eventId } from "@paddock/events";
import { causeOf, readPage, requireIdentity, takePage, timeOrderedId } from "@paddock/runtime";
import { writeOptionsOf } from "@paddock/store";
import { isRefused } from "../domain/requests/refusals.ts";
import {
  type Candidate,
  checkBundles,
  chooseNodes,
  findTwin,
  submit,
} from "../domain/requests/submit.ts";
import type { Inspector } from "../reconciler/inspector.ts";
import { endedRequests } from "../store/ended-requests.ts";
import { requestMessage } from "../wire/requests.ts";
import { termsOf } from "../wire/submission.ts";
import { accepted, type Backends, type Handlers, requireCluster, selectorOf } from "./calls.ts";
import { requireRecovered } from "./access.ts";
import { liveRequest, viewRequest } from "./views.ts";

export function requestHandlers({
  store,
  inspector,
  clock,
}: Backends): Handlers<"requestMaintenance" | "getRequest" | "listRequests"> {
  return {
    async requestMaintenance(asked, call) {
      if (!asked.validateOnly) requireIdentity(call);
      requireCluster(inspector);
      await requireRecovered(store);
      const { selector: text, reuse, validateOnly } = asked;
      const selector = text === "" ? undefined : { text, parsed: selectorOf(text) };
      const terms = { ...termsOf(asked, call.caller.name), ...causeOf(call) };
      const fleet = candidates(inspector, asked);
      const found = chooseNodes(fleet, asked.nodes, selector);
      const chosen = isRefused(found) ? found : checkBundles(fleet, found, terms);
      const outcome = await store.decide(
        (tx) => {
          // Before the nodes are judged: the work so far may have changed what the selector matches.
          const twin = reuse ? findTwin(tx, terms) : undefined;
          const id = timeOrderedId(clock.now());
          const request =
            twin ?? (isRefused(chosen) ? chosen : submit(tx, { ...terms, id, nodes: chosen }));
          if (isRefused(request)) return request;
          const nodes = tx.book.holdsOf(request.id).map(({ node }) => node);
          const preview = validateOnly && !twin ? liveRequest(tx.ledger, request) : undefined;
          return { id: request.id, nodes, reused: twin !== undefined, preview };
        },
        writeOptionsOf({ request: asked, call }),
      );
      const { id, nodes, reused, preview } = accepted(outcome);
      const request = preview
        ? { ...preview, id: "", blocker: undefined }
        : await viewRequest(store, id);
      return { request, nodes, reused };
    },

    getRequest: async ({ id }) => ({ request: await viewRequest(store, id) }),

    async listRequests(asked) {
      const { owner, unfinished } = asked;
      const page = readPage(asked, { owner, unfinished });
      const before = Number(page.after ?? Number.MAX_SAFE_INTEGER);
      const limit = page.size + 1;
      const found = new Map<number, MaintenanceRequest>();
      const cursor = await store.read((ledger, position) => {
        const live = [...ledger.book.requests.values()]
          .filter((request) => request.number < before && (owner === "" || request.owner === owner))
          .sort((a, b) => b.number - a.number);
        for (const each of live.slice(0, limit)) found.set(each.number, liveRequest(ledger, each));
        return eventId(position);
      });
      const ended = unfinished
        ? []
        : await store.query((db) => endedRequests(db, { owner, before, limit }));
      // One that ended between the two readings is in both.
      for (const { request, progress } of ended) {
        found.set(request.number, requestMessage(request, progress));
      }
      const newestFirst = [...found].sort(([a], [b]) => b - a);
      const { items, nextPageToken } = takePage(page, newestFirst, ([number]) => `${number}`);
      return { requests: items.map(([, request]) => request), nextPageToken, cursor };
    },
  };
}

function candidates(
  { fleet }: Inspector,
  { nodes, selector }: { nodes: readonly string[]; selector: string },
): Map<string, Candidate> {
  const views =
    selector === "" ? nodes.flatMap((name) => fleet.get(name) ?? []) : [...fleet.nodes()];
  return new Map(
    views.map(({ name, labels }) => [
      name,
      { labels, down: fleet.isDown(name), runsPaddock: fleet.runsPaddock(name) },
    ]),
  );
}
