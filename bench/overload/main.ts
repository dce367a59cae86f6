import { parseArgs } from "node:util";
import { processSettings, readSettings } from "@paddock/runtime/settings";
import { printTable, printTargets, type Target, whole } from "../shared/report.ts";
import { Stage } from "../shared/stage.ts";
import { median } from "../shared/statistics.ts";
import { atBothSizes, printGrowth } from "../shared/tenfold.ts";
import type { Order } from "./flood.ts";
import { flagsFor, type Limits, measure, type Result } from "./measure.ts";

/** How many times its limit a server is offered. */
const FACTORS = [2, 4];
const NAMES = { calls: "Lists", streams: "Waiters", bytes: "1 MiB requests" };

type Flood = Result & Omit<Order, "port">;

export async function run(args: string[]): Promise<void> {
  const { seconds, scale, kinds } = optionsOf(args);
  const floods = await floodsAt(scale, kinds, FACTORS, seconds);
  printFloods(floods);
  printTargets(kinds.flatMap((kind) => [...promises(kind, floods), levelling(kind, floods)]));
}

/** Limits and floods are both ten times as large, which by default means the default limits. */
export async function runTenfold(args: string[]): Promise<void> {
  const { seconds, scale, kinds } = optionsOf(args);
  const all: Flood[] = [];
  const costs = await atBothSizes(scale, async (each) => {
    const floods = await floodsAt(each, kinds, FACTORS.slice(0, 1), seconds);
    all.push(...floods);
    return Object.fromEntries(
      floods.flatMap(({ kind, cpuMicrosPerCall, bytesPerCaller }) => [
        [`${NAMES[kind]}: a call, CPU µs`, cpuMicrosPerCall],
        [`${NAMES[kind]}: a call in flight, KB`, bytesPerCaller / 1000],
      ]),
    );
  });
  printFloods(all);
  printGrowth([`${scale} of the default limits`, "Ten times that"], costs);
  printTargets(kinds.flatMap((kind) => promises(kind, all)));
}

function optionsOf(args: string[]) {
  const { values } = parseArgs({
    args,
    options: {
      seconds: { type: "string", default: "12" },
      // The server's limits, as a share of their defaults.
      scale: { type: "string", default: "0.1" },
      // A regular expression for the names of the floods to run.
      only: { type: "string", default: "" },
    },
  });
  const [seconds, scale] = [Number(values.seconds), Number(values.scale)];
  if (!(seconds > 0 && scale > 0)) throw new Error("--seconds and --scale take positive numbers");
  const wanted = new RegExp(values.only, "i");
  const kinds = (["calls", "streams", "bytes"] as const).filter((kind) => wanted.test(NAMES[kind]));
  return { seconds, scale, kinds };
}

async function floodsAt(
  scale: number,
  kinds: readonly Order["kind"][],
  factors: readonly number[],
  seconds: number,
): Promise<Flood[]> {
  const { maxCalls, maxStreams, maxRequestMib } = readSettings(processSettings, {}, {});
  const limits: Limits = {
    calls: Math.ceil(maxCalls * scale),
    streams: Math.ceil(maxStreams * scale),
    bytes: Math.ceil(maxRequestMib * scale),
  };
  console.log(flagsFor(limits).join(" "));
  const floods: Flood[] = [];
  for (const kind of kinds) {
    for (const factor of factors) {
      const order = { kind, callers: factor * limits[kind] };
      const result = await Stage.run((stage) => measure(stage, limits, order, seconds));
      floods.push({ ...order, ...result });
    }
  }
  return floods;
}

function printFloods(floods: readonly Flood[]): void {
  printTable(
    ["Flood", "At once", "Answered", "Shed", "Failed", "Renewal p50 ms", "Slowest ms", "Peak MB"],
    floods.map(({ kind, callers, answered, shed, failed, renewalMs, peakMb }) => {
      const renewals = [median(renewalMs), Math.max(...renewalMs)];
      return [NAMES[kind], ...[callers, answered, shed, failed, ...renewals, peakMb].map(whole)];
    }),
  );
}

function promises(kind: Order["kind"], floods: readonly Flood[]): Target[] {
  const none = (what: string, key: "failed" | "renewalsFailed"): Target => ({
    name: `${NAMES[kind]}: ${what}`,
    measured: floods.reduce((sum, flood) => sum + (flood.kind === kind ? flood[key] : 0), 0),
    bound: { atMost: 0 },
    unit: "",
  });
  return [
    none("renewals failed and leases lost", "renewalsFailed"),
    none("calls neither answered nor shed", "failed"),
  ];
}

function levelling(kind: Order["kind"], floods: readonly Flood[]): Target {
  return {
    name: `${NAMES[kind]}: peak memory against that at half time`,
    measured: Math.max(...floods.map((flood) => (flood.kind === kind ? flood.growth : 0))),
    bound: { atMost: 1.3 },
    unit: "x",
  };
}
