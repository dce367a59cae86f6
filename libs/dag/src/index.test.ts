import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";
import * as library from "./index.ts";

test("exports only what we mean to keep", () => {
  expect(Object.keys(library).sort().join(" ")).toBe(
    "Dag Graph GraphError PrematureStop Requeue Scheme Vertex buildPlan compareVertices " +
      "isDeleting isOwnerOf isPaused isStatusUpdating isUpdating keyOf parallel readSnapshot " +
      "scheme sequence",
  );
});

test("imports no package, and nothing of Node's that does I/O", async () => {
  const { metafile } = await build({
    entryPoints: [fileURLToPath(new URL("index.ts", import.meta.url))],
    bundle: true,
    format: "esm",
    platform: "node",
    write: false,
    metafile: true,
  });
  expect(Object.keys(metafile.inputs).filter((path) => path.includes("node_modules"))).toEqual([]);
  expect(Object.values(metafile.outputs)[0].imports.map(({ path }) => path)).toEqual(["node:util"]);
});
