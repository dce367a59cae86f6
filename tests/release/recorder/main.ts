// Run by `npm run release:record`, which names the folder to fill.
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../../scripts/build/root.ts";
import { IMAGE_FILE, imageOfProtos } from "../../../scripts/release/protos.ts";
import { ENGINES } from "../stores/engines.ts";
import { unpack } from "../stores/files.ts";
import { surfaceOfToday } from "../surface/index.ts";
import { SURFACE_FILE } from "../surface/surface.ts";
import { recordContexts } from "./contexts.ts";
import { CONFIG_DIR, recordStores } from "./stores.ts";

const dir = process.env.RELEASE_DIR!;

/** How a key or a certificate starts, as it is and in a Secret. */
const PEM = ["-----BEGIN", Buffer.from("-----BEGI").toString("base64")];

test("the API", async () => {
  writeFileSync(join(dir, IMAGE_FILE), imageOfProtos());
  writeFileSync(join(dir, SURFACE_FILE), (await surfaceOfToday()).toString());
});

test("config files and contexts", async () => {
  cpSync(join(import.meta.dirname, "config"), join(dir, "config"), { recursive: true });
  await recordContexts(dir);
});

test.each(ENGINES)("the stores on $name", (engine) => recordStores(engine, dir));

test("nothing names this machine or holds a key", () => {
  const entries = readdirSync(dir, { recursive: true, withFileTypes: true });
  const leaks = entries.flatMap((entry) => {
    if (!entry.isFile()) return [];
    const path = join(entry.parentPath, entry.name);
    const text = (/\.(gz|backup)$/.test(path) ? unpack(path) : readFileSync(path))
      .toString()
      .replaceAll(CONFIG_DIR, "");
    return [ROOT, `${tmpdir()}/`, `@${hostname()}`, ...PEM]
      .filter((word) => text.includes(word))
      .map((word) => `${path}: ${text.slice(Math.max(0, text.indexOf(word) - 80)).slice(0, 200)}`);
  });
  expect(leaks).toEqual([]);
});
