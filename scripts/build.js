// Installs and builds, skipping what is current. It is plain JavaScript with no dependencies,
// since in a fresh clone it is what installs them.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const INPUTS = ["package.json", "package-lock.json", "tsconfig.json"];
const INPUT_DIRS = ["cli", "libs", "services", "scripts/build"];
const STAMP = "dist/inputs.sha256";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

if (!isInstalled()) {
  console.error("Installing packages");
  // Explicit, because npm hands its own flags down to this script: --omit=dev, --global, --dry-run.
  const flags = ["--include=dev", "--global=false", "--dry-run=false", "--no-audit", "--no-fund"];
  // No package needs an install script, and our own `prepare` would come back here.
  run("npm", ["install", "--no-save", "--ignore-scripts", ...flags]);
}

const digest = digestOfInputs();
if (!process.argv.includes("--install-only") && read(STAMP) !== digest) {
  console.error("Building");
  run(process.execPath, ["--import", "tsx", "scripts/build/main.ts"]);
  writeFileSync(STAMP, digest);
}

/** Compares the lock file with npm's record of what it last put in node_modules. */
function isInstalled() {
  const packagesIn = (path) => JSON.parse(read(path) ?? "{}").packages ?? {};
  const installed = packagesIn("node_modules/.package-lock.json");
  return Object.entries(packagesIn("package-lock.json")).every(
    ([path, { optional, version }]) =>
      path === "" || optional || (path in installed && installed[path].version === version),
  );
}

function digestOfInputs() {
  const hash = createHash("sha256");
  for (const path of [...INPUTS, ...INPUT_DIRS.flatMap(sourcesIn)]) {
    hash.update(`${path}\0${read(path)}\0`);
  }
  return hash.digest("hex");
}

function sourcesIn(dir) {
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    if (/^(node_modules|testdata|\..*|.*\.test\.ts)$/.test(entry.name)) return [];
    const path = join(dir, entry.name);
    return entry.isDirectory() ? sourcesIn(path) : [path];
  });
}

function read(path) {
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

function run(file, args) {
  // Standard output is left to the command that follows, and to `npm pack --json`.
  const { status, error } = spawnSync(file, args, { stdio: ["ignore", 2, 2] });
  if (error) console.error(`cannot run ${file}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}
