import type {
  AcquireLeaseRequest,
  AcquireLeaseResponse,
  Lease,
  QueueStatus,
} from "@paddock/api/leasing";
import { sameJson } from "@paddock/kube/json";
import { ApiError, type Call, causeOf, type Runtime } from "@paddock/runtime";
import type { Cause } from "@paddock/runtime/cause";
import { replayOf, requestIdReused } from "@paddock/store";
import { Groups } from "@paddock/store/memory";
import { authorizeRequest } from "../access/requests.ts";
import { acquire, attach, detach, timeOut } from "../domain/acquiring.ts";
import type { Fleet } from "../domain/fleet.ts";
import {
  ANSWER_WAIT_MS,
  awaitsAnswer,
  type EndedLease,
  type LeaseRequest,
  type LiveLease,
} from "../domain/lease.ts";
import { isRefused, type Refused } from "../domain/refusals.ts";
import { STATE } from "../domain/states.ts";
import type { Transaction } from "../domain/transaction.ts";
import type { LeasingStore } from "../store/leasing-store.ts";
import { clauseOf, given, millisOf } from "../wire/requests.ts";
import { accepted } from "./calls.ts";
import { type Follower, type LeaseFeed, sightingMessage } from "./lease-feed.ts";
import { endedError, endedLease, viewWithReceipt } from "./lease-views.ts";

interface Entry {
  readonly id: string;
  readonly granted: Lease | undefined;
  /** It is new, and a neighbour may be about to let it through. */
  readonly expectsAnswer: boolean;
}

/** AcquireLease: a stream that stands in the queue for its caller. */
export class Acquisitions {
  readonly #runtime: Runtime;
  readonly #store: LeasingStore;
  readonly #feed: LeaseFeed;
  /** The streams that wait here, by lease. A mere watcher does not keep a request alive. */
  readonly #waiting = new Groups<Follower>();
  /** A write failed, so the store may list a waiter as attached here that has no stream. */
  #mayHaveStrays = false;

