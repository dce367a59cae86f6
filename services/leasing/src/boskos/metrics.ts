import type { Histogram, Meter } from "@opentelemetry/api";
import type { HeldLease } from "../domain/lease.ts";
import { STATE } from "../domain/states.ts";

/** The states that Boskos knows by name. */
export const CONVENTIONAL_STATES = Object.values(STATE).filter(
  (state) => state !== STATE.quarantined && state !== STATE.claimed,
);

const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
const LONGEST_LABEL = 64;

/** Callers choose these values, so a label takes the first few that it sees and "other" after. */
function boundedLabel(known: readonly string[], room: number): (value: string) => string {
  const seen = new Set(known);
  return (value) => {
    const label = value.slice(0, LONGEST_LABEL);
    if (seen.size < known.length + room) seen.add(label);
    return seen.has(label) ? label : "other";
  };
}

function doubling(first: number, last: number): number[] {
  return first > last ? [] : [first, ...doubling(first * 2, last)];
}

/** Boskos' histograms, with its names, labels and buckets. */
export class BoskosMetrics {
  readonly #wait: Histogram;
  readonly #duration: Histogram;
  readonly #size: Histogram;
  readonly #type = boundedLabel([], 1000);
  readonly #state = boundedLabel(CONVENTIONAL_STATES, 8);
  readonly #method = boundedLabel(METHODS, 0);
  readonly #userAgent = boundedLabel([], 16);

  constructor(meter: Meter) {
    const histogram = (name: string, description: string, buckets: number[]): Histogram =>
      meter.createHistogram(name, { description, advice: { explicitBucketBoundaries: buckets } });
    this.#wait = histogram(
      "boskos_acquire_duration_seconds",
      "From a Boskos client's first poll to its grant.",
      [1, 10, 100, 500, 1000, 1500, 2000],
    );
    this.#duration = histogram(
      "boskos_http_request_duration_seconds",
      "How long Boskos HTTP requests take.",
      [0.005, ...doubling(2 ** -7, 1024), 1200],
    );
    this.#size = histogram(
      "boskos_http_response_size_bytes",
      "The size of Boskos HTTP response bodies.",
      doubling(128, 65_536),
    );
  }

  granted(type: string, lease: HeldLease): void {
    this.#wait.record((lease.grantedAtMs - lease.createdAtMs) / 1000, {
      type: this.#type(type),
      state: this.#state(lease.state),
      dest: this.#state(lease.heldState),
      has_request_id: String(lease.requestKey !== undefined),
    });
  }

  answered(
    request: { path: string; method: string; userAgent: string },
    response: { status: number; bytes: number; seconds: number },
  ): void {
    const labels = {
      path: request.path,
      method: this.#method(request.method),
      status: String(response.status),
      user_agent: this.#userAgent(request.userAgent),
    };
    this.#duration.record(response.seconds, labels);
    this.#size.record(response.bytes, labels);
  }
}
