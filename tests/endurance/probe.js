// Loaded into each Node process of the fleet. SIGUSR2 makes it write its live heap's size to a file.
import { renameSync, writeFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { getHeapCodeStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");

async function measure() {
  // Finalizers run between the two, and let go of more.
  collect();
  await setImmediate();
  collect();
  const { heapUsed, external } = process.memoryUsage();
  // Under a light load V8 goes on compiling for hours. The program's size bounds that.
  const code = getHeapCodeStatistics();
  const codeBytes = code.code_and_metadata_size + code.bytecode_and_metadata_size;
  writeFileSync("live-heap.part", `${heapUsed + external - codeBytes}`);
  renameSync("live-heap.part", "live-heap");
}

process.on("SIGUSR2", () => void measure());
