import type { Lease as LeaseMessage } from "@paddock/api/leasing";
import { eventId } from "@paddock/events";
import { type Call, causeOf, invalidField, readPage, takePage } from "@paddock/runtime";
import { type Mutation, replayOf } from "@paddock/store";
import { asHolder, operatorReachOf } from "../access/holders.ts";
import type { Fleet } from "../domain/fleet.ts";
import { isCurrentToken, release, renew, revoke, updateLease } from "../domain/holding.ts";
import type { Lease, LiveLease } from "../domain/lease.ts";
import { checkReach, notOwner, type Reach } from "../domain/reach.ts";
import { reclaim } from "../domain/reclaiming.ts";
import type { Refused } from "../domain/refusals.ts";
import { QueueReport } from "../domain/status.ts";
import type { Transaction } from "../domain/transaction.ts";
import { PHASES } from "../wire/messages.ts";
import { given, millisOf } from "../wire/requests.ts";
import { accepted, type Backends, type Handlers } from "./calls.ts";
import { sightingMessage } from "./lease-feed.ts";
import {
  acceptedOnLease,
  endedLease,
  shownTo,
  type Viewed,
  viewOf,
  viewWithReceipt,
} from "./lease-views.ts";

type Method =
  | "renewLease"
  | "reclaimLease"
  | "updateLease"
  | "releaseLease"
  | "revokeLease"
  | "getLease"
  | "listLeases"
  | "watchLease"
  | "checkToken";

export function leaseHandlers({ store, feed, clock }: Backends): Handlers<Method> {
  /** `view` makes the answer. The user data in it is left out unless it is the caller's to read. */
  async function change(
    { request, call }: Mutation,
    decision: (tx: Transaction, reach: Reach) => Lease | Refused,
    view = (lease: Lease): LeaseMessage => viewOf(store.fleet, lease),
  ): Promise<{ lease: LeaseMessage }> {
    const replay = replayOf({ request, call });
    const answer = (lease: Lease): Viewed => ({ lease, message: view(lease) });
    const outcome = await asHolder(call, (reach) =>
      store.decideAndRead(causeOf(call), (tx) => decision(tx, reach), answer, { replay }),
    );
    return { lease: await shownTo(call, await acceptedOnLease(store, outcome)) };
  }

  const byHolder = (
    request: { requestId: string; id: string },
    call: Call,
    decision: (tx: Transaction) => Lease | Refused,
  ): Promise<{ lease: LeaseMessage }> =>
    change(
      { request, call },
      (tx, reach) => checkReach(tx.fleet, request.id, reach) ?? decision(tx),
    );

  const ended = async (id: string): Promise<LeaseMessage> =>
    viewOf(store.fleet, await endedLease(store, id));

  return {
    renewLease: (request, call) =>
      byHolder(request, call, (tx) => renew(tx, request.id, millisOf(request.ttl))),

    updateLease: (request, call) =>
      byHolder(request, call, (tx) =>
        updateLease(tx, request.id, given(request.resource), request.userData),
      ),

    releaseLease: (request, call) =>
      byHolder(request, call, (tx) => release(tx, request.id, given(request.state))),

    async reclaimLease(request, call) {
      const receipt = store.seal.open(request.receipt);
      if (!receipt) throw invalidField("receipt", "is damaged, or is from another store");
      const userData = new Map(request.resources.map((each) => [each.name, each.userData]));
      return change(
        { request, call },
        (tx, reach) =>
          reach(receipt.request) ? reclaim(tx, receipt, userData) : notOwner(receipt.request.id),
        (lease) => viewWithReceipt(store, lease),
      );
    },

    revokeLease: (request, call) =>
      change(
        { request, call },
        (tx) =>
          checkReach(tx.fleet, request.id, operatorReachOf(call.caller)) ??
          revoke(tx, request.id, millisOf(request.notice) ?? 0, request.reason),
        (lease) => viewOf(store.fleet, lease, { withoutUserData: true }),
      ),

    async getLease({ id }, call) {
      const live = await store.read((fleet) => {
        const lease = fleet.leases.get(id);
        return lease && { lease, message: viewWithReceipt(store, lease) };
      });
      return { lease: await (live ? shownTo(call, live) : ended(id)) };
    },

    listLeases(request) {
      const { type, owner, phases } = request;
      const page = readPage(request, { type, owner, phases });
      const wanted = (lease: LiveLease): boolean =>
        (owner === "" || lease.owner === owner) &&
        (phases.length === 0 || phases.includes(PHASES[lease.phase])) &&
        (type === "" || concerns(lease, type));
      function* leases(fleet: Fleet): Generator<LiveLease> {
        for (const id of fleet.leaseIds.after(page.after)) {
          const lease = fleet.leases.get(id);
          if (lease && wanted(lease)) yield lease;
        }
      }
      return store.read((fleet, position) => {
        const { items, nextPageToken } = takePage(page, leases(fleet), ({ id }) => id);
        const options = { withoutUserData: true, report: new QueueReport(fleet) };
        const views = items.map((lease) => viewOf(fleet, lease, options));
        return { leases: views, nextPageToken, cursor: eventId(position) };
      });
    },

    async *watchLease({ id }, call) {
      const follower = await feed.follow(id);
      call.onAbort(follower.changed.ring);
      try {
        let told: string | undefined;
        while (!call.aborted) {
          if (!follower.latest) {
            yield { lease: await ended(id) };
            return;
          }
          const { lease } = follower.latest;
          const news = newsOf(lease);
          if (news === told) await follower.changed.wait();
          else
            yield {
              lease: await shownTo(call, { lease, message: sightingMessage(follower.latest) }),
            };
          told = news;
        }
      } finally {
        feed.unfollow(follower);
      }
    },

    async checkToken({ resource: name, fencingToken }, call) {
      const check = (fleet: Fleet, nowMs: number): boolean | Refused =>
        isCurrentToken(fleet, name, fencingToken, nowMs);
      if (accepted(await store.read((fleet) => check(fleet, clock.now()))))
        return { current: true };
      // "No" must be final, and only a batch knows whether an outage has earned the holder more time.
      const settled = await store.decide(causeOf(call), (tx) => check(tx.fleet, tx.nowMs), {
        onStandby: "allow",
      });
      return { current: accepted(settled) };
    },
  };
}

function concerns(lease: LiveLease, type: string): boolean {
  if (lease.phase === "held") return lease.resources.some((held) => held.type === type);
  return lease.clauses.some((clause) => (clause.type ?? type) === type);
}

/** What a watcher is told about. Renewals and moves in the queue are not. */
function newsOf(lease: LiveLease): string {
  if (lease.phase === "waiting") return lease.phase;
  const { resources, revocation, notice } = lease;
  return JSON.stringify([resources.length, revocation?.deadlineMs, notice]);
}
