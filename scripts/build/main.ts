import { rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "@paddock/runtime/errors";
import manifest from "../../package.json" with { type: "json" };
import { bundleCli, bundleSdk, SDK_ENTRIES } from "./bundle.ts";
import { writeDeclarations } from "./declarations.ts";
import { ROOT } from "./root.ts";

const dist = join(ROOT, "dist");
try {
  await rm(dist, { recursive: true, force: true });
  await Promise.all([
    bundleCli(join(dist, "cli"), { requirePage: true }),
    bundleSdk(join(dist, "sdk"), Object.keys(manifest.dependencies)),
    writeDeclarations(Object.values(SDK_ENTRIES), join(dist, "types")),
  ]);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
