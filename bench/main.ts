import { availableParallelism, cpus } from "node:os";
import { messageOf } from "@paddock/runtime/errors";

interface Benchmark {
  run(args: string[]): Promise<void>;
  /** For `--tenfold`: the cost of a unit of work at the usual size and at ten times that. */
  runTenfold?(args: string[]): Promise<void>;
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
  ["endurance", () => import("./endurance/main.ts")],
]);
/** It takes an hour, so it runs only by name. */
const LONG = "endurance";

const words = process.argv.slice(2);
const tenfold = words.includes("--tenfold");
const [name, ...args] = words.filter((word) => word !== "--tenfold");
const chosen = [...BENCHMARKS].filter(([each]) => (name ? each === name : each !== LONG));
if (chosen.length === 0) {
  console.error(`there is no benchmark "${name}": try ${[...BENCHMARKS.keys()].join(", ")}`);
  process.exit(2);
}

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`);
try {
  for (const [each, load] of chosen) {
    const benchmark = await load();
    if (!tenfold) await benchmark.run(args);
    else if (benchmark.runTenfold) await benchmark.runTenfold(args);
    else if (name) throw new Error(`${each} has no size to multiply: leave out --tenfold`);
  }
} catch (error) {
  console.error(`the benchmark failed: ${messageOf(error)}`);
  process.exit(1);
}
