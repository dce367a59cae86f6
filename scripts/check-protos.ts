// Runs `buf breaking` against every recorded release.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { recordedReleases } from "./release/folders.ts";
import { IMAGE_FILE, protoBreaks } from "./release/protos.ts";

for (const { version, dir } of recordedReleases()) {
  for (const problem of protoBreaks(readFileSync(join(dir, IMAGE_FILE)))) {
    console.error(`breaks ${version}: ${problem}`);
    process.exitCode = 1;
  }
}
