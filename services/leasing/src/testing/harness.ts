import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  type Clause,
  type Lease,
  type LeasingEvent,
  type LeasingServiceClient,
  LeasingServiceDefinition,
  type Resource,
} from "@paddock/api/leasing";
import type { FlagValues } from "@paddock/runtime";
import { PORT_OFFSETS } from "@paddock/runtime/ports";
import { cleanUp, eventually, freePortBase, tempDir, testDatabase } from "@paddock/testing";
import { grpcClient, refusal, startInProcess } from "@paddock/testing/services";
import { leasing } from "../service.ts";
import { BoskosClient } from "./boskos-client.ts";
import { LeaseStream, seconds } from "./calls.ts";
import { TestClock } from "./clock.ts";

export const ENGINES = ["libsql", "postgres"] as const;

export interface LeasingOptions {
  /** PostgreSQL is for integration tests. */
  readonly engine?: (typeof ENGINES)[number];
  readonly flags?: FlagValues;
  readonly clock?: TestClock;
}

type AcquireRequest = Parameters<LeasingServiceClient["acquireLease"]>[0];
/** A type, a clause, or several clauses. */
export type Wanted = string | Partial<Clause> | Partial<Clause>[];

export interface Happening extends LeasingEvent {
  /** Such as `lease.granted`. */
  readonly kind: string;
}

/** Runs the real service in this process, until the test ends. `config` is the file's text. */
export async function startLeasing(
  config: string | undefined,
  { engine = "libsql", flags, clock = new TestClock() }: LeasingOptions = {},
): Promise<TestLeasing> {
  const dir = tempDir();
  const server = new TestLeasing(dir, await freePortBase(), clock, {
    ...(engine === "libsql"
      ? { dataDir: join(dir, "data") }
      : { databaseUrl: await testDatabase() }),
    leasingConfig: config === undefined ? undefined : join(dir, "leasing.yaml"),
    ...flags,
  });
  if (config !== undefined) server.writeConfig(config);
  cleanUp(() => server.stop());
  await server.start();
  return server;
}

export class TestLeasing {
  /** Holds the config file. */
  readonly dir: string;
  readonly clock: TestClock;
  readonly address: string;
  readonly boskos: BoskosClient;
  readonly logs: string[] = [];
  readonly #flags: FlagValues;
  #up: { admin: string; stop: () => Promise<void>; rpc: LeasingServiceClient } | undefined;

