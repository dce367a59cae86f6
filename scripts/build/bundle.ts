import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pageFiles } from "@paddock/console/page";
import { messageOf } from "@paddock/runtime/errors";
import { build, type BuildOptions, type Metafile, type Plugin } from "esbuild";
import { ENGLISH_ONLY, ONE_FILE_AT_START, SHORT_SOURCE } from "./lean.ts";
import { ROOT } from "./root.ts";

/** The public libraries, by the names of their bundles. */
export const SDK_ENTRIES = {
  index: "libs/client/src/index.ts",
  capacity: "libs/capacity/src/index.ts",
  dag: "libs/dag/src/index.ts",
};

const COMMON = {
  absWorkingDir: ROOT,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  logLevel: "silent",
} satisfies BuildOptions;

/** Puts the console's page, built, in place of the module that builds it. */
function builtPage(required: boolean): Plugin {
  const bodyOf = async (): Promise<string> => {
    try {
      return `return ${JSON.stringify(await pageFiles())};`;
    } catch (error) {
      if (required) throw error;
      return `throw new Error(${JSON.stringify(messageOf(error))});`;
    }
  };
  return {
    name: "built-page",
    setup(bundler) {
      bundler.onLoad({ filter: /services[/\\]console[/\\]src[/\\]page\.ts$/ }, async () => ({
        contents: `export async function pageFiles() { ${await bodyOf()} }`,
      }));
    },
  };
}

interface CliOptions {
  /** Without it, a page that does not build fails only the tests that open it. */
  readonly requirePage?: boolean;
  readonly plugins?: readonly Plugin[];
}

/** Bundles the command, with all that it imports but native code. Resolves to its entry file. */
export async function bundleCli(outDir: string, options: CliOptions = {}): Promise<string> {
  const { requirePage = false, plugins = [] } = options;
  const { metafile } = await build({
    ...COMMON,
    ...SHORT_SOURCE,
    metafile: true,
    entryPoints: ["cli/src/main.ts"],
    outdir: outDir,
    plugins: [builtPage(requirePage), ONE_FILE_AT_START, ENGLISH_ONLY, ...plugins],
    external: ["libsql", "pg-native"],
    // Bundled CommonJS packages call require() for Node's own modules.
    banner: {
      js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
    },
  });
  refuseLazyCommonJs(metafile);
  await writeFile(join(outDir, "package.json"), '{ "type": "module" }\n');
  return join(outDir, "main.js");
}

/** Such an import works from source, but has no named exports once it is bundled. */
function refuseLazyCommonJs({ inputs }: Metafile): void {
  for (const [file, { imports }] of Object.entries(inputs)) {
    if (file.includes("node_modules/")) continue;
    for (const { kind, path, original } of imports) {
      const format = inputs[path.replace(/^lazy:/, "")]?.format;
      if (kind !== "dynamic-import" || format !== "cjs") continue;
      throw new Error(
        `${file}: ${original} is CommonJS: import() a module of ours that re-exports it`,
      );
    }
  }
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
