import { pipeline, type Readable } from "node:stream";
import { constants, createGunzip } from "node:zlib";
import { UsageError } from "@paddock/runtime/errors";

/** gzip ends with a checksum, and then the unpacked size in this many bytes. */
const SIZE_BYTES = 4;
const TAIL_BYTES = SIZE_BYTES + 1;

export class CutShortError extends UsageError {
  constructor() {
    // A wrong bit can make the packed data seem to go on, and the two then look the same.
    super("the backup is cut short, or damaged");
  }
}

/**
 * Unpacks gzip that may have one stray byte after it, such as a newline. zlib would take that for
 * the start of more gzip that is cut short, so the end is looked for here instead.
 */
export async function* unpack(input: Readable): AsyncGenerator<Buffer> {
  let [packedBytes, unpackedBytes] = [0, 0];
  let tail = Buffer.alloc(0);
  async function* measure(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      packedBytes += chunk.length;
      tail = Buffer.concat([tail, chunk.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
      yield chunk;
    }
  }
  const gunzip = createGunzip({ finishFlush: constants.Z_SYNC_FLUSH });
  // A failure of either stream is thrown by the loop.
  pipeline(input, measure, gunzip, () => undefined);
  for await (const chunk of gunzip as AsyncIterable<Buffer>) {
    unpackedBytes += chunk.length;
    yield chunk;
  }
  // zlib leaves input unread only if that is zeros after the end.
  const isPadded = gunzip.bytesWritten < packedBytes;
  const size = Buffer.alloc(SIZE_BYTES);
  size.writeUInt32LE(unpackedBytes % 2 ** 32);
  // A header has zeros that would pass for the size of nothing.
  const hasEnded = unpackedBytes > 0 && tail.includes(size);
  if (!isPadded && !hasEnded) throw new CutShortError();
}
