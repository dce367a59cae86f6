import type * as api from "@paddock/api/capacity";
import { pageOf } from "@paddock/capacity-model/answers";
import { eventId } from "@paddock/events";
import { type Call, causeOf, claimOwner, requireIdentity } from "@paddock/runtime";
import type { Backends } from "../backends.ts";
import { syncLeaseTaint, tryToTake } from "../cluster/lease-taints.ts";
import { type ClaimResult, putClaims, releaseClaims, settlePin } from "../domain/claims.ts";
import { nodeOf, pairKey, type Registry } from "../domain/registry.ts";
import { type Claim, hasLapsed } from "../domain/rows.ts";
import type { Transaction } from "../domain/transaction.ts";
import { claimMessage } from "../wire/messages.ts";
import { claimRequestOf } from "../wire/requests.ts";
import {
  accepted,
  type Handlers,
  mutate,
  once,
  requireRecovered,
  requireView,
  rethrow,
} from "./calls.ts";

/** The leader takes a taint off anyway, so a caller is not kept waiting long for it. */
const UNTAINT_TIMEOUT_MS = 3000;

export function claimHandlers(
  backends: Backends,
): Handlers<"putClaims" | "releaseClaims" | "listClaims"> {
  const { store, clock } = backends;
  return {
    async putClaims(request, call) {
      const { validateOnly } = request;
      requireIdentity(call);
      const owner = await claimOwner(call, request.owner);
      const claims = request.claims.map(claimRequestOf);
      const mutation = { request, call };
      const decision = (tx: Transaction) => putClaims(tx, owner, claims);
      const decideAndConfirm = async (): Promise<ClaimResult[]> => {
        const decided = accepted(await store.decide(causeOf(call), decision));
        return Promise.all(decided.map((result) => confirm(backends, result, call)));
      };
      requireView(backends);
      requireRecovered(backends);
      const results = await (!validateOnly && claims.some(({ pin }) => pin?.holder)
        ? once(backends, mutation, decideAndConfirm)
        : mutate(backends, mutation, decision));
      return { results: results.map(resultMessage) };
    },

    async releaseClaims(request, call) {
      requireIdentity(call);
      const owner = await claimOwner(call, request.owner);
      requireRecovered(backends);
      const tainted = await mutate(backends, { request, call }, (tx) =>
        releaseClaims(tx, owner, request.names)
          .filter(({ pin }) => pin?.holder)
          .map(nodeOf),
      );
      await Promise.all(tainted.map((node) => untaint(backends, node, call)));
      return {};
    },

    listClaims(request) {
      const { owner, pool } = request;
      return store.read((registry, position) => {
        const wanted = [...registry.claims.values()].filter(
          (claim) =>
            claim.granted &&
            !hasLapsed(claim, clock.now()) &&
            (owner === "" || claim.owner === owner) &&
            (pool === "" || poolOf(registry, claim) === pool),
        );
        const keyOf = (claim: Claim): string => pairKey(claim.owner, claim.name);
        const { items, nextPageToken } = pageOf(request, { owner, pool }, wanted, keyOf);
        return { claims: items.map(claimMessage), nextPageToken, cursor: eventId(position) };
      });
    },
  };
}

/** If the cluster fails it, the pin stays unconfirmed for the caller's retry, or else lapses. */
async function confirm(backends: Backends, result: ClaimResult, call: Call): Promise<ClaimResult> {
  const { claim } = result;
  if (claim.granted || result.blocker || !claim.pin) return result;
  const { signal, trace } = call;
  const blocker = await tryToTake(backends, claim.pin, { signal, trace }).catch(rethrow);
  const settled = await backends.store.decide(causeOf(call), (tx) => settlePin(tx, claim, blocker));
  if (settled.blocker) await untaint(backends, claim.pin.node, call);
  return settled;
}

async function untaint(backends: Backends, node: string, { signal, trace }: Call): Promise<void> {
  if (backends.world.staleness) return;
  const options = { signal, trace, timeoutMs: UNTAINT_TIMEOUT_MS };
  await syncLeaseTaint(backends, node, options).catch(() => undefined);
}

function resultMessage({ claim, blocker }: ClaimResult): api.ClaimResult {
  return { claim: claimMessage(claim), granted: blocker === undefined, blocker };
}

function poolOf({ nodeStates }: Registry, claim: Claim): string | undefined {
  return claim.demand?.pool ?? nodeStates.get(nodeOf(claim))?.pool;
}
