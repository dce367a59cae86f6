import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { ManagerName } from "./catalogue.ts";
import { expand } from "./search.ts";

export interface Job {
  /** The manager's executable. */
  readonly tool: string;
  readonly packageName: string;
  /** Empty, and the job's own. */
  readonly dir: string;
  /** Resolves to the command's standard output, and rejects if it fails. */
  readonly run: (command: readonly string[]) => Promise<string>;
}

export interface Unpacked {
  /** The directory that holds `bin`, or the program's `systemDirs`. */
  readonly root: string;
  readonly libraryDirs: readonly string[];
}

export interface Manager {
  /** Its executables, the preferred one first. */
  readonly tools: readonly [string, ...string[]];
  install(job: Job): Promise<Unpacked>;
  /** What a person types to put the package where it will be found. */
  byHand(tool: string, packageName: string): string;
}

const conda: Manager = {
  tools: ["micromamba", "mamba", "conda"],
  async install({ tool, packageName, dir, run }) {
    const root = join(dir, "env");
    const channel = ["--override-channels", "--channel", "conda-forge"];
    await run([tool, "create", "--yes", "--quiet", "--prefix", root, ...channel, packageName]);
    return { root, libraryDirs: [] };
  },
  byHand: (tool, packageName) => `${tool} install -c conda-forge ${packageName}`,
};

/** Downloads the package and what the machine lacks for it, and unpacks them. Needs no root. */
const apt: Manager = {
  tools: ["apt-get"],
  async install({ tool, packageName, dir, run }) {
    const [root, work] = [join(dir, "root"), join(dir, "apt")];
    const [archives, lists] = [join(work, "archives"), join(work, "lists")];
    for (const made of [archives, lists]) await mkdir(join(made, "partial"), { recursive: true });

    const aptGet = [tool, "-qq", "-o", "Debug::NoLocking=1", "-o", `Dir::Cache=${work}`];
    const download = ["install", "--download-only", "--no-install-recommends", packageName];
    try {
      await run([...aptGet, ...download]);
    } catch {
      // The machine's lists are empty or stale, and only root may refresh them: use our own.
      const ownLists = [...aptGet, "-o", `Dir::State::Lists=${lists}`];
      // One broken source fails the update, though the others may have all that is needed.
      await run([...ownLists, "update"]).catch(() => "");
      await run([...ownLists, ...download]);
    }
    for (const file of await readdir(archives)) {
      if (file.endsWith(".deb")) await run(["dpkg", "-x", join(archives, file), root]);
    }
    await rm(work, { recursive: true });
    return { root, libraryDirs: unpackedLibraryDirs(root) };
  },
  byHand: (tool, packageName) => `sudo ${tool} install ${packageName}`,
};

/** With the private folders, such as PulseAudio's, which libraries name by their installed path. */
function unpackedLibraryDirs(root: string): string[] {
  const holdsLibraries = (dir: string): boolean =>
    expand(dir, "*").some((file) => /\/lib[^/]*\.so$/.test(file));
  return ["usr/lib/*", "lib/*"]
    .flatMap((pattern) => expand(root, pattern))
    .filter((dir) => /-linux-\w+$/.test(dir))
    .flatMap((dir) => [dir, ...expand(dir, "*").filter(holdsLibraries)]);
}

/** Homebrew installs only into its own prefix, so the cache just remembers the place. */
const brew: Manager = {
  tools: ["brew"],
  async install({ tool, packageName, run }) {
    await run([tool, "install", "--quiet", packageName]);
    return { root: (await run([tool, "--prefix", packageName])).trim(), libraryDirs: [] };
  },
  byHand: (tool, packageName) => `${tool} install ${packageName}`,
};

export const MANAGERS: Readonly<Record<ManagerName, Manager>> = { conda, apt, brew };
