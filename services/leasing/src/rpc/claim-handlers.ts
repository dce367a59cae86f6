import { eventId } from "@paddock/events";
import { readPage, takePage } from "@paddock/runtime";
import { type Claim, claimKey } from "../domain/claim-index.ts";
import { putClaim, releaseClaim, standingOf } from "../domain/claims.ts";
import type { Fleet } from "../domain/fleet.ts";
import type { FleetStore } from "../store/fleet-store.ts";
import { claimMessage } from "../wire/messages.ts";
import { given } from "../wire/requests.ts";
import { type Handlers, mutate } from "./calls.ts";

export function claimHandlers(
  store: FleetStore,
): Handlers<"putClaims" | "releaseClaims" | "listClaims"> {
  return {
    async putClaims(request, call) {
      const owner = given(request.owner) ?? call.caller.name;
      const standings = await mutate(
        store,
        { method: "PutClaims", request, call },
        (tx) =>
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
        { dryRun: request.validateOnly },
      );
      const results = standings.map((standing) => {
        const { blocker } = standing;
        return { claim: claimMessage(standing), granted: !blocker, blocker };
      });
      return { results };
    },

    async releaseClaims(request, call) {
      const owner = given(request.owner) ?? call.caller.name;
      await mutate(store, { method: "ReleaseClaims", request, call }, (tx) => {
        for (const name of request.names) releaseClaim(tx, { owner, name });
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
