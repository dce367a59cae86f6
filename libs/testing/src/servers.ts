import { randomUUID } from "node:crypto";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Server, startPostgres, TraceReceiver } from "@paddock/sandbox";
import { cleanUp } from "./clean-up.ts";
import { tempDir } from "./files.ts";
import { reservePorts } from "./ports.ts";
import { provided } from "./provided.ts";

// Loaded on use, since most test files want none of this.
const sandbox = () => import("@paddock/sandbox");

/** The first of 20 free ports, which no other test gets until this one ends. */
export async function freePortBase(): Promise<number> {
  const { base, release } = await reservePorts();
  cleanUp(release);
  return base;
}

export interface TestNats {
  readonly url: string;
  stop(this: void): Promise<void>;
  /** Starts it again, on the same port and with what it had stored. */
  start(this: void): Promise<void>;
  /** Loses all that it stored. If it was running, it is running again afterwards. */
  wipe(this: void): Promise<void>;
}

/** A nats-server with JetStream, for this test alone. `config` is the text of its config file. */
export async function testNats({ config }: { config?: string } = {}): Promise<TestNats> {
  const { startNats } = await sandbox();
  const configFile = config && join(tempDir(), "nats.conf");
  if (configFile) await writeFile(configFile, config);
  const options = { port: await freePortBase(), dataDir: tempDir(), configFile };
  let server: Server | undefined = await startNats(options);
  const start = async (): Promise<void> => {
    server ??= await startNats(options);
  };
  const stop = async (): Promise<void> => {
    await server?.stop();
    server = undefined;
  };
  const wipe = async (): Promise<void> => {
    const wasRunning = server !== undefined;
    await stop();
    await rm(options.dataDir, { recursive: true, force: true });
    if (wasRunning) await start();
  };
  cleanUp(stop);
  return { url: server.url, start, stop, wipe };
}

/** The URL of a new, empty database on the run's one PostgreSQL. */
export async function testDatabase(): Promise<string> {
  const { Client } = await import("pg");
  const url = new URL(provided("postgresUrl"));
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  const admin = new Client(url.href);
  await admin.connect();
  try {
    // Never dropped: that takes a checkpoint, and the whole server goes when the run ends.
    await admin.query(`CREATE DATABASE ${name}`);
  } finally {
    await admin.end();
  }
  url.pathname = name;
  return url.href;
}

/** A PostgreSQL for this test alone, which it may therefore restart. */
export async function testPostgres(): Promise<Awaited<ReturnType<typeof startPostgres>>> {
  const port = await freePortBase();
  const server = await (await sandbox()).startPostgres({ port, durable: false });
  cleanUp(() => server.stop());
  return server;
}

/** The receiver of `paddock dev`, for this test alone. */
export async function otlpReceiver(): Promise<TraceReceiver> {
  const { startTraceReceiver } = await sandbox();
  const receiver = await startTraceReceiver(0);
  cleanUp(() => receiver.stop());
  return receiver;
}
