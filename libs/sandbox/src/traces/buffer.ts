import type { Span } from "./span.ts";

/** The latest spans, up to a total size as JSON. */
export class SpanBuffer {
  readonly #capacityBytes: number;
  /** Each span's size, oldest first. */
  readonly #sizes = new Map<Span, number>();
  #bytes = 0;

  constructor(capacityBytes: number) {
    this.#capacityBytes = capacityBytes;
  }

  add(span: Span): void {
    const size = JSON.stringify(span).length;
    this.#sizes.set(span, size);
    this.#bytes += size;
    if (this.#bytes <= this.#capacityBytes) return;
    // A tenth at a time: finding a Map's first entry is slow after many deletions.
    for (const [oldest, freed] of this.#sizes) {
      if (this.#bytes <= this.#capacityBytes * 0.9) break;
      this.#sizes.delete(oldest);
      this.#bytes -= freed;
    }
  }

  /** In the order of their arrival. */
  spans(): Span[] {
    return [...this.#sizes.keys()];
  }
}
