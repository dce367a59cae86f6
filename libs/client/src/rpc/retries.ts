import { backoffMs, type Clock } from "@paddock/runtime/time";
import { hasReason, isUnavailable, type PaddockError } from "../error.ts";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;
const LONGEST_SHED_PAUSE_MS = 5000;

/** The server ran no handler, so any call may be made again. */
function wasShed(error: unknown): error is PaddockError {
  return hasReason(error, "OVERLOADED");
}

/** Waiting will not cure it, but another replica may not have the fault. */
function isTlsFault(error: unknown): boolean {
  return hasReason(error, "TLS_FAILED", "TLS_REQUIRED");
}

export function isReplicaFault(error: unknown): boolean {
  return isUnavailable(error) || isTlsFault(error);
}

/** Decides, for one call, whether and when each failed attempt is followed by another. */
export class Retries {
  readonly #clock: Clock;
  readonly #replicas: number;
  readonly #retryForMs: number;
  #answered = false;
  #failures = 0;
  #tlsFaults = 0;
  #giveUpAtMs: number | undefined;

  constructor(clock: Clock, replicas: number, retryForMs: number) {
    this.#clock = clock;
    this.#replicas = replicas;
    this.#retryForMs = retryForMs;
  }

  get answered(): boolean {
    return this.#answered;
  }

  noteAnswer(): void {
    this.#answered = true;
    this.#failures = 0;
    this.#tlsFaults = 0;
  }

  /** The pause before the next attempt, or undefined if there is to be none. */
  pauseMsAfter(error: PaddockError): number | undefined {
    const shed = wasShed(error);
    if (!shed && !isReplicaFault(error)) return undefined;
    this.#tlsFaults = isTlsFault(error) ? this.#tlsFaults + 1 : 0;
    if (this.#tlsFaults >= this.#replicas) return undefined;

    // Every address gets a turn, with no pause, before the time limit counts.
    this.#failures += 1;
    const rounds = shed ? this.#failures : Math.floor(this.#failures / this.#replicas);
    this.#giveUpAtMs ??= this.#clock.now() + this.#retryForMs;
    if (rounds === 0) return 0;
    if (!this.#answered && this.#clock.now() >= this.#giveUpAtMs) return undefined;
    const longestMs = shed ? LONGEST_SHED_PAUSE_MS : LONGEST_PAUSE_MS;
    const pauseMs = backoffMs(rounds, FIRST_PAUSE_MS, longestMs) * (0.5 + Math.random() / 2);
    // Added, so that calls that were shed together do not come back together.
    return pauseMs + Math.min(Number(error.details.retry_after_ms ?? 0) || 0, longestMs);
  }
}
