import { Groups, SortedList } from "@paddock/store/memory";
import { clauseKey } from "./clause.ts";
import { type Clause, queueOrder, type WaitingLease } from "./lease.ts";

const ANY_TYPE = "";

/** The waiters that ask for the same thing. What one of them cannot get, none behind it can. */
export interface Line {
  readonly state: string;
  readonly clauses: readonly Clause[];
  readonly waiters: SortedList<WaitingLease>;
}

function lineKey({ state, clauses }: WaitingLease): string {
  return `${state}\n${clauses.map((clause) => `${clauseKey(clause)}\n${clause.count}`).join("\n")}`;
}

/** The index of waiting requests. Absent ones are counted, but stand in no line. */
export class Queue {
  size = 0;
  readonly #lines = new Map<string, Line>();
  readonly #byType = new Groups<Line>();

  add(waiter: WaitingLease): void {
    this.size++;
    if (waiter.presence.kind === "absent") return;
    const key = lineKey(waiter);
    let line = this.#lines.get(key);
    if (!line) {
      line = { state: waiter.state, clauses: waiter.clauses, waiters: new SortedList(queueOrder) };
      this.#lines.set(key, line);
      for (const { type = ANY_TYPE } of line.clauses) this.#byType.add(type, line);
    }
    line.waiters.add(waiter);
  }

  delete(waiter: WaitingLease): void {
    this.size--;
    const key = lineKey(waiter);
    const line = this.#lines.get(key);
    line?.waiters.delete(waiter);
    if (line?.waiters.size !== 0) return;
    this.#lines.delete(key);
    for (const { type = ANY_TYPE } of line.clauses) this.#byType.delete(type, line);
  }

  /** The lines that could use a resource of any of these types. Undefined stands for every type. */
  linesFor(types: Iterable<string | undefined>): Set<Line> {
    const lines = new Set(this.#byType.get(ANY_TYPE));
    for (const type of types) {
      if (type === undefined) return new Set(this.#lines.values());
      for (const line of this.#byType.get(type)) lines.add(line);
    }
    return lines;
  }

  /** Those lines, and every line that shares a type with one of them, however indirectly. */
  linesAround(types: Iterable<string | undefined>): Set<Line> {
    const reached = new Set(types);
    const lines = new Set<Line>();
    // A set's iterator also visits what is added to it meanwhile.
    for (const type of reached) {
      for (const line of this.linesFor([type])) {
        lines.add(line);
        for (const clause of line.clauses) reached.add(clause.type);
      }
    }
    return lines;
  }
}
