import { setTimeout as delay } from "node:timers/promises";
import type { Server } from "../shared/stage.ts";
import { percentile } from "../shared/statistics.ts";
import type { Cycle } from "./clients.ts";

export const CLIENTS = 32;
const WARM_UP_MS = 4000;
const SAMPLE_EVERY_MS = 500;

export interface Rate {
  readonly cyclesPerSecond: number;
  readonly medianMs: number;
  readonly p99Ms: number;
  /** Cycles that were refused, which do not count. */
  readonly failed: number;
  /** Of all the servers together. NaN for a peer, whose process is not ours to see. */
  readonly cpuMicrosPerCycle: number;
  readonly peakBytes: number;
}

export interface Load {
  /** One for each client, which runs it again as soon as it is done. */
  readonly clients: readonly Cycle[];
  readonly servers: readonly Server[];
  readonly seconds: number;
  /** What to wait for before warming up. */
  readonly settled?: () => Promise<void>;
}

/** Runs the clients flat out, and measures after a warm-up. Cycles still under way are left. */
export async function measure({ clients, servers, seconds, settled }: Load): Promise<Rate> {
  const run = { over: false, latencies: [] as number[], failed: 0 };
  const loops = clients.map(async (cycle, index) => {
    while (!run.over) {
      const startedMs = performance.now();
      if (await cycle(`client-${index}`)) run.latencies.push(performance.now() - startedMs);
      else run.failed++;
    }
  });
  const total = async (metric: string): Promise<number> => {
    const values = await Promise.all(servers.map((server) => server.metric(metric)));
    return values.length === 0 ? NaN : values.reduce((sum, value) => sum + value);
  };

  const observe = async (): Promise<Rate> => {
    await settled?.();
    await delay(WARM_UP_MS);
    const cpuBefore = await total("process_cpu_seconds_total");
    const startedMs = performance.now();
    Object.assign(run, { latencies: [], failed: 0 });
    let peakBytes = 0;
    while (performance.now() - startedMs < seconds * 1000) {
      await delay(SAMPLE_EVERY_MS);
      peakBytes = Math.max(peakBytes, await total("process_resident_memory_bytes"));
    }
    const cpuSeconds = (await total("process_cpu_seconds_total")) - cpuBefore;
    const { latencies, failed } = run;
    return {
      cyclesPerSecond: latencies.length / ((performance.now() - startedMs) / 1000),
      medianMs: percentile(latencies, 0.5),
      p99Ms: percentile(latencies, 0.99),
      failed,
      cpuMicrosPerCycle: (cpuSeconds * 1e6) / latencies.length,
      peakBytes,
    };
  };
  try {
    // The loops end first only if a client has thrown.
    return await Promise.race([observe(), Promise.all(loops).then(observe)]);
  } finally {
    run.over = true;
  }
}
