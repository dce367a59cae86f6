import { isDeepStrictEqual } from "node:util";
import type { Clock } from "@paddock/runtime/time";

const FRESH_FOR_MS = 1000;

/**
 * What is read from files that may be replaced at any time. Once there is a good value it outlasts
 * a failed read, since a certificate and its key are not replaced at the same instant.
 */
export class Rotating<Value extends object | string> {
  readonly #read: () => Value;
  readonly #clock: Clock;
  #value: Value;
  #readAtMs: number;

  /** Throws what the first read does. */
  constructor(read: () => Value, clock: Clock) {
    this.#read = read;
    this.#clock = clock;
    this.#value = read();
    this.#readAtMs = clock.now();
  }

  /** At most a second old. It is the same object for as long as the files say the same. */
  current(): Value {
    const ageMs = Math.abs(this.#clock.now() - this.#readAtMs);
    return ageMs < FRESH_FOR_MS ? this.#value : this.reload();
  }

  reload(): Value {
    this.#readAtMs = this.#clock.now();
    try {
      const value = this.#read();
      if (!isDeepStrictEqual(value, this.#value)) this.#value = value;
    } catch {
      // If the last good value is good no longer, the server will say so.
    }
    return this.#value;
  }
}
