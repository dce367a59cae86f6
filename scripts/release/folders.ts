import { readdirSync } from "node:fs";
import { join } from "node:path";
import { compare, valid } from "semver";
import { ROOT } from "../build/root.ts";

export const RELEASES_DIR = join(ROOT, "tests/release");

export interface Release {
  readonly version: string;
  readonly dir: string;
}

/** Oldest first. With none, every check would pass for want of anything to check. */
export function recordedReleases(): Release[] {
  const versions = recordedVersions();
  if (versions.length === 0) throw new Error(`${RELEASES_DIR} holds no release`);
  return versions.map((version) => ({ version, dir: join(RELEASES_DIR, version) }));
}

export function recordedVersions(): string[] {
  const names = readdirSync(RELEASES_DIR);
  return names.filter((name) => valid(name) === name).toSorted(compare);
}
