import { readPage, takePage } from "@paddock/runtime/paging";
import { compareText } from "../amounts.ts";

/**
 * One page of items in the order of their keys. `filter` is all else in the request that decides
 * which they are. It sorts no more than two pages at a time, however many items there are.
 */
export function pageOf<Item>(
  request: { readonly pageSize: number; readonly pageToken: string },
  filter: unknown,
  items: Iterable<Item>,
  keyOf: (item: Item) => string,
): { items: Item[]; nextPageToken: string } {
  const page = readPage(request, filter);
  const byKey = (a: Item, b: Item): number => compareText(keyOf(a), keyOf(b));
  const first: Item[] = [];
  let beyond: string | undefined;
  for (const item of items) {
    const key = keyOf(item);
    if (page.after !== undefined && key <= page.after) continue;
    if (beyond !== undefined && key > beyond) continue;
    if (first.push(item) <= 2 * (page.size + 1)) continue;
    const [dropped = item] = first.sort(byKey).splice(page.size + 1);
    beyond = keyOf(dropped);
  }
  return takePage(page, first.sort(byKey), keyOf);
}

/** For items that are kept in order, so that a page costs nothing for those before or after it. */
export function pageInOrder<Item>(
  request: { readonly pageSize: number; readonly pageToken: string },
  filter: unknown,
  { after, isWanted, keyOf }: Ordered<Item>,
): { items: Item[]; nextPageToken: string } {
  const page = readPage(request, filter);
  function* wanted(): Generator<Item> {
    for (const item of after(page.after)) if (isWanted(item)) yield item;
  }
  return takePage(page, wanted(), keyOf);
}

interface Ordered<Item> {
  readonly after: (key: string | undefined) => Iterable<Item>;
  readonly isWanted: (item: Item) => boolean;
  readonly keyOf: (item: Item) => string;
}
