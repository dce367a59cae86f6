import { createHash } from "node:crypto";
import { canonicalText } from "./canonical-text.ts";
import { invalidField } from "./errors.ts";
import { MOST_PAGE_ITEMS } from "./limits.ts";

const DEFAULT_PAGE_SIZE = 100;
const DIGEST_BYTES = 6;

export interface Page {
  readonly size: number;
  /** The key of the previous page's last item; undefined on the first page. */
  readonly after: string | undefined;
  tokenAfter(key: string): string;
}

export function pageSizeOf({ pageSize }: { readonly pageSize: number }): number {
  return Math.min(pageSize || DEFAULT_PAGE_SIZE, MOST_PAGE_ITEMS);
}

/** `filter` is whatever else in the request decides which items are listed, and in what order. */
export function readPage(
  request: { readonly pageSize: number; readonly pageToken: string },
  filter: unknown,
): Page {
  if (request.pageSize < 0) throw invalidField("page_size", "must not be negative");
  const filterDigest = digest(canonicalText(filter));
  return {
    size: pageSizeOf(request),
    after: request.pageToken === "" ? undefined : readToken(request.pageToken, filterDigest),
    tokenAfter: (key) => writeToken(key, filterDigest),
  };
}

/** Takes a page from the items after `page.after`, reading at most one more than it returns. */
export function takePage<T>(
  page: Page,
  items: Iterable<T>,
  keyOf: (item: T) => string,
): { items: T[]; nextPageToken: string } {
  const taken: T[] = [];
  for (const item of items) {
    const last = taken[page.size - 1];
    if (last !== undefined) return { items: taken, nextPageToken: page.tokenAfter(keyOf(last)) };
    taken.push(item);
  }
  return { items: taken, nextPageToken: "" };
}

// A token is a checksum of the rest, the filter's digest and the key. It guards against mistakes,
// not forgery: a forged key only starts a list elsewhere.
function writeToken(key: string, filterDigest: Buffer): string {
  const body = Buffer.concat([filterDigest, Buffer.from(key)]);
  return Buffer.concat([digest(body), body]).toString("base64url");
}

function readToken(token: string, filterDigest: Buffer): string {
  const body = Buffer.from(token, "base64url").subarray(DIGEST_BYTES);
  const issuedFor = body.subarray(0, DIGEST_BYTES);
  const key = body.subarray(DIGEST_BYTES).toString();
  if (writeToken(key, issuedFor) !== token) {
    throw invalidField("page_token", "is damaged: pass next_page_token as it came, or none");
  }
  if (!issuedFor.equals(filterDigest)) {
    throw invalidField("page_token", "belongs to another filter: start again without a token");
  }
  return key;
}

function digest(data: string | Buffer): Buffer {
  return createHash("sha256").update(data).digest().subarray(0, DIGEST_BYTES);
}
