import type { Http2Session } from "node:http2";
import type { Turnstile } from "../turnstile.ts";
import { type Handle, handleOf, readUnlessBlocked } from "./handle.ts";

/** Enough to refuse all the calls that one read can hold. */
const MOST_TURNS_HELD = 25;

/**
 * Stops reading from connections that bring a burst of calls, and goes back to one of them in each
 * turn of the event loop. Node reads up to 2 MiB from every socket before it looks at any again.
 * That is tens of thousands of calls, and merely accepting them keeps a renewal waiting for seconds.
 */
export class Intake {
  readonly #burst: number;
  readonly #refusals: Pick<Turnstile, "isBehind">;
  /** In this turn. */
  readonly #arrivals = new Map<Http2Session, number>();
  /** A session that ends lets go of its socket, which must still be read to its end. */
  readonly #stopped = new Map<Http2Session, Handle>();
  /** Those of the stopped whose burst is being refused. */
  readonly #refused = new Set<Http2Session>();
  #turnsHeld = 0;
  #isTurnAwaited = false;

  /** The calls in what has already been read, up to 64 KiB, still arrive after the `burst`. */
  constructor(burst: number, refusals: Pick<Turnstile, "isBehind">) {
    this.#burst = burst;
    this.#refusals = refusals;
  }

  countCallOn(session: Http2Session): void {
    const arrivals = (this.#arrivals.get(session) ?? 0) + 1;
    this.#arrivals.set(session, arrivals);
    const handle = arrivals === this.#burst && handleOf(session);
    if (handle) {
      handle.readStop();
      this.#stopped.set(session, handle);
    }
    this.#awaitTurn();
  }

  /**
   * Makes a stopped connection wait for the refusals to be sent too. One read holds more calls than
   * a turn refuses, so they would pile up until they had to be sent a thousand at a time.
   */
  noteRefusalOn(session: Http2Session): void {
    if (this.#stopped.has(session)) this.#refused.add(session);
  }

  #awaitTurn(): void {
    if (this.#isTurnAwaited) return;
    this.#isTurnAwaited = true;
    setImmediate(() => this.#nextTurn());
  }

  #nextTurn(): void {
    this.#isTurnAwaited = false;
    this.#arrivals.clear();
    if (this.#stopped.size === 0) return;
    // Over TLS, Node starts to read again after each of its writes.
    for (const handle of this.#stopped.values()) handle.readStop();
    const holdsRefused = this.#refusals.isBehind && this.#turnsHeld++ < MOST_TURNS_HELD;
    const next = [...this.#stopped].find(([each]) => !(holdsRefused && this.#refused.has(each)));
    if (next) this.#resume(...next);
    this.#awaitTurn();
  }

  #resume(session: Http2Session, handle: Handle): void {
    this.#stopped.delete(session);
    if (this.#refused.delete(session) || this.#refused.size === 0) this.#turnsHeld = 0;
    readUnlessBlocked(handle);
  }
}
