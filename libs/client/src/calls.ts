// Helpers for the command and the console, outside the SDK. It loads no gRPC, so a page can use it.
import { codeOf } from "@paddock/runtime/errors";

export { pages } from "./pages.ts";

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
    const code = codeOf(error);
    if (code === "NOT_FOUND" || code === "INVALID_ARGUMENT") return undefined;
    throw error;
  }
}
