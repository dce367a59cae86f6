// Keeps a list's page within what gRPC clients accept by default, however large its items are.
import { LARGEST_PAGE_BYTES } from "../limits.ts";
import { pageSizeOf } from "../paging.ts";

/** No less than a tag and a length, or a tag and a number, take on the wire. */
const FIELD_BYTES = 12;

/**
 * Asks a list's handler for fewer items until they fit, or only one is left. A list changes
 * nothing, and only its finished messages tell how large a page is.
 */
export async function fittingPage(
  request: { readonly pageSize: number },
  list: (request: { readonly pageSize: number }) => Promise<unknown>,
): Promise<unknown> {
  let page = await list(request);
  for (let pageSize = pageSizeOf(request); pageSize > 1;) {
    const bytes = mostBytesOf(page);
    if (bytes <= LARGEST_PAGE_BYTES) break;
    pageSize = Math.max(1, Math.floor(pageSize * Math.min(LARGEST_PAGE_BYTES / bytes, 0.5)));
    page = await list({ ...request, pageSize });
  }
  return page;
}

export function isPaged(request: unknown): request is { readonly pageSize: number } {
  return typeof request === "object" && request !== null && "pageSize" in request;
}

/** An upper bound. Encoding the page to find out would take the memory that this spares. */
function mostBytesOf(value: unknown): number {
  if (typeof value === "string") return FIELD_BYTES + Buffer.byteLength(value);
  if (typeof value !== "object" || value === null) return value ? FIELD_BYTES : 0;
  if (value instanceof Date) return 2 * FIELD_BYTES;
  let bytes = FIELD_BYTES;
  if (Array.isArray(value)) {
    for (const item of value) bytes += mostBytesOf(item);
    return bytes;
  }
  // A map looks like a message here, so every name counts as if it were a key.
  for (const [key, each] of Object.entries(value)) {
    bytes += Buffer.byteLength(key) + mostBytesOf(each);
  }
  return bytes;
}
