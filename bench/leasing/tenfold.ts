import { parseArgs } from "node:util";
import { atBothSizes, printGrowth } from "../shared/tenfold.ts";
import { LARGE_FLEET, onLibsql, onPostgres, RESOURCES } from "./cases.ts";
import { modelCosts } from "./model.ts";

export async function runTenfold(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: { seconds: { type: "string", default: "4" } } });
  const seconds = Number(values.seconds);
  if (!(seconds > 0)) throw new Error("--seconds takes a positive number");

  const served = await atBothSizes(RESOURCES, async (resources) => ({
    "An HTTP cycle, CPU µs": (await onLibsql("HTTP", resources, seconds)).cpuMicrosPerCycle,
    "A gRPC cycle, CPU µs": (await onLibsql("gRPC", resources, seconds)).cpuMicrosPerCycle,
    "The same on PostgreSQL": (await onPostgres(1, resources, seconds)).cpuMicrosPerCycle,
  }));
  printGrowth(["10,000 resources", "100,000"], served);

  // Or the smaller size would pay for compiling.
  modelCosts(RESOURCES);
  const modelled = await atBothSizes(LARGE_FLEET, (size) => Promise.resolve(modelCosts(size)));
  printGrowth(["100,000 resources and 10,000 waiters", "1,000,000 and 100,000"], modelled);
}
