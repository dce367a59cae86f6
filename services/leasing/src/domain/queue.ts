import { Groups, SortedList } from "@paddock/store/memory";
import { clauseKey } from "./clause.ts";
import { type Clause, queueOrder, standsInLine, type WaitingLease } from "./lease.ts";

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

/** Lines by the types that their clauses could use. */
class LinesByType {
  readonly #lines = new Groups<Line>();

  update(change: "add" | "delete", line: Line, clauses = line.clauses): void {
    for (const { type = ANY_TYPE } of clauses) this.#lines[change](type, line);
  }

  /** Undefined stands for every type. */
  *of(type: string | undefined): Generator<Line> {
    for (const key of type === undefined ? this.#lines.keys() : [type, ANY_TYPE]) {
      yield* this.#lines.get(key);
    }
  }
}

/** The index of waiting requests. All are counted, though not all stand in a line. */
export class Queue {
  size = 0;
  /** How many clauses of the lines have a selector. */
  selectors = 0;
  readonly #isIdle: (name: string, state: string) => boolean;
  readonly #lines = new Map<string, Line>();
  readonly #all = new LinesByType();
  /** By the clauses that name no resource. */
  readonly #open = new LinesByType();
  readonly #byName = new Groups<Line>();
  /** All but those that wait only for named resources, none of which can be had now. */
  readonly #hopeful = new LinesByType();

  constructor(isIdle: (name: string, state: string) => boolean) {
    this.#isIdle = isIdle;
  }

  add(waiter: WaitingLease): void {
    this.size++;
    if (!standsInLine(waiter)) return;
    const key = lineKey(waiter);
    let line = this.#lines.get(key);
    if (!line) {
      line = { state: waiter.state, clauses: waiter.clauses, waiters: new SortedList(queueOrder) };
      this.#lines.set(key, line);
      this.#index("add", line);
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
    this.#index("delete", line);
  }

  resourceChanged(name: string): void {
    for (const line of this.#byName.get(name)) {
      this.#hopeful.update(this.#isHopeful(line) ? "add" : "delete", line);
    }
  }

  /** The lines that could use a resource of any of these types. */
  linesFor(types: Iterable<string>): Set<Line> {
    return new Set([...types].flatMap((type) => [...this.#all.of(type)]));
  }

  /** The lines that could use a new resource of this type. */
  openLinesFor(type: string): Set<Line> {
    return new Set(this.#open.of(type));
  }

  /** The lines that may want a resource that one of these clauses wants. Selectors may overlap. */
  rivalsOf(clauses: readonly Clause[]): Set<Line> {
    return new Set(
      clauses.flatMap(({ type, name }) =>
        name === undefined
          ? [...this.#all.of(type)]
          : [...this.#open.of(type), ...this.#byName.get(name)],
      ),
    );
  }

  /**
   * The lines that could have a call on these types now, and every such line that shares a type
   * with one of them, however indirectly. Undefined stands for every type.
   */
  linesAround(types: Iterable<string | undefined>): Set<Line> {
    const reached = new Set(types);
    const lines = new Set<Line>();
    // A set's iterator also visits what is added to it meanwhile.
    for (const type of reached) {
      for (const line of this.#hopeful.of(type)) {
        if (lines.has(line)) continue;
        lines.add(line);
        for (const clause of line.clauses) reached.add(clause.type);
      }
    }
    return lines;
  }

  #index(change: "add" | "delete", line: Line): void {
    const open = line.clauses.filter(({ name }) => name === undefined);
    this.#all.update(change, line);
    this.#open.update(change, line, open);
    if (change === "delete" || this.#isHopeful(line)) this.#hopeful.update(change, line);
    for (const { name, selector } of line.clauses) {
      if (name !== undefined) this.#byName[change](name, line);
      if (selector !== undefined) this.selectors += change === "add" ? 1 : -1;
    }
  }

  #isHopeful({ clauses, state }: Line): boolean {
    return clauses.some(({ name }) => name === undefined || this.#isIdle(name, state));
  }
}
