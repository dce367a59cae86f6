// Reading what another program sends, without holding more of it than a limit.
import { createReadStream } from "node:fs";
import { LARGEST_BODY_BYTES, overLimit, pastLimit } from "./limits.ts";

/** Its message follows the name of what was read. */
export class TooLarge extends Error {}

/** Stops reading at the limit, and so ends the stream. Throws {@link TooLarge}. */
export async function readWithin(
  stream: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  mostBytes: number,
): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > mostBytes) throw new TooLarge(overLimit(mostBytes, "bytes"));
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, bytes);
}

export function readFileWithin(path: string, mostBytes: number): Promise<Buffer> {
  return readWithin(createReadStream(path), mostBytes);
}

/**
 * An HTTP request's body. Past the limit the rest is read and dropped, since a client that is still
 * sending would get a reset in place of the answer. Rejects if the body is cut short.
 */
export async function readRequestBody(
  request: AsyncIterable<Uint8Array>,
  mostBytes = LARGEST_BODY_BYTES,
): Promise<Buffer | TooLarge> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of request) {
    bytes += chunk.length;
    if (bytes <= mostBytes) chunks.push(chunk);
    else chunks.length = 0;
  }
  if (bytes <= mostBytes) return Buffer.concat(chunks, bytes);
  return new TooLarge(pastLimit(bytes, mostBytes, "bytes"));
}
