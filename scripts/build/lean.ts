// What makes the bundled command quick to start, and a server small.
import { relative } from "node:path";
import type { BuildOptions, Plugin } from "esbuild";
import { ROOT } from "./root.ts";

/** V8 keeps the source, at two bytes a character if a comment has one beyond Latin-1. Names stay. */
export const SHORT_SOURCE = {
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: "linked",
} satisfies BuildOptions;

/**
 * Keeps all that the command loads at its start in one file. esbuild makes a chunk for each set of
 * lazy modules that share some code, so each lazy module is made to share all of it.
 */
export const ONE_FILE_AT_START: Plugin = {
  name: "one-file-at-start",
  setup(bundler) {
    bundler.onResolve({ filter: /./ }, async ({ kind, path, importer, resolveDir }) => {
      if (kind !== "dynamic-import" || importer.includes("node_modules")) return undefined;
      const target = await bundler.resolve(path, { kind: "import-statement", resolveDir });
      if (target.external || target.errors.length > 0) return undefined;
      return { namespace: "lazy", path: relative(ROOT, target.path) };
    });
    bundler.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
      contents: `import "./cli/src/program.ts"; export * from ${JSON.stringify(`./${path}`)};`,
      resolveDir: ROOT,
    }));
  },
};

/** zod would bring its messages in some fifty languages, and they would stay in every server. */
export const ENGLISH_ONLY: Plugin = {
  name: "english-only",
  setup(bundler) {
    bundler.onLoad({ filter: /zod[/\\]v4[/\\]locales[/\\]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};
