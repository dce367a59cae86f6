import { existsSync, mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { cleanUp } from "./clean-up.ts";

const SHARED = fileURLToPath(new URL("../../../../shared", import.meta.url));

/** An empty directory, removed after the test. */
export function tempDir(): string {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "paddock-test-")));
  cleanUp(() => rm(dir, { recursive: true, force: true, maxRetries: 3 }));
  return dir;
}

/** A file of other projects' data, kept in `../shared`. Skip the test where it is undefined. */
export function sharedFile(relativePath: string): string | undefined {
  const path = join(SHARED, relativePath);
  return existsSync(path) ? path : undefined;
}
