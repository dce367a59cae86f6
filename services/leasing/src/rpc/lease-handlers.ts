import type { Lease as LeaseMessage } from "@paddock/api/leasing";
import { eventId } from "@paddock/events";
import { type Call, causeOf, type Clock, readPage, takePage } from "@paddock/runtime";
import { replayOf } from "@paddock/store";
import type { Fleet } from "../domain/fleet.ts";
import { isCurrentToken, release, renew, revoke, updateLease } from "../domain/holding.ts";
import type { Lease, LiveLease } from "../domain/lease.ts";
import { type Refused, resourceNotFound } from "../domain/refusals.ts";
import { QueueReport } from "../domain/status.ts";
import type { Transaction } from "../domain/transaction.ts";
import type { FleetStore } from "../store/fleet-store.ts";
import { PHASES } from "../wire/messages.ts";
import { given, millisOf } from "../wire/requests.ts";
import { accepted, type Handlers } from "./calls.ts";
import { type LeaseFeed, sightingMessage } from "./lease-feed.ts";
import { acceptedOnLease, endedLease, viewOf, type ViewOptions } from "./lease-views.ts";

type Method =
  | "renewLease"
  | "updateLease"
  | "releaseLease"
  | "revokeLease"
  | "getLease"
  | "listLeases"
  | "watchLease"
  | "checkToken";

export function leaseHandlers(store: FleetStore, feed: LeaseFeed, clock: Clock): Handlers<Method> {
  async function change(
    method: string,
    request: { requestId: string },
    call: Call,
    decision: (tx: Transaction) => Lease | Refused,
    view?: ViewOptions,
  ): Promise<{ lease: LeaseMessage }> {
    const replay = replayOf(call.caller.name, method, request);
    const answer = (lease: Lease, fleet: Fleet): LeaseMessage => viewOf(fleet, lease, view);
    const outcome = await store.decideAndRead(causeOf(call), decision, answer, { replay });
    return { lease: await acceptedOnLease(store, outcome) };
  }

  const ended = async (id: string): Promise<LeaseMessage> =>
    viewOf(store.fleet, await endedLease(store, id));

  return {
    renewLease: (request, call) =>
      change("RenewLease", request, call, (tx) => renew(tx, request.id, millisOf(request.ttl))),

    updateLease: (request, call) =>
      change("UpdateLease", request, call, (tx) =>
        updateLease(tx, request.id, given(request.resource), request.userData),
      ),

    releaseLease: (request, call) =>
      change("ReleaseLease", request, call, (tx) => release(tx, request.id, given(request.state))),

    revokeLease: (request, call) =>
      change(
        "RevokeLease",
        request,
        call,
        (tx) => revoke(tx, request.id, millisOf(request.notice) ?? 0, request.reason),
        { withoutUserData: true },
      ),

    async getLease({ id }) {
      const live = await store.read((fleet) => {
        const lease = fleet.leases.get(id);
        return lease && viewOf(fleet, lease);
      });
      return { lease: live ?? (await ended(id)) };
    },

    listLeases(request) {
      const { type, owner, phase } = request;
      const page = readPage(request, { type, owner, phase });
      const wanted = (lease: LiveLease): boolean =>
        (owner === "" || lease.owner === owner) &&
        (phase === "LEASE_PHASE_UNSPECIFIED" || PHASES[lease.phase] === phase) &&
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

    async *watchLease({ id }, { signal }) {
      const follower = await feed.follow(id);
      try {
        let told: string | undefined;
        while (!signal.aborted) {
          if (!follower.latest) {
            yield { lease: await ended(id) };
            return;
          }
          const news = newsOf(follower.latest.lease);
          if (news === told) await follower.changed.wait(signal);
          else yield { lease: sightingMessage(follower.latest) };
          told = news;
        }
      } finally {
        feed.unfollow(follower);
      }
    },

    async checkToken({ resource: name, fencingToken }, call) {
      const check = (fleet: Fleet, nowMs: number): boolean | Refused => {
        const resource = fleet.resources.get(name);
        return resource
          ? isCurrentToken(fleet, resource, fencingToken, nowMs)
          : resourceNotFound(name);
      };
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
