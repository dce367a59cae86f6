import { type Candidate, clauseKey } from "./clause.ts";
import type { Clause } from "./lease.ts";

/** The resources set aside for one kind of clause. Its seats are interchangeable. */
interface Bench<T> {
  readonly clause: Clause;
  readonly unseen: Iterator<T>;
  readonly seated: T[];
  /** No further seat can be filled, and none ever will be: seats are only added. */
  exhausted: boolean;
}

/** One resource's place in a matching. Read it last: later requests can change who sits there. */
export interface Seat<T> {
  readonly bench: Bench<T>;
  readonly index: number;
}

export function seated<T>({ bench, index }: Seat<T>): T {
  return bench.seated[index] as T;
}

/**
 * Gives resources to clauses, first come first served. A seat once filled stays filled, but takes
 * another resource if that makes room for a later clause: bipartite matching by augmenting paths.
 */
export class Matching<T extends Candidate> {
  readonly #candidates: (clause: Clause) => Iterable<T>;
  readonly #benches = new Map<string, Bench<T>>();
  readonly #seats = new Map<string, Seat<T>>();

  /** `candidates` lists what suits a clause, best first, and gives the same list each time. */
  constructor(candidates: (clause: Clause) => Iterable<T>) {
    this.#candidates = candidates;
  }

  /** Seats as many of the clause's count as it can. */
  seat(clause: Clause): Seat<T>[] {
    const bench = this.#benchOf(clause);
    const seats: Seat<T>[] = [];
    while (seats.length < clause.count && !bench.exhausted) {
      const tried = new Set<Bench<T>>();
      const resource = this.#find(bench, tried);
      if (resource) seats.push(this.#fill({ bench, index: bench.seated.length }, resource));
      else for (const each of tried) each.exhausted = true;
    }
    return seats;
  }

  isExhausted(clause: Clause): boolean {
    return this.#benches.get(clauseKey(clause))?.exhausted ?? false;
  }

  #benchOf(clause: Clause): Bench<T> {
    const key = clauseKey(clause);
    let bench = this.#benches.get(key);
    if (!bench) {
      const unseen = this.#candidates(clause)[Symbol.iterator]();
      this.#benches.set(key, (bench = { clause, unseen, seated: [], exhausted: false }));
    }
    return bench;
  }

  #fill(seat: Seat<T>, resource: T): Seat<T> {
    seat.bench.seated[seat.index] = resource;
    this.#seats.set(resource.name, seat);
    return seat;
  }

  /** A resource for the bench: one that nobody has, or one whose seat can take another. */
  #find(bench: Bench<T>, tried: Set<Bench<T>>): T | undefined {
    tried.add(bench);
    for (let next = bench.unseen.next(); next.done !== true; next = bench.unseen.next()) {
      if (!this.#seats.has(next.value.name)) return next.value;
    }
    for (const resource of this.#candidates(bench.clause)) {
      const seat = this.#seats.get(resource.name);
      if (!seat || seat.bench.exhausted || tried.has(seat.bench)) continue;
      const substitute = this.#find(seat.bench, tried);
      if (substitute) {
        this.#fill(seat, substitute);
        return resource;
      }
    }
    return undefined;
  }
}
