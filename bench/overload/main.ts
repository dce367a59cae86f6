import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { parseArgs } from "node:util";
import { connect } from "@paddock/client";
import { messageOf } from "@paddock/runtime/errors";
import { processSettings, readSettings } from "@paddock/runtime/settings";
import { startPaddock } from "../leasing/cases.ts";
import { TYPE } from "../leasing/clients.ts";
import { printTable, printTargets, type Target, whole } from "../shared/report.ts";
import { Stage } from "../shared/stage.ts";
import { median, timed } from "../shared/statistics.ts";
import type { Order, Tally } from "./flood.ts";

const HOLDERS = 50;
const TTL_MS = 10_000;
const RENEW_EVERY_MS = 1000;
/** How many times its limit a server is offered. */
const FACTORS = [2, 4];
const NAMES = { calls: "Lists", streams: "Waiters", bytes: "1 MiB requests" };

type Limits = Record<Order["kind"], number>;

interface Result extends Tally {
  readonly renewalMs: number[];
  readonly renewalsFailed: number;
  readonly peakMb: number;
  /** The peak at the end of the flood, against the peak at half time. */
  readonly growth: number;
}

export async function run(args: string[]): Promise<void> {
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
  const { maxCalls, maxStreams, maxRequestMib } = readSettings(processSettings, {}, {});
  const limits = {
    calls: Math.ceil(maxCalls * scale),
    streams: Math.ceil(maxStreams * scale),
    bytes: Math.ceil(maxRequestMib * scale),
  };
  console.log(flagsFor(limits).join(" "));

  const rows: string[][] = [];
  const byKind = new Map<string, Result[]>();
  for (const kind of ["calls", "streams", "bytes"] as const) {
    if (!new RegExp(values.only, "i").test(NAMES[kind])) continue;
    const results: Result[] = [];
    for (const callers of FACTORS.map((factor) => factor * limits[kind])) {
      const result = await Stage.run((stage) => measure(stage, limits, { kind, callers }, seconds));
      const { answered, shed, failed, renewalMs, peakMb } = result;
      const renewals = [median(renewalMs), Math.max(...renewalMs)];
      rows.push([
        NAMES[kind],
        ...[callers, answered, shed, failed, ...renewals, peakMb].map(whole),
      ]);
      results.push(result);
    }
    byKind.set(NAMES[kind], results);
  }
  const renewals = ["Renewal p50 ms", "Slowest ms"];
  printTable(["Flood", "At once", "Answered", "Shed", "Failed", ...renewals, "Peak MB"], rows);
  printTargets([...byKind].flatMap(([name, results]) => targets(name, results)));
}

function flagsFor({ calls, streams, bytes }: Limits): string[] {
  return [`--max-calls=${calls}`, `--max-streams=${streams}`, `--max-request-mib=${bytes}`];
}

/** The holders have every resource, and renew on a connection of their own during the flood. */
async function measure(
  stage: Stage,
  limits: Limits,
  order: Omit<Order, "port">,
  seconds: number,
): Promise<Result> {
  const server = await startPaddock(stage, HOLDERS, flagsFor(limits));
  const paddock = connect({ server: `127.0.0.1:${server.port}`, env: {} });
  stage.defer(() => paddock.close());
  const leases = await Promise.all(
    Array.from({ length: HOLDERS }, () => paddock.leasing.acquire({ type: TYPE, ttlMs: TTL_MS })),
  );

  const flood = fork(new URL("flood.ts", import.meta.url));
  stage.defer(() => flood.kill("SIGKILL"));
  const report = async (): Promise<Tally> => {
    flood.send("report");
    return ((await once(flood, "message")) as [Tally])[0];
  };
  // Its first answer shows that it has started.
  await report();
  flood.send({ ...order, port: server.port } satisfies Order);

  const endsAtMs = performance.now() + seconds * 1000;
  const halfTimeBytes = delay(seconds * 500).then(() => server.peakBytes());
  const renewalMs: number[] = [];
  const failures: string[] = [];
  const fail = (error: unknown): void => void failures.push(messageOf(error));
  await Promise.all(
    leases.map(async ({ id }, index) => {
      await delay((index * RENEW_EVERY_MS) / HOLDERS);
      while (performance.now() < endsAtMs) {
        const renew = () => paddock.leasing.renewLease({ id }, { retryForMs: 0 });
        renewalMs.push(await timed(() => renew().catch(fail)));
        await delay(RENEW_EVERY_MS);
      }
    }),
  );
  for (const { signal } of leases) if (signal.aborted) fail(signal.reason);
  if (failures.length > 0) console.error(`the first renewal to fail: ${failures[0]}`);
  const peakBytes = await server.peakBytes();
  const memory = { peakMb: peakBytes / 1e6, growth: peakBytes / (await halfTimeBytes) };
  return { ...(await report()), renewalMs, renewalsFailed: failures.length, ...memory };
}

function targets(name: string, results: Result[]): Target[] {
  const sum = (key: "failed" | "renewalsFailed"): number =>
    results.reduce((total, result) => total + result[key], 0);
  return [
    {
      name: `${name}: renewals failed and leases lost`,
      measured: sum("renewalsFailed"),
      bound: { atMost: 0 },
      unit: "",
    },
    {
      name: `${name}: calls neither answered nor shed`,
      measured: sum("failed"),
      bound: { atMost: 0 },
      unit: "",
    },
    {
      name: `${name}: peak memory against that at half time`,
      measured: Math.max(...results.map(({ growth }) => growth)),
      bound: { atMost: 1.3 },
      unit: "x",
    },
  ];
}
