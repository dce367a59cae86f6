import { randomBytes } from "node:crypto";
import { open, rename, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import type { Writable } from "node:stream";
import { untilSignalled } from "@paddock/runtime";
import { codeOf, OperatorError, UsageError } from "@paddock/runtime/errors";

const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);

/** The path holds the earlier backup until the new one is whole and on disk. */
export async function writeBackupFile<T>(
  path: string,
  write: (output: Writable, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  if (!(await isReplaceable(path))) {
    throw new UsageError(`${path} exists and is not a backup: give the name of a new file`);
  }
  const interrupted = new AbortController();
  void untilSignalled().then(() => interrupted.abort());
  const draftPath = `${path}.${randomBytes(4).toString("hex")}.partial`;
  const draft = await open(draftPath, "wx", 0o600).catch((error: unknown) => {
    throw new OperatorError(`cannot create a file in ${dirname(path)} (${codeOf(error)})`);
  });
  const output = draft.createWriteStream({ flush: true });
  try {
    const result = await write(output, interrupted.signal);
    await rename(draftPath, path);
    const folder = await open(dirname(path));
    await folder.sync().finally(() => folder.close());
    return result;
  } finally {
    output.destroy();
    await rm(draftPath, { force: true });
  }
}

/** A slip of the hand must not put a backup in place of a store, or of a device. */
async function isReplaceable(path: string): Promise<boolean> {
  const found = await stat(path).catch(() => undefined);
  if (!found) return true;
  if (!found.isFile()) return false;
  const file = await open(path);
  const { bytesRead, buffer } = await file.read(Buffer.alloc(2)).finally(() => file.close());
  return bytesRead === 0 || buffer.equals(GZIP_MAGIC);
}
