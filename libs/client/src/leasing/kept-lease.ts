import type { Context } from "@opentelemetry/api";
import type { Lease, Notice, Resource, Revocation, Toleration } from "@paddock/api/leasing";
import { Scope } from "@paddock/runtime/scope";
import { type Clock, sleep, Wakeup } from "@paddock/runtime/time";
import { hasReason } from "../error.ts";
import type { CallOptions } from "../options.ts";
import type { LeasingConnection } from "./client.ts";
import { fixedEnd, leaseEnded, leaseUnconfirmed } from "./endings.ts";
import { Notices } from "./notices.ts";
import { despiteRestore, FORGOTTEN } from "./reclaim.ts";
import { renew, type Renewal, renewalIntervalMs, ttlMsOf } from "./renewal.ts";
import type { AcquireOptions, HeldLease } from "./types.ts";

/** After any other refusal, such as a full disk, the lease may still be ours. */
const GONE = ["LEASE_ENDED", "RECLAIM_REFUSED", ...FORGOTTEN];
const PAUSE_MS = 1000;
const LONGEST_RENEWAL_ATTEMPT_MS = 10_000;

/** Renews a lease and watches it, until it is released or lost. */
export class KeptLease implements HeldLease {
  readonly id: string;
  readonly fencingToken: number;
  readonly signal: AbortSignal;
  readonly #connection: LeasingConnection;
  readonly #clock: Clock;
  readonly #context: Context | undefined;
  readonly #rideOutOutages: boolean;
  readonly #held: Scope;
  readonly #keeping: Scope;
  readonly #news: Wakeup;
  readonly #revocations = new Notices<Revocation>();
  readonly #wants = new Notices<Notice>();
  #latest: Lease;
  #renewedAtMs = 0;
  #renewalFailure: Error | undefined;
  #cancelLapse = () => {};
  #release: Promise<void> | undefined;

  constructor(connection: LeasingConnection, grant: Renewal, options: AcquireOptions) {
    this.id = grant.lease.id;
    this.fencingToken = grant.lease.fencingToken;
    this.#latest = grant.lease;
    this.#connection = connection;
    this.#clock = connection.caller.clock;
    this.#context = options.context;
    this.#rideOutOutages = options.rideOutOutages ?? false;
    this.#news = new Wakeup(this.#clock);
    this.#held = new Scope(connection.closing);
    this.signal = this.#held.signal;
    this.#keeping = new Scope(this.signal);
    this.#keeping.signal.addEventListener("abort", () => this.#cancelLapse());
    this.#confirm(grant);
    void this.#keepRenewing(this.#keeping.signal);
    void this.#keepWatching(this.#keeping.signal);
  }

  get latest(): Lease {
    return this.#latest;
  }

  get resources(): readonly Resource[] {
    return this.#latest.resources;
  }

  get toleration(): Toleration | undefined {
    return this.#latest.toleration;
  }

  onRevocation(listener: (revocation: Revocation) => void): () => void {
    return this.#revocations.listen(listener);
  }

  onNotice(listener: (notice: Notice) => void): () => void {
    return this.#wants.listen(listener);
  }

  async update(userData: Readonly<Record<string, string>>, resource?: string): Promise<void> {
    try {
      const { lease } = await this.#call({ signal: this.signal }, (options) =>
        this.#connection.methods.updateLease({ id: this.id, resource, userData }, options),
      );
      if (lease) this.#see(lease);
    } catch (error) {
      if (!this.#release) this.#loseIfGone(error);
      throw error;
    }
  }

