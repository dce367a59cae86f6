import { stat } from "node:fs/promises";
import { messageOf } from "@paddock/runtime/errors";
import { type Clock, sleep } from "@paddock/runtime/time";
import { readBytes } from "./files.ts";

export interface WatchOptions {
  readonly path: string;
  /** The content that the caller already has. */
  readonly initial: Uint8Array;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  /** The content differs from the last, or can be read again after an error. */
  onChange(bytes: Uint8Array): void;
  /** The file cannot be read. The message names it. */
  onError(message: string): void;
}

const POLL_MS = 250;
/** A file is taken to be whole once it has stood still for this many polls. */
const QUIET_POLLS = 4;
/** A file that stands still is read again this often: coarse timestamps can hide a write. */
const REREAD_POLLS = 20;
const PIPE = "pipe";

/**
 * Reports each new content of a file, or failure to read it, once, until the signal aborts.
 *
 * It polls the path, since a watch on the file or its folder is lost in a rename, a deletion or a
 * ConfigMap's symlink swap, and hears nothing on a network file system.
 */
export async function watchFile(options: WatchOptions): Promise<void> {
  const { path, clock, signal } = options;
  let reported: Uint8Array | string = options.initial;
  let version = await versionOf(path);
  let quietPolls = 0;

  for (;;) {
    await sleep(clock, POLL_MS, signal);
    if (signal.aborted) return;
    const latest = await versionOf(path);
    quietPolls = latest === version ? quietPolls + 1 : 0;
    version = latest;
    if (quietPolls % REREAD_POLLS !== QUIET_POLLS || version === PIPE) continue;

    const content = await readBytes(path).catch(messageOf);
    if (isSame(content, reported) || (await versionOf(path)) !== version) continue;
    reported = content;
    if (typeof content === "string") options.onError(content);
    else options.onChange(content);
  }
}

/** Text that changes whenever the file behind the path does. */
async function versionOf(path: string): Promise<string> {
  try {
    const file = await stat(path, { bigint: true });
    // What came from `<(command)` cannot be read twice, and the attempt might never return.
    if (!file.isFile() && !file.isDirectory()) return PIPE;
    return [file.dev, file.ino, file.size, file.mtimeNs, file.ctimeNs].join();
  } catch (error) {
    return messageOf(error);
  }
}

function isSame(a: Uint8Array | string, b: Uint8Array | string): boolean {
  return typeof a === "string" || typeof b === "string" ? a === b : Buffer.compare(a, b) === 0;
}
