import { availableParallelism, cpus } from "node:os";
import { messageOf } from "@paddock/runtime/errors";

interface Benchmark {
  run(args: string[]): Promise<void>;
}

const BENCHMARKS = new Map<string, () => Promise<Benchmark>>([
  ["leasing", () => import("./leasing/main.ts")],
  ["maintenance", () => import("./maintenance/main.ts")],
  ["capacity", () => import("./capacity/main.ts")],
  ["graph", () => import("./graph/main.ts")],
  ["quota", () => import("./quota/main.ts")],
  ["links", () => import("./links/main.ts")],
  ["console", () => import("./console/main.ts")],
  ["overload", () => import("./overload/main.ts")],
  ["startup", () => import("./startup/main.ts")],
]);

const [name, ...args] = process.argv.slice(2);
const chosen = [...BENCHMARKS].filter(([each]) => each === (name ?? each));
if (chosen.length === 0) {
  console.error(`there is no benchmark "${name}": try ${[...BENCHMARKS.keys()].join(", ")}`);
  process.exit(2);
}

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`);
try {
  for (const [, load] of chosen) await (await load()).run(args);
} catch (error) {
  console.error(`the benchmark failed: ${messageOf(error)}`);
  process.exit(1);
}
