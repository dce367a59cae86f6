import { durationToMs } from "@paddock/api/common";
import { eventId } from "@paddock/events";
import { parseVector } from "@paddock/resources";
import { type Call, causeOf, isAnonymous, isLocal, readPage, takePage } from "@paddock/runtime";
import { replayOf } from "@paddock/store";
import { type ClaimResult, putClaims, releaseClaims } from "../domain/claiming.ts";
import { refuse, type Refused } from "../domain/refusals.ts";
import { claimsAfter } from "../domain/reports.ts";
import { toAmounts } from "../domain/resources.ts";
import { claimKey } from "../domain/rows.ts";
import type { Transaction } from "../domain/transaction.ts";
import { claimMessage, claimResultMessage } from "../wire/messages.ts";
import { accepted, type Handlers, type Parts } from "./calls.ts";

export function claimHandlers({
  store,
  counters,
}: Parts): Handlers<"putClaims" | "releaseClaims" | "listClaims"> {
  return {
    async putClaims(request, call) {
      const { caller } = call;
      const owner = await ownerFor(request, call);
      const { validateOnly: dryRun } = request;
      const claims = request.claims.map(({ name, namespace, amounts, ttl, held }) => ({
        name,
        held,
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
          const names = claims.map(({ name }) => name);
          return refuseAnonymous(tx, owner, names) ?? putClaims(tx, owner, claims);
        },
        { replay, dryRun },
      );
      const results = accepted<ClaimResult[]>(outcome);
      if (!dryRun && !replayed) for (const result of results) counters.claim(result);
      return { results: results.map(claimResultMessage) };
    },

    async releaseClaims(request, call) {
      const owner = await ownerFor(request, call);
      const { names } = request;
      const replay = replayOf(call.caller.name, "ReleaseClaims", request);
      const refusal = await store.decide(
        causeOf(call),
        (tx) => refuseAnonymous(tx, owner, names) ?? releaseClaims(tx, owner, names),
        { replay },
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

/** The permission names the owner, so a service keeps its claims when its own identity changes. */
async function ownerFor({ owner }: { owner: string }, call: Call): Promise<string> {
  const { caller } = call;
  if (owner === "" || owner === caller.name) return caller.name;
  if (!isAnonymous(caller)) await call.require({ resource: "claims", verb: "manage", name: owner });
  return owner;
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
    if (!author || isAnonymous(author) || isLocal(author)) continue;
    const message = `claim ${owner}/${name} was put with credentials, so it needs them to change`;
    return refuse("NOT_OWNER", message, { owner, claim: name });
  }
  return undefined;
}
