import type { Lease as LeaseMessage } from "@paddock/api/leasing";
import { type Clock, sleep, systemClock, Wakeup } from "@paddock/runtime";
import { Groups } from "@paddock/store/memory";
import type { HeldLease, WaitingLease } from "../domain/lease.ts";
import { QueueReport, type QueueStatus } from "../domain/status.ts";
import type { LeasingStore } from "../store/leasing-store.ts";
import { leaseMessage } from "../wire/messages.ts";
import { viewWithReceipt } from "./lease-views.ts";

// Every grant moves every waiter behind it, so positions go out in turns, at a bounded rate.
const POSITIONS_EVERY_MS = 200;
const POSITIONS_PER_TURN = 100;

/** A lease at one commit. A waiter's message is not kept, since there can be very many. */
export type Sighting =
  | { readonly lease: WaitingLease; readonly queue: QueueStatus }
  | { readonly lease: HeldLease; readonly message: LeaseMessage };

export function sightingMessage(sighting: Sighting): LeaseMessage {
  return "queue" in sighting ? leaseMessage(sighting.lease, [], sighting.queue) : sighting.message;
}

/** One stream's interest in one lease. Only the latest sighting is kept. */
export class Follower {
  readonly id: string;
  /** Undefined once the lease has ended. */
  latest: Sighting | undefined;
  readonly changed: Wakeup;

  constructor(id: string, clock: Clock) {
    this.id = id;
    this.changed = new Wakeup(clock);
  }
}

/** Tells this process's streams when their leases change, on whichever replica that happened. */
export class LeaseFeed {
  readonly #store: LeasingStore;
  readonly #clock: Clock;
  readonly #followers = new Groups<Follower>();
  /** Followers of waiting leases, the one whose position is stalest first. */
  readonly #queued = new Set<Follower>();
  /** Waiters' places or blockers may have changed, by something that has no event. */
  #quietChange = false;

  constructor(store: LeasingStore, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
    store.onChange(store.fleet.leases, (id, lease) => {
      if (lease?.phase === "waiting") this.#quietChange = true;
      for (const follower of this.#followers.get(id)) this.#look(follower);
    });
    store.onChange(store.fleet.nodeTypes, () => (this.#quietChange = true));
    store.onChange(store.fleet.recoveryTable, () => (this.#quietChange = true));
    store.onChange(store.fleet.resources, (_, resource) => {
      if (resource?.holder?.blocker) this.#quietChange = true;
    });
  }

  /** Resolves with a follower that has had its first look. End it with {@link unfollow}. */
  follow(id: string): Promise<Follower> {
    return this.#store.read(() => {
      const follower = new Follower(id, this.#clock);
      this.#followers.add(id, follower);
      this.#look(follower);
      return follower;
    });
  }

  unfollow(follower: Follower): void {
    this.#followers.delete(follower.id, follower);
    this.#queued.delete(follower);
  }

  /** Keeps waiters' positions and counts fresh, until the signal aborts. */
  async refreshPositions(signal: AbortSignal): Promise<void> {
    const store = this.#store;
    const { fleet } = store;
    const committed = new Wakeup(this.#clock);
    let { sequence } = store.core.position;
    let stale = 0;
    const unsubscribe = store.onCommit(() => {
      if (store.core.position.sequence === sequence && !this.#quietChange) return;
      this.#quietChange = false;
      ({ sequence } = store.core.position);
      stale = this.#queued.size;
      if (stale > 0) committed.ring();
    });
    const refresh = (): void => {
      const report = new QueueReport(fleet);
      const turn = Math.min(stale, POSITIONS_PER_TURN, this.#queued.size);
      stale = turn === POSITIONS_PER_TURN ? stale - turn : 0;
      let done = 0;
      for (const follower of this.#queued) {
        if (done++ === turn) break;
        this.#look(follower, report);
      }
    };
    try {
      while (!signal.aborted) {
        if (stale === 0) await committed.wait(signal);
        // While the store is down nothing moves, so there is nothing to tell.
        await store.read(refresh).catch(() => undefined);
        await sleep(systemClock, POSITIONS_EVERY_MS, signal);
      }
    } finally {
      unsubscribe();
    }
  }

  #look(follower: Follower, report?: QueueReport): void {
    const { fleet } = this.#store;
    const lease = fleet.leases.get(follower.id);
    this.#queued.delete(follower);
    if (lease?.phase === "waiting") {
      follower.latest = { lease, queue: (report ?? new QueueReport(fleet)).of(lease) };
      this.#queued.add(follower);
    } else {
      follower.latest = lease && { lease, message: viewWithReceipt(this.#store, lease) };
    }
    follower.changed.ring();
  }
}
