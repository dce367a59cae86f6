// Each register must be linearizable. With unique values that needs no search, as Gibbons and
// Korach showed: a value's write and reads pin it to a zone of time, and zones must not collide.
import type { History } from "../history.ts";

/** One value of a register. Times are positions in the history. */
interface Value {
  readonly name: string;
  /** When the first call that wrote or read it returned: never, for a failed write that is unread. */
  firstEnd: number;
  /** When the last such call began. If that is later, the register had this value in between. */
  lastStart: number;
}

export function* lostWrites(history: History): Iterable<string> {
  const registers = new Map<string, Map<string, Value>>();
  const valuesOf = (register: string) => {
    const empty = { name: "nothing", firstEnd: -1, lastStart: -1 };
    if (!registers.has(register)) registers.set(register, new Map([["", empty]]));
    return registers.get(register)!;
  };
  const starts = new Map<string, number>();
  const writes = new Map<string, Value>();

  for (const [at, entry] of history.entries()) {
    if (entry.type === "began") {
      starts.set(entry.op, at);
    } else if (entry.type === "write") {
      const value = { name: `${entry.value} from ${entry.op}`, firstEnd: Infinity, lastStart: at };
      valuesOf(entry.register).set(entry.value, value);
      writes.set(entry.op, value);
    } else if (entry.type === "written") {
      const value = writes.get(entry.op)!;
      value.firstEnd = Math.min(value.firstEnd, at);
    } else if (entry.type === "read") {
      const value = valuesOf(entry.register).get(entry.value);
      if (value) {
        value.firstEnd = Math.min(value.firstEnd, at);
        value.lastStart = Math.max(value.lastStart, starts.get(entry.op)!);
      } else {
        yield `${entry.op} read ${entry.value} from ${entry.register}, which nobody had written`;
      }
    }
  }

  for (const [register, values] of registers) {
    for (const [kept, lost] of collisions([...values.values()])) {
      const lines = `lines ${kept.firstEnd + 1} to ${kept.lastStart + 1}`;
      yield `${register} held ${kept.name} over ${lines}, yet also ${lost.name}`;
    }
  }
}

/** Pairs in which each value must have come before the other. */
function* collisions(values: readonly Value[]): Iterable<[Value, Value]> {
  for (const kept of values.filter(({ firstEnd, lastStart }) => firstEnd < lastStart)) {
    const other = values.find(
      (each) => each !== kept && kept.firstEnd < each.lastStart && each.firstEnd < kept.lastStart,
    );
    if (other) yield [kept, other];
  }
}
