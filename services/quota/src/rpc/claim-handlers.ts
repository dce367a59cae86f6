import { durationToMs } from "@paddock/api/common";
import { eventId } from "@paddock/events";
import { parseVector } from "@paddock/resources";
import {
  causeOf,
  claimOwner,
  isAnonymous,
  isAuthenticated,
  readPage,
  takePage,
} from "@paddock/runtime";
import { writeOptionsOf } from "@paddock/store";
import { type ClaimResult, putClaims, releaseClaims } from "../domain/claiming.ts";
import { refuse, type Refused } from "../domain/refusals.ts";
import { claimsAfter } from "../domain/reports.ts";
import { toAmounts } from "../domain/resources.ts";
import { claimKey } from "../domain/rows.ts";
import type { Transaction } from "../domain/transaction.ts";
import { claimMessage, claimResultMessage } from "../wire/messages.ts";
import { accepted, type Handlers, type Backends } from "./calls.ts";

export function claimHandlers({
  store,
  counters,
}: Backends): Handlers<"putClaims" | "releaseClaims" | "listClaims"> {
  return {
    async putClaims(request, call) {
      const owner = await claimOwner(call, request.owner);
      const claims = request.claims.map(({ name, namespace, amounts, ttl, held }) => ({
        name,
        held,
        namespace,
        amounts: toAmounts(parseVector(amounts, "amounts")),
        ttlMs: ttl && durationToMs(ttl),
      }));
      let replayed = true;
      const outcome = await store.decide(
        causeOf(call),
        (tx) => {
          replayed = false;
          const names = claims.map(({ name }) => name);
          return refuseAnonymous(tx, owner, names) ?? putClaims(tx, owner, claims);
        },
        writeOptionsOf({ request, call }),
      );
      const results = accepted<ClaimResult[]>(outcome);
      if (!request.validateOnly && !replayed) for (const result of results) counters.claim(result);
      return { results: results.map(claimResultMessage) };
    },

    async releaseClaims(request, call) {
      const owner = await claimOwner(call, request.owner);
      const { names } = request;
      const refusal = await store.decide(
        causeOf(call),
        (tx) => refuseAnonymous(tx, owner, names) ?? releaseClaims(tx, owner, names),
        writeOptionsOf({ request, call }),
      );
      accepted(refusal);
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

/** Anonymous callers cannot be told apart, so they share all that was put without credentials. */
function refuseAnonymous(
  { ledger, caller }: Transaction,
  owner: string,
  names: readonly string[],
): Refused | undefined {
  if (!isAnonymous(caller)) return undefined;
  for (const name of names) {
    const author = ledger.claims.get(claimKey({ owner, name }))?.caller;
    if (!author || !isAuthenticated(author)) continue;
    const message = `claim ${owner}/${name} was put with credentials, so it needs them to change`;
    return refuse("NOT_OWNER", message, { owner, claim: name });
  }
  return undefined;
}
