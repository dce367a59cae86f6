import { durationFromMs } from "@paddock/api/common";
import type { AcquireLeaseRequest, Lease } from "@paddock/api/leasing";
import { formatDuration } from "@paddock/runtime/duration";
import { Scope } from "@paddock/runtime/scope";
import { hasReason, PaddockError } from "../error.ts";
import type { CallOptions } from "../options.ts";
import type { LeasingConnection } from "./client.ts";
import { leaseEnded } from "./endings.ts";
import { KeptLease } from "./kept-lease.ts";
import { renew, renewalIntervalMs } from "./renewal.ts";
import { toAcquireRequest } from "./request.ts";
import type { AcquireOptions, HeldLease, LeaseRequest } from "./types.ts";

/** The server times a wait out. This is how much longer we wait for a server that cannot. */
const TIMEOUT_GRACE_MS = 2000;
/** Withdrawing is a courtesy, since a place lapses anyway, so it may not hold the caller up. */
const BRIEFLY = { retryForMs: 1000, attemptTimeoutMs: 2000 };
const FINAL_REASONS = ["WAIT_TIMED_OUT", "LEASE_ENDED", "UNSATISFIABLE"];

export async function acquire(
  connection: LeasingConnection,
  request: LeaseRequest,
  options: AcquireOptions,
): Promise<HeldLease> {
  const scope = new Scope(options.signal, connection.closing);
  try {
    scope.signal.throwIfAborted();
    return await new Waiter(connection, request, options, scope).wait();
  } finally {
    scope.detach();
  }
}

/** One request, from its first attempt until it is granted or withdrawn. */
class Waiter {
  readonly #connection: LeasingConnection;
  readonly #request: AcquireLeaseRequest;
  readonly #options: AcquireOptions;
  readonly #scope: Scope;
  readonly #startMs: number;
  readonly #timeoutMs: number;
  #lease: Lease | undefined;
  #outage: PaddockError | undefined;

  constructor(
    connection: LeasingConnection,
    request: LeaseRequest,
    options: AcquireOptions,
    scope: Scope,
  ) {
    this.#connection = connection;
    this.#request = { ...toAcquireRequest(request), requestId: connection.newRequestId() };
    this.#options = { ...options, context: connection.caller.parentOf(options) };
    this.#scope = scope;
    this.#startMs = connection.caller.clock.now();
    this.#timeoutMs = request.timeoutMs ?? Infinity;
  }

  async wait(): Promise<HeldLease> {
    const { clock } = this.#connection.caller;
    const { signal } = this.#scope;
    let overdue = false;
    const stopTimer = clock.after(this.#timeoutMs + TIMEOUT_GRACE_MS, () => {
      overdue = true;
      this.#giveUp();
    });
    const call: CallOptions = {
      signal,
      context: this.#options.context,
      onRetry: (error) => {
        this.#outage = error;
        if (overdue) this.#giveUp();
        else this.#options.onRetry?.(error);
      },
    };
    try {
      const lease = await this.#queue(call);
      // Its TTL began at some time since we first asked. If that could be long ago, begin it again.
      const fresh = clock.now() - this.#startMs < renewalIntervalMs(lease);
      const renewal = fresh
        ? { lease, sentAtMs: this.#startMs }
        : await renew(this.#connection, lease.id, call);
      signal.throwIfAborted();
      const grant = { ...renewal, lease: { ...renewal.lease, receipt: lease.receipt } };
      return new KeptLease(this.#connection, grant, this.#options);
    } catch (error) {
      // A refusal leaves nothing behind, and a server that never answered cannot be told.
      const gaveUpUnheard = error === this.#outage && !this.#lease;
      if (this.#lease || (signal.aborted && !gaveUpUnheard)) await this.#withdraw(error);
      throw error;
    } finally {
      stopTimer();
    }
  }

  /** Waits for the grant. A place that lapsed during an outage is taken again, at the back. */
  async #queue(call: CallOptions): Promise<Lease> {
    for (;;) {
      try {
        const replies = this.#connection.follow("acquireLease", () => this.#nextAttempt(), call);
        for await (const { lease } of replies) {
          this.#lease = lease;
          if (lease?.phase === "LEASE_PHASE_HELD") return lease;
          if (lease?.phase === "LEASE_PHASE_ENDED") throw leaseEnded(lease);
          if (lease?.queue) this.#options.onQueue?.(lease.queue);
        }
        throw new PaddockError("INTERNAL", "INTERNAL", "the server ended the wait with no grant");
      } catch (error) {
        if (!hasReason(error, "REQUEST_ABANDONED")) throw error;
        this.#request.requestId = this.#connection.newRequestId();
        this.#lease = undefined;
      }
    }
  }

  #nextAttempt(): AcquireLeaseRequest {
    if (this.#timeoutMs === Infinity) return this.#request;
    const waitedMs = this.#connection.caller.clock.now() - this.#startMs;
    const leftMs = Math.max(0, this.#timeoutMs - waitedMs);
    return { ...this.#request, waitTimeout: durationFromMs(leftMs) };
  }

  /** A first attempt that is merely slow is left to answer, or to fail. */
  #giveUp(): void {
    if (this.#lease) {
      const message = `nothing was granted within ${formatDuration(this.#timeoutMs)}`;
      const why = { cause: this.#outage };
      this.#scope.abort(new PaddockError("DEADLINE_EXCEEDED", "WAIT_TIMED_OUT", message, {}, why));
    } else if (this.#outage) this.#scope.abort(this.#outage);
  }

  /** Dropping the stream keeps the request's place, so the server has to be told. */
  async #withdraw(cause: unknown): Promise<void> {
    const endedByServer = !this.#scope.signal.aborted && hasReason(cause, ...FINAL_REASONS);
    if (endedByServer) return;
    const { acquireLease, releaseLease } = this.#connection.methods;
    const call = { ...BRIEFLY, context: this.#options.context };
    try {
      let lease = this.#lease;
      if (!lease) {
        // With no time to wait, this either withdraws the request or returns its grant.
        const lastTry = { ...this.#request, waitTimeout: durationFromMs(0) };
        for await (const reply of acquireLease(lastTry, call)) lease = reply.lease;
      }
      // A grant that raced with us was never used, so it goes back in the state it came in.
      if (lease) await releaseLease({ id: lease.id, state: lease.state }, call);
    } catch {
      // Withdrawn already, or out of reach. The caller wants the reason that we stopped waiting.
    }
  }
}