  constructor(runtime: Runtime, store: LeasingStore, feed: LeaseFeed) {
    this.#runtime = runtime;
    this.#store = store;
    this.#feed = feed;
    store.onCommit(() => {
      if (!this.#mayHaveStrays) return;
      this.#mayHaveStrays = false;
      this.#detach((fleet) => fleet.attachments.get(store.core.member));
    });
  }

  /** One generator, since each that it delegated to would cost every waiter 600 bytes. */
  async *acquire(request: AcquireLeaseRequest, call: Call): AsyncGenerator<AcquireLeaseResponse> {
    const cause = causeOf(call);
    const { id, granted, expectsAnswer } = await this.#enter(request, call, cause);
    if (granted) {
      yield { lease: granted };
      return;
    }
    const { clock } = this.#runtime;
    const { member } = this.#store.core;
    const deadlineMs = clock.now() + (millisOf(request.waitTimeout) ?? Infinity);
    const follower = await this.#feed.follow(id).catch(this.#failed);
    this.#waiting.add(id, follower);
    call.onAbort(follower.changed.ring);
    const change = (decision: (tx: Transaction) => void): Promise<unknown> =>
      this.#store.decide(cause, decision, { onStandby: "allow" });
    let answerByMs: number | undefined;
    let told: QueueStatus | undefined;
    try {
      // A repeated request takes its place over, perhaps from a stream that is dead but not yet closed.
      if (memberOf(follower) !== member) await change((tx) => attach(tx, id, member));
      while (!call.aborted) {
        const { latest } = follower;
        if (!latest) throw waitError(await endedLease(this.#store, id), told);
        // Most charges and pins take a moment, which is neither news nor a wait that can time out.
        // A repeat is answered at once: it may be from a caller who needs the id to withdraw.
        const pending =
          expectsAnswer && "queue" in latest && awaitsAnswer(latest.lease) && memberOf(follower);
        answerByMs = pending ? (answerByMs ?? clock.now() + ANSWER_WAIT_MS) : undefined;
        if (answerByMs !== undefined && clock.now() < answerByMs) {
          await follower.changed.wait(undefined, answerByMs - clock.now());
        } else if (!("queue" in latest) || !sameJson(latest.queue, told)) {
          yield { lease: sightingMessage(latest) };
          if (!("queue" in latest)) return;
          told = latest.queue;
        } else if (clock.now() >= deadlineMs) {
          await change((tx) => timeOut(tx, id));
        } else if (memberOf(follower) === undefined) {
          await change((tx) => attach(tx, id, member));
        } else {
          await follower.changed.wait(undefined, deadlineMs - clock.now());
        }
      }
    } finally {
      this.#feed.unfollow(follower);
      this.#waiting.delete(id, follower);
      if (follower.latest?.lease.phase === "waiting") this.#detach(() => [id]);
    }
  }

  async #enter(request: AcquireLeaseRequest, call: Call, cause: Cause): Promise<Entry> {
    const { member } = this.#store.core;
    const repeatable = { ...request, waitTimeout: undefined };
    const replay = replayOf({ request: repeatable, call });
    const wanted = leaseRequestOf(request, cause, replay?.key);
    await authorizeRequest(call, this.#store, wanted);
    let isNew = false;
    const enter = (tx: Transaction): string | Refused => {
      // A wait can outlast the record of its request id.
      const earlier = replay && tx.fleet.leaseByRequest(replay.key);
      if (earlier && !asksTheSame(earlier, wanted)) throw requestIdReused();
      isNew = !earlier;
      const lease = earlier ?? acquire(tx, wanted, { kind: "attached", member });
      return isRefused(lease) ? lease : lease.id;
    };
    const answer = (id: string, fleet: Fleet): Entry => {
      const lease = fleet.leases.get(id);
      const granted = lease?.phase === "held" ? viewWithReceipt(this.#store, lease) : undefined;
      return { id, expectsAnswer: isNew && !fleet.recovery, granted };
    };
    const entered = await this.#store
      .decideAndRead(cause, enter, answer, { replay })
      .catch(this.#failed);
    return accepted(entered);
  }

  /** Lets the queue know that these waiters' callers have gone, unless they are back already. */
  #detach(idsOf: (fleet: Fleet) => Iterable<string>): void {
    const { member } = this.#store.core;
    this.#store
      .maintain((tx) => {
        for (const id of idsOf(tx.fleet))
          if (this.#waiting.get(id).size === 0) detach(tx, id, member);
      })
      .catch(() => (this.#mayHaveStrays = true));
  }

  readonly #failed = (error: unknown): never => {
    this.#mayHaveStrays = true;
    throw error;
  };
}

function memberOf({ latest }: Follower): string | undefined {
  const presence = latest?.lease.phase === "waiting" ? latest.lease.presence : undefined;
  return presence?.kind === "attached" ? presence.member : undefined;
}

function leaseRequestOf(
  request: AcquireLeaseRequest,
  { caller }: Cause,
  requestKey: string | undefined,
): LeaseRequest {
  return {
    source: { kind: "grpc" },
    owner: given(request.owner) ?? caller.name,
    clauses: request.clauses.map(clauseOf),
    state: given(request.state) ?? STATE.free,
    heldState: given(request.heldState) ?? STATE.busy,
    priority: request.priority,
    askedTtlMs: millisOf(request.ttl),
    returnState: given(request.returnState),
    requestKey,
    namespace: given(request.namespace),
  };
}

function asksTheSame(earlier: LiveLease, wanted: LeaseRequest): boolean {
  const essence = ({ owner, state, namespace, clauses }: LeaseRequest): unknown => [
    owner,
    namespace,
    state,
    clauses.map(({ type, selector, name, count }) => [name ?? type, selector, count]),
  ];
  return sameJson(essence(earlier), essence(wanted));
}

/** Why a wait is over without a grant to hand over. */
function waitError(lease: EndedLease, last: QueueStatus | undefined): ApiError {
  const ended = endedError(lease);
  if (lease.endReason === "timed-out") {
    const why = last?.blocker ? ` at position ${last.position} (${last.blocker.message})` : "";
    const message = `timed out in the queue${why}: try again, or wait longer`;
    return new ApiError("DEADLINE_EXCEEDED", "WAIT_TIMED_OUT", message, ended.details);
  }
  if (lease.endReason === "abandoned") {
    return new ApiError("FAILED_PRECONDITION", "REQUEST_ABANDONED", ended.message, ended.details);
  }
  if (lease.endReason === "unsatisfiable") {
    return new ApiError("FAILED_PRECONDITION", "UNSATISFIABLE", ended.message, ended.details);
  }
  return ended;
}
