// Checks the direction of imports, and that every package is declared. Run it from the root.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { z } from "zod";
import { checkImports } from "./imports/rules.ts";

const versions = z.record(z.string(), z.string()).default({});
const manifestSchema = z.object({
  name: z.string(),
  dependencies: versions,
  devDependencies: versions,
});

function manifestOf(dir: string): z.infer<typeof manifestSchema> {
  return manifestSchema.parse(JSON.parse(readFileSync(`${dir}/package.json`, "utf8")));
}

function filesIn(dir: string): string[] {
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    if (/^(node_modules|dist|testdata|\..*)$/.test(entry.name)) return [];
    const path = posix.join(dir, entry.name);
    return entry.isDirectory() ? filesIn(path) : [path];
  });
}

const all = filesIn(".");
const workspaceDirs = all
  .filter((path) => /^(cli|(libs|services)\/[^/]+)\/package\.json$/.test(path))
  .map((path) => posix.dirname(path));
// Examples are programs that use the published package, so our rules are not theirs.
const modules = all.filter((path) => /\.(js|tsx?)$/.test(path) && !path.startsWith("examples/"));

const problems = checkImports({
  ...manifestOf("."),
  files: new Map(modules.map((path) => [path, readFileSync(path, "utf8")])),
  workspaces: new Map(workspaceDirs.map((dir) => [manifestOf(dir).name, dir])),
});
const lockFile = existsSync("package-lock.json") ? readFileSync("package-lock.json", "utf8") : "";
if (/"resolved": "\w+:\/\//.test(lockFile)) {
  problems.push("package-lock.json names a registry, which would tie every install to that host");
}

for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exitCode = 1;
else console.log(`The imports of ${modules.length} files keep the rules.`);
