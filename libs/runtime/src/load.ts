import { overloaded, tooLarge } from "./access/refusals.ts";
import type { ApiError } from "./errors.ts";
import { overLimit } from "./limits.ts";

export interface Limits {
  readonly calls: number;
  readonly streams: number;
  /** Of requests. */
  readonly bytes: number;
}

/** What is in flight, within limits. */
export class Load {
  readonly limits: Limits;
  readonly held = { calls: 0, streams: 0, bytes: 0 };

  constructor(limits: Limits) {
    this.limits = limits;
  }

  /** Throws OVERLOADED if there is no room. */
  enter(kind: "calls" | "streams"): Place {
    if (this.held[kind] >= this.limits[kind]) throw overloaded(kind);
    this.held[kind] += 1;
    return new Place(this, kind);
  }
}

/** One call's share of a load. */
export class Place {
  readonly #kind: "calls" | "streams";
  #load: Load | undefined;
  #bytes = 0;

  constructor(load: Load, kind: "calls" | "streams") {
    this.#load = load;
    this.#kind = kind;
  }

  /** Sets how many bytes the call holds in all, or else gives the reason to refuse it. */
  hold(bytes: number): ApiError | undefined {
    if (!this.#load) return undefined;
    const { held, limits } = this.#load;
    if (bytes > limits.bytes) return tooLarge(overLimit(limits.bytes, "bytes"));
    if (held.bytes - this.#bytes + bytes > limits.bytes) return overloaded("bytes");
    held.bytes += bytes - this.#bytes;
    this.#bytes = bytes;
    return undefined;
  }

  /** May be called again. */
  leave(): void {
    if (!this.#load) return;
    this.#load.held[this.#kind] -= 1;
    this.#load.held.bytes -= this.#bytes;
    this.#load = undefined;
  }
}
