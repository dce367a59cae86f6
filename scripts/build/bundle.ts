import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build, type BuildOptions } from "esbuild";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
/** The public libraries, by the names of their bundles. */
export const SDK_ENTRIES = { index: "libs/client/src/index.ts", dag: "libs/dag/src/index.ts" };

const COMMON = {
  absWorkingDir: ROOT,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  logLevel: "silent",
} satisfies BuildOptions;

/** Bundles the command, with all that it imports but native code. Resolves to its entry file. */
export async function bundleCli(outDir: string): Promise<string> {
  await build({
    ...COMMON,
    entryPoints: ["cli/src/main.ts"],
    outdir: outDir,
    external: ["libsql", "pg-native"],
    // Bundled CommonJS packages call require() for Node's own modules.
    banner: {
      js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
    },
  });
  await writeFile(join(outDir, "package.json"), '{ "type": "module" }\n');
  return join(outDir, "main.js");
}

/** Bundles the SDK. Its dependencies stay outside, so that a program shares one copy of each. */
export async function bundleSdk(outDir: string, dependencies: readonly string[]): Promise<void> {
  await build({
    ...COMMON,
    entryPoints: SDK_ENTRIES,
    outdir: outDir,
    external: [...dependencies],
  });
}
