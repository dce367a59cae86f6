import { SortedList } from "./sorted-list.ts";

/** Lazily joins sorted sequences into one. No two of their items may compare equal. */
export function* merge<T>(
  sequences: Iterable<Iterable<T>>,
  compare: (a: T, b: T) => number,
): Generator<T> {
  const heads = new SortedList<{ item: T; rest: Iterator<T> }>((a, b) => compare(a.item, b.item));
  const advance = (rest: Iterator<T>): void => {
    const next = rest.next();
    if (next.done !== true) heads.add({ item: next.value, rest });
  };
  for (const sequence of sequences) advance(sequence[Symbol.iterator]());
  for (let head = heads.first(); head; head = heads.first()) {
    heads.delete(head);
    yield head.item;
    advance(head.rest);
  }
}
