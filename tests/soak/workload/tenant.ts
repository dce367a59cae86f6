import { durationToMs } from "@paddock/api/common";
import type { Lease } from "@paddock/client";
import { grantOf } from "../readers.ts";
import { refusal, type Stage } from "./actor.ts";

/** Records what the holder of one lease knows of it, from the grant to the end. */
export class Tenant {
  readonly #id: string;
  readonly #ttlMs: number;
  readonly #stage: Stage;
  /** When the last call that began its TTL anew, and was answered, had been sent. */
  #renewedAtMs: number;

  constructor(lease: Lease, askedAtMs: number, op: string, stage: Stage) {
    this.#id = lease.id;
    this.#ttlMs = durationToMs(lease.ttl!);
    this.#stage = stage;
    this.#renewedAtMs = askedAtMs;
    stage.record({ type: "granted", op, ...grantOf(lease) });
  }

  mark(revision: number): void {
    this.#stage.record({ type: "mark", lease: this.#id, revision });
  }

  /** Confirms the last mark. A failure proves nothing either way. */
  async renew(): Promise<void> {
    const { fleet, record } = this.#stage;
    const sentAtMs = Date.now();
    try {
      await fleet.paddock.leasing.renewLease({ id: this.#id }, { retryForMs: 0 });
    } catch (error) {
      refusal(error, "UNAVAILABLE", "LEASE_ENDED");
      return;
    }
    this.#renewedAtMs = sentAtMs;
    record({ type: "confirmed", lease: this.#id });
  }

  /** Resolves with how the lease has ended, or with undefined while it has not. */
  async ending(): Promise<string | undefined> {
    const { fleet, record } = this.#stage;
    const { lease } = await fleet.paddock.leasing.getLease({ id: this.#id });
    if (lease?.phase !== "LEASE_PHASE_ENDED") return undefined;
    const reason = lease.endReason.replace("END_REASON_", "").toLowerCase();
    if (reason === "released") record({ type: "confirmed", lease: this.#id });
    const leftMs = this.#renewedAtMs + this.#ttlMs - Date.now();
    record({ type: "ended", lease: this.#id, reason, leftMs });
    return reason;
  }

  /** Releases the lease, unless it has ended. Resolves with how it did. */
  async leave(): Promise<string> {
    const { leasing } = this.#stage.fleet.paddock;
    const earlier = await this.ending();
    if (earlier) return earlier;
    await leasing.releaseLease({ id: this.#id }).catch((error) => refusal(error, "LEASE_ENDED"));
    const reason = await this.ending();
    if (!reason) throw new Error(`${this.#id} is still held after its release`);
    return reason;
  }
}
