import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";
import * as library from "./index.ts";

test("exports only what we mean to keep", () => {
  expect(Object.keys(library).sort().join(" ")).toBe(
    "CapacityError Cluster NODE_CLASSES ResourceError Snapshot " +
      "TEST_POOL_NAMES allocatableCapacity basicPool " +
      "classifyNode classifyPod definePool describeObstacle dumpSnapshot emptyPool fit " +
      "formatPool formatSnapshot formatVector freeOn parseVector " +
      "planNodeUpdate poolNameOf poolOfMachine poolOfShape readDaemonSet readNamespace " +
      "readNode readPod readTemplate readTitusCapacityGroup readTitusMachineType " +
      "readTitusPool resizePool sizePools stranded titusResizePatch whatIf " +
      "withMachineTypes withName withShapeLabels",
  );
});

test("imports no package, and reads no clock or random number", async () => {
  const { metafile, outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL("index.ts", import.meta.url))],
    bundle: true,
    format: "esm",
    platform: "node",
    write: false,
    metafile: true,
  });
  expect(Object.keys(metafile.inputs).filter((path) => path.includes("node_modules"))).toEqual([]);
  expect(Object.values(metafile.outputs)[0].imports).toEqual([]);
  expect(outputFiles[0].text).not.toMatch(/Date\.now|new Date\(\)|performance\.now|Math\.random/);
});
