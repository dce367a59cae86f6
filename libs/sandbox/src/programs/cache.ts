import { chmod, mkdir, mkdtemp, readFile, rename, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { z } from "zod";
import { CATALOGUE, type ProgramName } from "./catalogue.ts";
import { dirWith, type Installation } from "./search.ts";

const receiptSchema = z.object({ binDir: z.string(), libraryDirs: z.array(z.string()) });

export function cacheDir(env: NodeJS.ProcessEnv): string {
  const chosen = env.XDG_CACHE_HOME ?? "";
  if (isAbsolute(chosen)) return join(chosen, "paddock");
  // For root, PostgreSQL runs as another user, who cannot enter root's home.
  if (process.getuid?.() === 0) return "/var/cache/paddock";
  return join(env.HOME ?? homedir(), ".cache", "paddock");
}

/** A damaged entry counts as none, and the next fetch replaces it. */
export async function cached(cache: string, name: ProgramName): Promise<Installation | undefined> {
  try {
    const receipt = receiptSchema.parse(JSON.parse(await readFile(receiptOf(cache, name), "utf8")));
    return dirWith(CATALOGUE[name].executables, [receipt.binDir]) ? receipt : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Installs into a directory of its own, then publishes a receipt by renaming it. So there is no
 * lock to go stale, nobody sees half an installation, and none moves, which conda's cannot.
 */
export async function fillCache(
  cache: string,
  name: ProgramName,
  install: (dir: string) => Promise<Installation>,
): Promise<Installation> {
  await mkdir(cache, { recursive: true });
  const dir = await mkdtemp(join(cache, `${name}-`));
  let published = false;
  try {
    await chmod(dir, 0o755);
    const installation = await install(dir);
    const quicker = await cached(cache, name);
    if (quicker) return quicker;
    const draft = join(dir, "receipt.json");
    await writeFile(draft, JSON.stringify(installation));
    await rename(draft, receiptOf(cache, name));
    published = true;
    return installation;
  } finally {
    if (!published) await rm(dir, { recursive: true, force: true });
  }
}

function receiptOf(cache: string, name: ProgramName): string {
  return join(cache, `${name}.json`);
}
