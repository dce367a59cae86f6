// Builds the page. The bundle holds this module's result in its place, so esbuild does not ship.
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const PAGE_DIR = fileURLToPath(new URL("../page", import.meta.url));

/** Each file's text, by its name. */
export type PageFiles = Readonly<Record<string, string>>;

export async function pageFiles(): Promise<PageFiles> {
  const sources = await readdir(PAGE_DIR, { recursive: true });
  const workers = sources.filter((path) => path.endsWith(".worker.ts"));
  const { outputFiles } = await build({
    absWorkingDir: PAGE_DIR,
    entryPoints: ["index.html", "icon.svg", "main.tsx", ...workers],
    entryNames: "[name]",
    loader: { ".html": "copy", ".svg": "copy" },
    tsconfig: join(PAGE_DIR, "tsconfig.json"),
    outdir: "assets",
    write: false,
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome123", "firefox120", "safari17.5"],
    logLevel: "silent",
  });
  return Object.fromEntries(outputFiles.map(({ path, text }) => [basename(path), text]));
}
