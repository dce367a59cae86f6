import { execFile } from "node:child_process";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { ROOT } from "./root.ts";
import { importsIn } from "./specifiers.ts";

/** Writes the declarations of `entries` and of all that they refer to, laid out like the source. */
export async function writeDeclarations(entries: readonly string[], outDir: string): Promise<void> {
  const emitted = await mkdtemp(join(tmpdir(), "paddock-types-"));
  try {
    await emitAll(emitted);
    // A Set's iteration takes in what is added on the way.
    const reached = new Set(entries);
    for (const source of reached) {
      const name = source.replace(/\.ts$/, ".d.ts");
      let text = await readFile(join(emitted, name), "utf8");
      for (const { specifier, start, end } of importsIn(name, text).toReversed()) {
        const target = sourceOf(specifier, source);
        if (!target) continue;
        reached.add(target);
        // Left as `@paddock/x`, which is never published, it would silently become `any`.
        const path = relative(dirname(source), target).replace(/\.ts$/, ".js");
        const quoted = JSON.stringify(path.startsWith(".") ? path : `./${path}`);
        text = text.slice(0, start) + quoted + text.slice(end);
      }
      await mkdir(dirname(join(outDir, name)), { recursive: true });
      await writeFile(join(outDir, name), text);
    }
  } finally {
    await rm(emitted, { recursive: true, force: true });
  }
}

async function emitAll(outDir: string): Promise<void> {
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  const project = join(ROOT, "scripts/build/tsconfig.declarations.json");
  try {
    await promisify(execFile)(process.execPath, [tsc, "--project", project, "--outDir", outDir]);
  } catch (error) {
    // tsc explains itself on standard output.
    const said = error instanceof Error && "stdout" in error && String(error.stdout);
    throw said ? new Error(said) : error;
  }
}

/** The file of ours that a specifier names, from the root. Undefined for another package's. */
function sourceOf(specifier: string, importer: string): string | undefined {
  if (specifier.startsWith(".")) return join(dirname(importer), specifier).replace(/\.js$/, ".ts");
  if (!specifier.startsWith("@paddock/")) return undefined;
  return relative(ROOT, fileURLToPath(import.meta.resolve(specifier)));
}
