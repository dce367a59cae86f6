import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { startProgram } from "@paddock/process";
import { reservePorts } from "@paddock/testing/ports";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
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

  /** Starts a Node program, passing it `--port-base`, and waits until it is ready. */
  async server(args: readonly string[]): Promise<Server> {
    const port = await this.port();
    const program = await startProgram([process.execPath, ...args, "--port-base", String(port)], {
      env: cleanEnv(),
      stdio: ["ignore", "inherit", "inherit"],
    });
    this.defer(() => program.stop(15_000));

    const admin = `http://127.0.0.1:${port + 2}`;
    while (!(await fetch(`${admin}/readyz`).catch(() => undefined))?.ok) {
      if (program.child.exitCode !== null) throw new Error("a server exited as it started");
      await delay(50);
    }
    const metric = async (name: string): Promise<number> => {
      const text = await (await fetch(`${admin}/metrics`)).text();
      const series = [...text.matchAll(new RegExp(`^${name}(?:\\{.*\\})? (\\S+)`, "gm"))];
      if (series.length === 0) throw new Error(`the server reports no ${name}`);
      return series.reduce((sum, [, value]) => sum + Number(value), 0);
    };
    return { port, metric };
  }
}
