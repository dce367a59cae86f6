import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { connect } from "@paddock/client";
import { messageOf } from "@paddock/runtime/errors";
import { startPaddock } from "../leasing/cases.ts";
import { TYPE } from "../leasing/clients.ts";
import { type Stage, until } from "../shared/stage.ts";
import { timed } from "../shared/statistics.ts";
import type { Order, Tally } from "./flood.ts";

const HOLDERS = 50;
const TTL_MS = 10_000;
const RENEW_EVERY_MS = 1000;

export type Limits = Record<Order["kind"], number>;

export interface Result extends Tally {
  readonly renewalMs: number[];
  readonly renewalsFailed: number;
  readonly peakMb: number;
  /** The peak at the end of the flood, against the peak at half time. */
  readonly growth: number;
  /** For each call that was answered, shed or queued. */
  readonly cpuMicrosPerCall: number;
  /** What the flood added to the peak, for each call that it kept in flight. */
  readonly bytesPerCaller: number;
}

export function flagsFor({ calls, streams, bytes }: Limits): string[] {
  return [`--max-calls=${calls}`, `--max-streams=${streams}`, `--max-request-mib=${bytes}`];
}

/** The holders have every resource, and renew on a connection of their own during the flood. */
export async function measure(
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
  const idleBytes = await server.peakBytes();
  const idleCpuSeconds = await server.metric("process_cpu_seconds_total");
  flood.send({ ...order, port: server.port } satisfies Order);

  // A wide flood takes seconds to get going, so its time counts from the first call that is shed.
  let endsAtMs = Infinity;
  const halfTimeBytes = (async (): Promise<number> => {
    await until("a call to be shed", async () => (await report()).shed > 0);
    endsAtMs = performance.now() + seconds * 1000;
    await delay(seconds * 500);
    return server.peakBytes();
  })();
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
  const cpuSeconds = (await server.metric("process_cpu_seconds_total")) - idleCpuSeconds;
  const tally = await report();
  const calls = tally.answered + tally.shed + (await server.metric("paddock_leasing_waiters"));
  return {
    renewalMs,
    renewalsFailed: failures.length,
    peakMb: peakBytes / 1e6,
    growth: peakBytes / (await halfTimeBytes),
    cpuMicrosPerCall: (cpuSeconds * 1e6) / calls,
    bytesPerCaller: (peakBytes - idleBytes) / order.callers,
    ...tally,
  };
}