  constructor(dir: string, portBase: number, clock: TestClock, flags: FlagValues) {
    this.dir = dir;
    this.clock = clock;
    this.address = `127.0.0.1:${portBase}`;
    this.boskos = new BoskosClient(`http://127.0.0.1:${portBase + PORT_OFFSETS.boskos}`);
    // A stall on a busy machine must not pass for an outage, which would move every deadline.
    const heartbeat = flags.databaseUrl === undefined ? "1m" : "3s";
    this.#flags = {
      heartbeat,
      ...flags,
      portBase: String(portBase),
      logFormat: "json",
    };
  }

  get rpc(): LeasingServiceClient {
    if (!this.#up) throw new Error("the service is stopped");
    return this.#up.rpc;
  }

  /** `flags` apply to this start alone. */
  async start(flags?: FlagValues): Promise<void> {
    const { admin, stop } = await startInProcess([leasing], {
      flags: { ...this.#flags, ...flags },
      clock: this.clock,
      logs: this.logs,
    });
    this.#up = { admin, stop, rpc: grpcClient(LeasingServiceDefinition, this.address) };
  }

  async stop(): Promise<void> {
    await this.#up?.stop();
    this.#up = undefined;
  }

  /** An outage, during which the clock moves by `downMs`. */
  async restart(downMs = 0): Promise<void> {
    await this.stop();
    this.clock.advance(downMs);
    await this.start();
  }

  /** Another process on the same PostgreSQL, with the same clock and config file. */
  replica(): Promise<TestLeasing> {
    return startLeasing(undefined, { flags: this.#flags, clock: this.clock });
  }

  writeConfig(text: string): void {
    writeFileSync(join(this.dir, "next.yaml"), text);
    renameSync(join(this.dir, "next.yaml"), join(this.dir, "leasing.yaml"));
  }

  /** Changes the config, by its new text or by hand, and waits until it is applied or refused. */
  async reload(change: string | (() => void)): Promise<void> {
    const seen = this.logs.length;
    if (typeof change === "string") this.writeConfig(change);
    else change();
    const noticed = (): void => {
      this.clock.pollFiles();
      if (!this.logs.slice(seen).some((line) => /config (reloaded|refused)/.test(line))) {
        throw new Error("the service has not noticed the change to its config");
      }
    };
    await eventually(noticed, { intervalMs: 2 });
  }

  /** Waits for a batch that changes nothing itself, and so for every deadline that has passed. */
  async settled(): Promise<void> {
    await refusal(this.rpc.deleteResource({ name: "no such name" }));
  }

  async advance(ms: number): Promise<void> {
    this.clock.advance(ms);
    await this.settled();
  }

  ask(wanted: Wanted, request: AcquireRequest = {}): LeaseStream {
    const clauses = typeof wanted === "string" ? [{ type: wanted }] : [wanted].flat();
    return new LeaseStream((signal) => this.rpc.acquireLease({ ...request, clauses }, { signal }));
  }

  /** A request that is granted at once, or fails. */
  acquire(wanted: Wanted, request: AcquireRequest = {}): Promise<Lease> {
    return this.ask(wanted, { waitTimeout: seconds(0), ...request }).outcome;
  }

  /** A request that has to wait. */
  async queue(wanted: Wanted, request: AcquireRequest = {}): Promise<LeaseStream> {
    const stream = this.ask(wanted, request);
    const { phase } = await stream.opened;
    if (phase !== "LEASE_PHASE_WAITING") throw new Error("the request was granted at once");
    return stream;
  }

  /** Breaks a stream, and waits until the queue knows. */
  async drop(stream: LeaseStream): Promise<void> {
    stream.cancel();
    // The first call follows the cancellation down the connection, and the second its write.
    await this.settled();
    await this.settled();
  }

  async watchLease(id: string): Promise<LeaseStream> {
    const stream = new LeaseStream((signal) => this.rpc.watchLease({ id }, { signal }));
    await stream.opened;
    return stream;
  }

  async release({ id }: { id: string }, state = ""): Promise<void> {
    await this.rpc.releaseLease({ id, state });
  }

  async lease({ id }: { id: string }): Promise<Lease> {
    return required((await this.rpc.getLease({ id })).lease);
  }

  async resource(name: string): Promise<Resource> {
    return required((await this.rpc.getResource({ name })).resource);
  }

  async resources(type = ""): Promise<Resource[]> {
    return (await this.rpc.listResources({ type, pageSize: 1000 })).resources;
  }

  /** A type's counts by state. */
  async states(type: string): Promise<Record<string, number>> {
    return required((await this.rpc.getTypeStatus({ type })).status).states;
  }

  /** The events so far that follow a cursor, and the cursor that follows them. */
  async events(after = "earliest"): Promise<{ events: Happening[]; cursor: string }> {
    const { cursor } = await this.rpc.listTypeStatuses({ pageSize: 1 });
    const events: Happening[] = [];
    if (cursor === after) return { events, cursor };
    for await (const { event, metadata, cursor: at } of this.rpc.watch({ cursor: after })) {
      const kind = metadata?.type.replace("paddock.leasing.v1.", "");
      if (event && kind) events.push({ ...event, kind });
      if (at === cursor) break;
    }
    return { events, cursor };
  }

  async metrics(): Promise<string> {
    const url = `${required(this.#up).admin}/metrics`;
    return (await fetch(url, { headers: { connection: "close" } })).text();
  }
}

export function required<T>(value: T | undefined): T {
  if (value === undefined) throw new Error("a value is missing");
  return value;
}
