import { mkdir, mkdtemp, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { startProgram } from "@paddock/process";
import { type Cluster, type ClusterOptions, startCluster } from "@paddock/sandbox";
import { reservePorts } from "@paddock/testing/ports";
import { ROOT } from "../../scripts/build/root.ts";

const PATIENCE_MS = 600_000;
export const PADDOCK = join(ROOT, "cli/bin/paddock.js");

/** Ours, without the settings that would change what is measured. */
export function cleanEnv(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !/^(PADDOCK|OTEL)_/.test(name));
  return Object.fromEntries(kept);
}

/** A process that serves gRPC on `port`, and `/readyz` and `/metrics` on `port` + 2. */
export interface Server {
  readonly port: number;
  /** The sum of a metric's series. */
  metric(name: string): Promise<number>;
  /** The most memory that it has had resident. Off Linux, what it has now. */
  peakBytes(): Promise<number>;
}

/** The programs and files of one measurement, which all go when it is over. */
export class Stage {
  readonly #undo: (() => unknown)[] = [];

  static async run<T>(measure: (stage: Stage) => Promise<T>): Promise<T> {
    const stage = new Stage();
    try {
      return await measure(stage);
    } finally {
      for (const undo of stage.#undo.toReversed()) await undo();
    }
  }

  defer(undo: () => unknown): void {
    this.#undo.push(undo);
  }

  /** Beside the checkout, since /tmp is often in memory, where a sync costs nothing. */
  async folder(): Promise<string> {
    const parent = join(ROOT, ".paddock");
    await mkdir(parent, { recursive: true });
    const folder = await mkdtemp(join(parent, "bench-"));
    this.defer(() => rm(folder, { recursive: true, force: true }));
    return folder;
  }

  async port(): Promise<number> {
    const { base, release } = await reservePorts();
    this.defer(release);
    return base;
  }

  /** etcd syncs as it would in production, and no controller competes for the cores unless asked. */
  async cluster(options: Partial<ClusterOptions> = {}): Promise<Cluster> {
    const place = { dir: await this.folder(), port: await this.port() };
    const cluster = await startCluster({
      ...place,
      controllerManager: false,
      scheduler: false,
      kubelets: false,
      ...options,
    });
    this.defer(() => cluster.stop());
    return cluster;
  }

  /** Starts a Node program, passing it `--port-base`, and waits until it is ready. */
  async server(args: readonly string[], { quiet = false } = {}): Promise<Server> {
    const port = await this.port();
    const program = await startProgram([process.execPath, ...args, "--port-base", String(port)], {
      env: cleanEnv(),
      stdio: ["ignore", quiet ? "ignore" : "inherit", "inherit"],
    });
    this.defer(() => program.stop(15_000));

    const admin = `http://127.0.0.1:${port + 2}`;
    while (!(await fetch(`${admin}/readyz`).catch(() => undefined))?.ok) {
      if (program.child.exitCode !== null) throw new Error("a server exited as it started");
      await delay(50);
    }
    const peakBytes = async (): Promise<number> => {
      const status = await readFile(`/proc/${program.child.pid}/status`, "utf8").catch(() => "");
      const peakKib = /^VmHWM:\s*(\d+)/m.exec(status)?.[1];
      return peakKib ? Number(peakKib) * 1024 : metricAt(admin, "process_resident_memory_bytes");
    };
    return { port, metric: (name) => metricAt(admin, name), peakBytes };
  }
}

/** The sum of a metric's series. */
export async function metricAt(origin: string, name: string): Promise<number> {
  const text = await (await fetch(`${origin}/metrics`)).text();
  const series = [...text.matchAll(new RegExp(`^${name}(?:\\{.*\\})? (\\S+)`, "gm"))];
  if (series.length === 0) throw new Error(`the server reports no ${name}`);
  return series.reduce((sum, [, value]) => sum + Number(value), 0);
}

/** Polls until the condition holds. */
export async function until(what: string, holds: () => Promise<boolean> | boolean): Promise<void> {
  const giveUpAtMs = performance.now() + PATIENCE_MS;
  while (!(await holds())) {
    if (performance.now() > giveUpAtMs) throw new Error(`gave up waiting for ${what}`);
    await delay(50);
  }
}

/** Until it has finished with what it was given, and uses under a tenth of a core. */
export async function untilQuiet(server: Server): Promise<void> {
  await until("the service to settle", async () => {
    const before = await cpuSecondsOf(server);
    await delay(1000);
    return (await cpuSecondsOf(server)) - before < 0.1;
  });
}

export function cpuSecondsOf(server: Server): Promise<number> {
  return server.metric("process_cpu_seconds_total");
}
