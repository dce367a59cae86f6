// Puts a bug into the product as it is bundled, to show that the checker can fail.
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { cleanUp } from "@paddock/testing";
import type { Plugin } from "esbuild";
import { bundleCli } from "../../../scripts/build/bundle.ts";
import { ROOT } from "../../../scripts/build/root.ts";
import type { Bug } from "./catalogue.ts";

export { BUGS } from "./catalogue.ts";

/** The bug's file, with the bug in it. It throws if the code that it changes is not there. */
export async function sourceWith({ name, file, change: [before, after] }: Bug): Promise<string> {
  const parts = (await readFile(join(ROOT, file), "utf8")).split(before);
  if (parts.length === 2) return parts.join(after);
  throw new Error(
    `the seeded bug ${name} needs ${file} to have this once, and it has it ${parts.length - 1} ` +
      `times; update tests/soak/bugs/catalogue.ts:\n${before}`,
  );
}

/** Resolves with the entry file of a `paddock` command that has the bug. */
export async function buildWith(bug: Bug): Promise<string> {
  const contents = await sourceWith(bug);
  let seeded = false;
  const plugin: Plugin = {
    name: "seeded-bug",
    setup: (bundler) =>
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
        if (path !== join(ROOT, bug.file)) return undefined;
        seeded = true;
        return { contents, loader: "ts" };
      }),
  };
  // Where libsql can be resolved.
  const dir = await mkdtemp(join(ROOT, "node_modules", ".cache", "paddock-bug-"));
  cleanUp(() => rm(dir, { recursive: true, force: true }));
  const entry = await bundleCli(dir, { plugins: [plugin] });
  if (!seeded)
    throw new Error(`the seeded bug ${bug.name} is in ${bug.file}, which nothing imports`);
  return entry;
}
