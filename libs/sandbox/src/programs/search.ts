import { accessSync, constants, readdirSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

/** Where a program is. */
export interface Installation {
  readonly binDir: string;
  /** Shared libraries that were unpacked with it, and that the system's loader does not know. */
  readonly libraryDirs: readonly string[];
}

/** The first of `dirs` that holds all of the executables. */
export function dirWith(
  executables: readonly string[],
  dirs: readonly string[],
): string | undefined {
  return dirs.find((dir) => executables.every((name) => isExecutable(join(dir, name))));
}

/** Relative entries are left out: what runs must not depend on the working directory. */
export function pathDirs(env: NodeJS.ProcessEnv): string[] {
  return (env.PATH ?? "").split(delimiter).filter((dir) => isAbsolute(dir));
}

/** The paths below `root` that a pattern with at most one `*` names, highest version first. */
export function expand(root: string, pattern: string): string[] {
  const [before = "", after] = pattern.split("*");
  const parent = join(root, before);
  if (after === undefined) return [parent];
  try {
    return readdirSync(parent)
      .toSorted((a, b) => b.localeCompare(a, "en", { numeric: true }))
      .map((version) => join(parent, version, after));
  } catch {
    return [];
  }
}

/** The environment in which to run an installation's executables. */
export function environmentFor({ libraryDirs }: Installation): NodeJS.ProcessEnv {
  if (libraryDirs.length === 0) return process.env;
  const dirs = [...libraryDirs, process.env.LD_LIBRARY_PATH].filter(Boolean);
  return { ...process.env, LD_LIBRARY_PATH: dirs.join(delimiter) };
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
