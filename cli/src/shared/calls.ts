import { PaddockError } from "@paddock/client";

export const PAGE_SIZE = 1000;

export async function collect<Page, Item>(
  all: AsyncIterable<Page>,
  itemsOf: (page: Page) => Item[],
  limit = Infinity,
): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of all) if (items.push(...itemsOf(page)) >= limit) break;
  return items.slice(0, limit);
}

/** A word that is not even formed like a name, or like an id, names nothing either. */
export async function unlessMissing<Reply>(call: Promise<Reply>): Promise<Reply | undefined> {
  try {
    return await call;
  } catch (error) {
    const code = error instanceof PaddockError && error.code;
    if (code === "NOT_FOUND" || code === "INVALID_ARGUMENT") return undefined;
    throw error;
  }
}
