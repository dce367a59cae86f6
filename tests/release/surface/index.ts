import { join } from "node:path";
import { createProgram } from "@paddock/cli/program";
import manifest from "../../../package.json" with { type: "json" };
import { ROOT } from "../../../scripts/build/root.ts";
import { addEvents, addFileFormats, addNames, addPermissions, addReasons } from "./catalogues.ts";
import { addCommands } from "./commands.ts";
import { addSdk } from "./sdk.ts";
import { addServed } from "./served.ts";
import { Surface } from "./surface.ts";

/** All that a program can rely on, but for the protos, which buf compares. */
export async function surfaceOfToday(): Promise<Surface> {
  const surface = new Surface();
  addPackage(surface);
  addCommands(surface, createProgram());
  addEvents(surface);
  addReasons(surface);
  addPermissions(surface);
  addFileFormats(surface);
  addNames(surface);
  await addServed(surface);
  return surface;
}

function addPackage(surface: Surface): void {
  const entries: Record<string, string> = {};
  for (const [path, target] of Object.entries(manifest.exports)) {
    const module = join(manifest.name, path);
    surface.add(`module ${module}`);
    if (typeof target === "string") continue;
    // The declarations are laid out like the source.
    entries[module] = join(ROOT, target.types.replace(/^\.\/dist\/types\/(.*)\.d\.ts$/, "$1.ts"));
  }
  addSdk(surface, join(ROOT, "tsconfig.json"), entries);
}
