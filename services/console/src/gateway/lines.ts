import { once } from "node:events";
import type { ServerResponse } from "node:http";
import type { Clock } from "@paddock/runtime";
import type { Line } from "../protocol.ts";

/** A page that takes nothing for this long is cut off. It reads afresh when it comes back. */
const LONGEST_STALL_MS = 30_000;

/** An answer, as lines of JSON. Writers wait for a slow page, so nothing piles up for it here. */
export class Lines {
  /** Aborts when the page has gone, or the answer has ended. */
  readonly signal: AbortSignal;
  readonly #response: ServerResponse;
  readonly #clock: Clock;

  constructor(response: ServerResponse, clock: Clock) {
    const closed = new AbortController();
    response.once("close", () => closed.abort());
    response.setHeader("content-type", "application/x-ndjson");
    response.setHeader("cache-control", "no-store");
    // Or nginx would hold a stream back.
    response.setHeader("x-accel-buffering", "no");
    this.signal = closed.signal;
    this.#response = response;
    this.#clock = clock;
  }

  async send(result: unknown): Promise<void> {
    if (this.#response.writableEnded || this.#response.write(encode({ result }))) return;
    const cancel = this.#clock.after(LONGEST_STALL_MS, () => this.#response.destroy());
    try {
      await once(this.#response, "drain", { signal: this.signal });
    } finally {
      cancel();
    }
  }

  /** The status counts only if nothing has been sent yet. */
  end(last?: Line, status = 200): void {
    if (this.#response.writableEnded) return;
    if (!this.#response.headersSent) this.#response.statusCode = status;
    this.#response.end(last && encode(last));
  }
}

function encode(line: Line): string {
  return `${JSON.stringify(line)}\n`;
}
