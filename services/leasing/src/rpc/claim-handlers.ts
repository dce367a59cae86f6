import { eventId } from "@paddock/events";
import { claimOwner, isAnonymous, isAuthenticated, readPage, takePage } from "@paddock/runtime";
import { type Claim, claimKey } from "../domain/claim-index.ts";
import { putClaim, releaseClaim, standingOf } from "../domain/claims.ts";
import type { Fleet } from "../domain/fleet.ts";
import { isOwnLease } from "../domain/lease.ts";
import { checkReachOn } from "../domain/reach.ts";
import { refuse, type Refused } from "../domain/refusals.ts";
import type { Transaction } from "../domain/transaction.ts";
import { claimMessage } from "../wire/messages.ts";
import { type Backends, type Handlers, mutate } from "./calls.ts";

export function claimHandlers({
  store,
}: Backends): Handlers<"putClaims" | "releaseClaims" | "listClaims"> {
  return {
    async putClaims(request, call) {
      const owner = await claimOwner(call, request.owner);
      const standings = await mutate(
        store,
        { request, call },
        (tx) =>
          checkAnonymous(tx, owner, request.claims) ??
          request.claims.map(({ name, resource, reason, ref, revokeTime, wait }) => {
            const wanted = {
              owner,
              name,
              resource,
              reason,
              ref,
              revokeAtMs: revokeTime?.getTime(),
            };
            return putClaim(tx, wanted, { wait });
          }),
      );
      const results = standings.map((standing) => {
        const { blocker } = standing;
        return { claim: claimMessage(standing), granted: !blocker, blocker };
      });
      return { results };
    },

    async releaseClaims(request, call) {
      const owner = await claimOwner(call, request.owner);
      await mutate(store, { request, call }, (tx) => {
        const claims = request.names.map((name) => ({ owner, name }));
        const refusal = checkAnonymous(tx, owner, claims);
        if (!refusal) for (const claim of claims) releaseClaim(tx, claim);
        return refusal;
      });
      return {};
    },

    listClaims(request) {
      const { owner } = request;
      const page = readPage(request, { owner });
      function* claims(fleet: Fleet): Generator<Claim> {
        for (const key of fleet.claimed.keys.after(page.after)) {
          const claim = fleet.claims.get(key);
          if (claim && (owner === "" || claim.owner === owner)) yield claim;
        }
      }
      return store.read((fleet, position) => {
        const { items, nextPageToken } = takePage(page, claims(fleet), claimKey);
        const views = items.map((claim) => claimMessage(standingOf(fleet, claim)));
        return { claims: views, nextPageToken, cursor: eventId(position) };
      });
    },
  };
}

/** An anonymous caller neither changes an authenticated caller's claim, nor gives it notice. */
function checkAnonymous(
  { fleet, cause: { caller } }: Transaction,
  owner: string,
  claims: readonly { name: string; resource?: string }[],
): Refused | undefined {
  for (const { name, resource = "" } of isAnonymous(caller) ? claims : []) {
    const old = fleet.claims.get(claimKey({ owner, name }));
    if (old && isAuthenticated(old.cause.caller)) {
      return refuse("NOT_OWNER", `claim "${name}" is an authenticated caller's: give credentials`);
    }
    const refusal = checkReachOn(
      fleet,
      resource,
      (lease) => isOwnLease(lease) || !isAuthenticated(lease.caller),
    );
    if (refusal) return refusal;
  }
  return undefined;
}
