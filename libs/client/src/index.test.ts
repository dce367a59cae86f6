import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";
import * as sdk from "./index.ts";

test("exports only what we mean to keep", () => {
  expect(Object.keys(sdk).sort()).toEqual([
    "PaddockError",
    "RolloutError",
    "RunError",
    "connect",
    "pages",
    "subscribe",
  ]);
});

test("imports none of what only a server needs", async () => {
  const { metafile } = await build({
    entryPoints: [fileURLToPath(new URL("index.ts", import.meta.url))],
    bundle: true,
    platform: "node",
    write: false,
    metafile: true,
  });
  const inputs = Object.keys(metafile.inputs);
  const heavy = /node_modules\/(pino|zod|kysely|libsql|pg|@opentelemetry\/sdk-[\w-]+)\//;
  expect(inputs).toContainEqual(expect.stringContaining("node_modules/@grpc/grpc-js/"));
  expect(inputs.filter((path) => heavy.test(path))).toEqual([]);
});