  release(state?: string): Promise<void> {
    this.#release ??= this.#giveBack(state).catch((error: unknown) => {
      this.#release = undefined;
      throw error;
    });
    return this.#release;
  }

  async #giveBack(state: string | undefined): Promise<void> {
    this.#keeping.abort();
    this.#held.detach();
    const lost = this.signal.aborted;
    // An unconfirmed lease may yet be alive, and one try could spare the next waiter a TTL.
    if (lost && !hasReason(this.signal.reason, "LEASE_UNCONFIRMED")) return;
    const once = lost && { retryForMs: 0, attemptTimeoutMs: PAUSE_MS };
    try {
      await this.#call({ ...once }, (options) =>
        this.#connection.methods.releaseLease({ id: this.id, state }, options),
      );
    } catch (error) {
      this.#loseIfGone(error);
      if (!this.signal.aborted) throw error;
    }
  }

  async #keepRenewing(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const untilDueMs = this.#nextRenewalAtMs() - this.#clock.now();
      if (untilDueMs > 0) {
        await this.#news.wait(signal, untilDueMs);
        continue;
      }
      const intervalMs = renewalIntervalMs(this.#latest);
      try {
        const patiently: CallOptions = {
          signal,
          // One stalled attempt must leave time for another.
          attemptTimeoutMs: Math.min(Math.max(intervalMs, PAUSE_MS), LONGEST_RENEWAL_ATTEMPT_MS),
          onRetry: (error) => this.#renewalFailed(error),
        };
        const renewal = await this.#call(patiently, (each) =>
          renew(this.#connection, this.id, each),
        );
        if (!signal.aborted) this.#confirm(renewal);
      } catch (error) {
        if (signal.aborted) return;
        this.#loseIfGone(error);
        if (error instanceof Error) this.#renewalFailed(error);
        await sleep(this.#clock, Math.min(intervalMs, PAUSE_MS), signal);
      }
    }
  }

  /** We also call at a fixed end, so that a holder who is cut off does not overstay it. */
  #nextRenewalAtMs(): number {
    const endAtMs = fixedEnd(this.#latest)?.atMs ?? Infinity;
    return Math.min(
      this.#renewedAtMs + renewalIntervalMs(this.#latest),
      // Our clock may be ahead of the server's, in which case we keep asking.
      Math.max(endAtMs, this.#renewedAtMs + PAUSE_MS),
    );
  }

  #renewalFailed(error: Error): void {
    this.#renewalFailure = error;
    const end = fixedEnd(this.#latest);
    if (end && this.#clock.now() >= end.atMs) {
      this.#held.abort(leaseEnded({ ...this.#latest, endReason: end.endReason }));
    }
  }

  #confirm({ lease, sentAtMs }: Renewal): void {
    this.#renewedAtMs = sentAtMs;
    this.#renewalFailure = undefined;
    this.#see(lease);
    this.#cancelLapse();
    if (this.#rideOutOutages || this.#keeping.signal.aborted) return;
    const ttlMs = ttlMsOf(lease);
    this.#cancelLapse = this.#clock.after(sentAtMs + ttlMs - this.#clock.now(), () =>
      this.#held.abort(leaseUnconfirmed(this.id, ttlMs, this.#renewalFailure)),
    );
  }

  async #keepWatching(signal: AbortSignal): Promise<void> {
    const call = { signal, context: this.#context, retryForMs: Infinity };
    const request = () => ({ id: this.id });
    while (!signal.aborted) {
      try {
        for await (const { lease } of this.#connection.follow("watchLease", request, call)) {
          if (lease?.phase === "LEASE_PHASE_WAITING") this.#renewNow();
          if (!lease || lease.phase === "LEASE_PHASE_WAITING" || signal.aborted) continue;
          // Only the watch is in order, and this notice can be withdrawn.
          if (JSON.stringify(lease.notice) !== JSON.stringify(this.#wants.latest))
            this.#wants.announce(lease.notice);
          this.#see(lease);
        }
      } catch (error) {
        if (hasReason(error, ...FORGOTTEN)) this.#renewNow();
      }
      await sleep(this.#clock, PAUSE_MS, signal);
    }
  }

  /** The service has forgotten the grant. A renewal reclaims it, or finds that it is lost. */
  #renewNow(): void {
    this.#renewedAtMs = -Infinity;
    this.#news.ring();
  }

  #call<Result>(
    options: CallOptions,
    call: (options: CallOptions) => Promise<Result>,
  ): Promise<Result> {
    return despiteRestore(
      this.#connection,
      this.#latest,
      { ...options, context: this.#context },
      call,
    );
  }

  #see(lease: Lease): void {
    if (lease.phase === "LEASE_PHASE_ENDED") return this.#held.abort(leaseEnded(lease));
    // Replies to different calls can cross, but a notice only ever comes forward.
    const { revocation } = lease;
    if (deadlineMs(revocation) < deadlineMs(this.#revocations.latest))
      this.#revocations.announce(revocation);
    this.#latest = {
      ...lease,
      receipt: this.#latest.receipt,
      revocation: this.#revocations.latest,
      notice: this.#wants.latest,
    };
    this.#news.ring();
  }

  #loseIfGone(error: unknown): void {
    if (hasReason(error, ...GONE)) this.#held.abort(error);
  }
}

function deadlineMs(notice: Revocation | undefined): number {
  return notice?.revokeTime?.getTime() ?? Infinity;
}
