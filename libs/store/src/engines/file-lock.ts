import { codeOf } from "@paddock/runtime/errors";
import Libsql from "libsql";

export interface FileLock {
  release(this: void): void;
}

/**
 * Undefined if someone else has the lock. Node has no flock, but SQLite takes one that ends with
 * the process, however that ends.
 */
export function tryLockFile(path: string): FileLock | undefined {
  const file = new Libsql(path);
  try {
    file.exec("pragma busy_timeout = 0; pragma journal_mode = off; begin exclusive");
    return { release: () => void file.close() };
  } catch (error) {
    file.close();
    if (codeOf(error) === "SQLITE_BUSY") return undefined;
    throw error;
  }
}
