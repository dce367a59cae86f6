// Records the version in package.json under tests/release. The recorder's harness needs Vitest.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { gt } from "semver";
import manifest from "../package.json" with { type: "json" };
import { ROOT } from "./build/root.ts";
import { runInHarness } from "./harness.ts";
import { recordedVersions, RELEASES_DIR } from "./release/folders.ts";

const { version } = manifest;
const command = new Command("npm run release:record --")
  .description("Records this version's API and stores, which every later one is checked against.")
  .option("--replace", "record it again, provided that it has not been released")
  .parse();

const objection = objectionTo(command.opts<{ replace?: boolean }>());
if (objection) command.error(objection);

const draft = mkdtempSync(join(tmpdir(), "paddock-release-"));
try {
  await runInHarness("tests/release/recorder/main.ts", {
    testTimeout: 1_200_000,
    bail: 1,
    reporters: ["verbose"],
    env: { RELEASE_DIR: draft },
  });
  if (!process.exitCode) {
    const dir = join(RELEASES_DIR, version);
    rmSync(dir, { recursive: true, force: true });
    cpSync(draft, dir, { recursive: true });
    console.log(`Recorded tests/release/${version}. Commit it, and tag that commit v${version}.`);
  }
} finally {
  rmSync(draft, { recursive: true, force: true });
}

function objectionTo({ replace = false }): string | undefined {
  const recorded = recordedVersions();
  if (recorded.some((other) => gt(other, version)) || (recorded.includes(version) && isTagged())) {
    return `${version} is released, and its record never changes: raise the version in package.json`;
  }
  return recorded.includes(version) && !replace
    ? `${version} is recorded: raise the version in package.json or, if it is not released, add --replace`
    : undefined;
}

/** It throws if git cannot tell, or a released record could be replaced. */
function isTagged(): boolean {
  return execFileSync("git", ["tag", "--list", `v${version}`], { cwd: ROOT }).length > 0;
}
