import type { Vertex, Write } from "./vertex.ts";
import { type Call, combine } from "./writes.ts";

/** A call's place in the order in which transformers were listed, from the outermost inwards. */
type Rank = readonly number[];

interface History {
  readonly before: Write | undefined;
  readonly calls: { rank: Rank; call: Call }[];
}

/**
 * One of several transformers that run at once. Their writes to one object are combined in the
 * order in which they were listed, so that the plan does not depend on who finished first.
 */
export class Lane {
  readonly #histories: Map<Vertex, History>;
  readonly #rank: Rank;
  #steps = 0;

  constructor(histories = new Map<Vertex, History>(), rank: Rank = []) {
    this.#histories = histories;
    this.#rank = rank;
  }

  /** The lane of the next transformer in the list. */
  branch(): Lane {
    return new Lane(this.#histories, this.#nextRank());
  }

  /** What the vertex should hold after this call. `current` is undefined if the call made it. */
  combine(vertex: Vertex, current: Write | undefined, call: Call): Write {
    const history = this.#histories.get(vertex) ?? { before: current && { ...current }, calls: [] };
    this.#histories.set(vertex, history);
    const { before, calls } = history;
    const rank = this.#nextRank();
    const place = calls.findLastIndex((other) => precedes(other.rank, rank)) + 1;
    calls.splice(place, 0, { rank, call });
    if (place === calls.length - 1) return combine(current, call);
    return calls.reduce((write, next) => combine(write, next.call), before) ?? call.write;
  }

  #nextRank(): Rank {
    return [...this.#rank, this.#steps++];
  }
}

function precedes(a: Rank, b: Rank): boolean {
  const at = a.findIndex((step, depth) => step !== b[depth]);
  return (a[at] ?? 0) < (b[at] ?? 0);
}
