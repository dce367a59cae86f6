import { randomBytes } from "node:crypto";
import type { Logger } from "pino";
import { LOCAL_PRINCIPAL } from "./access/principal.ts";
import { finishesWithin } from "./deadline.ts";
import { GrpcServer } from "./grpc/server.ts";
import { adminListener } from "./http/admin.ts";
import { HttpListener } from "./http/listener.ts";
import { Loops } from "./loops.ts";
import {
  ADMIN_PORT_OFFSET,
  assertPortFree,
  GRPC_PORT_OFFSET,
  LOOPBACK,
  PORT_COUNT,
} from "./ports.ts";
import { Readiness } from "./readiness.ts";
import type { Runtime } from "./service.ts";
import type { ProcessSettings } from "./settings.ts";
import type { ProcessTelemetry } from "./telemetry/process.ts";
import type { Clock } from "./time.ts";

/** What each step of a shutdown still gets once the steps before it have used up the timeout. */
const SHORTEST_STEP_MS = 2000;

export interface Addresses {
  /** `127.0.0.1:7400` */
  readonly grpc: string;
  /** `http://127.0.0.1:7402` */
  readonly admin: string;
  /** The URL of each of the services' HTTP listeners, by its name. */
  readonly [listener: string]: string;
}

/** Holds all that a process's services register, and opens and closes it in order. */
export class Host {
  readonly #settings: ProcessSettings;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #telemetry: ProcessTelemetry;
  readonly #readiness = new Readiness();
  readonly #grpc: GrpcServer;
  readonly #grpcPort: number;
  readonly #admin: HttpListener;
  readonly #listeners = new Map<string, HttpListener>();
  readonly #loops: Loops;
  readonly #closers: { service: string; close: () => Promise<void> | void }[] = [];

  constructor(settings: ProcessSettings, clock: Clock, log: Logger, telemetry: ProcessTelemetry) {
    this.#settings = settings;
    this.#clock = clock;
    this.#log = log;
    this.#telemetry = telemetry;
    this.#loops = new Loops(clock);
    this.#grpc = new GrpcServer(this.#readiness, clock, log);
    this.#grpcPort = settings.portBase + GRPC_PORT_OFFSET;
    const admin = adminListener(this.#readiness, () => telemetry.scrape(), log);
    this.#admin = new HttpListener(settings.portBase + ADMIN_PORT_OFFSET, admin, log);
  }

  /** Comes before any service starts, so that a clash of ports leaves its data untouched. */
  async openAdmin(): Promise<void> {
    await assertPortFree(this.#grpcPort);
    await this.#admin.listen();
  }

  async runtimeFor(service: string, hosted: readonly string[]): Promise<Runtime> {
    const log = this.#log.child({ service });
    const { portBase } = this.#settings;
    const runtime: Runtime = {
      service,
      settings: this.#settings,
      clock: this.#clock,
      log,
      ...(await this.#telemetry.instrument(service)),
      addressOf: (name) => (hosted.includes(name) ? this.#grpcAddress : undefined),
      ownToken: randomBytes(32).toString("base64url"),
      identify: async () => LOCAL_PRINCIPAL,
      serve: (definition, handlers, schemas) => {
        this.#assertStarting("serve");
        this.#grpc.serve(runtime, definition, handlers, schemas);
      },
      listen: (name, portOffset, listener) => {
        this.#add(name, new HttpListener(portBase + portOffset, listener, log));
      },
      listenTls: (name, portOffset, listener) => {
        const secure = new HttpListener(portBase + portOffset, listener, log, "https");
        this.#add(name, secure);
        return (pair) => secure.present(pair);
      },
      run: (name, loop) => this.#loops.run(loop, log.child({ loop: name })),
      readyWhen: (check) => this.#readiness.add(service, check),
      onStop: (close) => void this.#closers.push({ service, close }),
    };
    return runtime;
  }

  async open(): Promise<Addresses> {
    for (const listener of this.#listeners.values()) await listener.listen();
    await this.#grpc.listen(this.#grpcPort);
    this.#readiness.phase = "serving";
    return {
      grpc: this.#grpcAddress,
      admin: this.#admin.url,
      ...Object.fromEntries(Array.from(this.#listeners, ([name, { url }]) => [name, url])),
    };
  }

  /** Never rejects: a step that fails or hangs is logged, and the next one runs. */
  async close(): Promise<void> {
    const deadlineMs = performance.now() + this.#settings.shutdownTimeout;
    const step = async (what: string, work: () => unknown, timeoutMs?: number): Promise<void> => {
      timeoutMs ??= Math.max(deadlineMs - performance.now(), SHORTEST_STEP_MS);
      try {
        const finished = await finishesWithin(timeoutMs, Promise.resolve(work()));
        if (!finished) this.#log.warn(`gave up ${what}: it took too long`);
      } catch (error) {
        this.#log.error({ err: error }, `${what} failed`);
      }
    };

    this.#readiness.phase = "shutting down";
    const edges = [this.#grpc, ...this.#listeners.values()];
    const drain = () => Promise.all(edges.map((edge) => edge.drain()));
    await step("draining calls", drain, this.#settings.shutdownTimeout);
    for (const edge of edges) edge.destroy();
    await step("stopping loops", () => this.#loops.stop());
    for (const { service, close } of this.#closers.toReversed()) {
      await step(`closing ${service}`, close);
    }
    await step("flushing telemetry", () => this.#telemetry.shutdown(), SHORTEST_STEP_MS);
    this.#admin.destroy();
  }

  get #grpcAddress(): string {
    return `${LOOPBACK}:${this.#grpcPort}`;
  }

  #add(name: string, listener: HttpListener): void {
    this.#assertStarting("listen");
    this.#assertUnclaimed(name, listener.port);
    this.#listeners.set(name, listener);
  }

  #assertStarting(what: string): void {
    if (this.#readiness.phase !== "starting") throw new Error(`call ${what} while starting`);
  }

  #assertUnclaimed(name: string, port: number): void {
    const { portBase } = this.#settings;
    const listeners = [this.#admin, ...this.#listeners.values()];
    const claimed = [this.#grpcPort, ...listeners.map((listener) => listener.port)];
    if (port < portBase || port >= portBase + PORT_COUNT || claimed.includes(port)) {
      throw new Error(`listener ${name} needs a free port offset below ${PORT_COUNT}`);
    }
    if (["grpc", "admin", ...this.#listeners.keys()].includes(name)) {
      throw new Error(`there is already a listener named ${name}`);
    }
  }
}
