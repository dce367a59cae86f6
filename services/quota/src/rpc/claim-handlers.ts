import { durationToMs } from "@paddock/api/common";
import { eventId } from "@paddock/events";
import { parseVector } from "@paddock/resources";
import { causeOf, readPage, takePage } from "@paddock/runtime";
import { replayOf } from "@paddock/store";
import { type ClaimResult, putClaims, releaseClaims } from "../domain/claiming.ts";
import { claimsAfter } from "../domain/reports.ts";
import { toAmounts } from "../domain/resources.ts";
import { claimKey } from "../domain/rows.ts";
import { claimMessage, claimResultMessage } from "../wire/messages.ts";
import { accepted, type Handlers, type Parts } from "./calls.ts";

export function claimHandlers({
  store,
  counters,
}: Parts): Handlers<"putClaims" | "releaseClaims" | "listClaims"> {
  return {
    async putClaims(request, call) {
      const { caller } = call;
      const { validateOnly: dryRun } = request;
      const claims = request.claims.map(({ name, namespace, amounts, ttl }) => ({
        name,
        namespace,
        amounts: toAmounts(parseVector(amounts, "amounts")),
        ttlMs: ttl && durationToMs(ttl),
      }));
      const replay = dryRun ? undefined : replayOf(caller.name, "PutClaims", request);
      let replayed = true;
      const outcome = await store.decide(
        causeOf(call),
        (tx) => {
          replayed = false;
          return putClaims(tx, request.owner || caller.name, claims);
        },
        { replay, dryRun },
      );
      const results = accepted<ClaimResult[]>(outcome);
      if (!dryRun && !replayed) for (const result of results) counters.claim(result);
      return { results: results.map(claimResultMessage) };
    },

    async releaseClaims(request, call) {
      const owner = request.owner || call.caller.name;
      const replay = replayOf(call.caller.name, "ReleaseClaims", request);
      await store.decide(causeOf(call), (tx) => releaseClaims(tx, owner, request.names), {
        replay,
      });
      return {};
    },

    async listClaims(request) {
      const { owner, namespace } = request;
      const page = readPage(request, ["claims", owner, namespace]);
      return store.read((ledger, position) => {
        const later = claimsAfter(ledger, { owner, namespace }, page.after);
        const { items, nextPageToken } = takePage(page, later, claimKey);
        return { claims: items.map(claimMessage), nextPageToken, cursor: eventId(position) };
      });
    },
  };
}
