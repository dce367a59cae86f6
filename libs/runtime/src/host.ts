import type { Logger } from "pino";
import type { AuthorityContext, OpenAuthority } from "./access/authority.ts";
import { Guard } from "./access/guard.ts";
import { finishesWithin } from "./deadline.ts";
import { GrpcServer } from "./grpc/server.ts";
import { adminListener, PROBES } from "./http/admin.ts";
import type { HttpListener } from "./http/listener.ts";
import { Listeners } from "./listeners.ts";
import { Loops } from "./loops.ts";
import { PORT_OFFSETS } from "./ports.ts";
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
  readonly #guard: Guard;
  readonly #listeners: Listeners;
  readonly #admin: HttpListener;
  readonly #loops: Loops;
  readonly #closers: { service: string; close: () => Promise<void> | void }[] = [];

  constructor(settings: ProcessSettings, clock: Clock, log: Logger, telemetry: ProcessTelemetry) {
    this.#settings = settings;
    this.#clock = clock;
    this.#log = log;
    this.#telemetry = telemetry;
    this.#loops = new Loops(clock);
    this.#grpc = new GrpcServer(this.#readiness, clock, log);
    this.#guard = new Guard(settings, clock);
    this.#listeners = new Listeners(settings, this.#guard);
    const admin = adminListener(
      this.#readiness,
      () => telemetry.scrape(),
      (request) => this.#guard.identify("", request),
      log,
    );
    this.#admin = this.#listeners.add("admin", PORT_OFFSETS.admin, admin, log, {
      essential: PROBES,
    });
  }

  /** Comes first, so that nothing listens before it is known who may call. */
  async openGuard(
    openAuthority: OpenAuthority | undefined,
    given: Pick<AuthorityContext, "flags" | "env">,
  ): Promise<void> {
    const { tls, keeper, allLocal } = this.#guard;
    const context = { ...given, ...this.#basics("access", this.#log) };
    if (await tls.load()) context.run("tls", (stop) => tls.follow(this.#clock, this.#log, stop));
    if (allLocal) return;
    if (!openAuthority) throw new Error("--listen and --auth-* need startServices' openAuthority");
    keeper.authority = await openAuthority(context);
  }

  /** Comes before any service starts, so that a clash of ports leaves its data untouched. */
  async openAdmin(): Promise<void> {
    await this.#listeners.assertGrpcPortsFree();
    await this.#admin.listen();
  }

  async runtimeFor(service: string, hosted: readonly string[]): Promise<Runtime> {
    const log = this.#log.child({ service });
    const guard = this.#guard;
    const listeners = this.#listeners;
    const runtime: Runtime = {
      service,
      ...this.#basics(service, log),
      ...(await this.#telemetry.instrument(service)),
      addressOf: (name) => (hosted.includes(name) ? listeners.innerAddress : undefined),
      ownToken: guard.keeper.ownTokenFor(service),
      identify: (request) => guard.identify(service, request),
      tokenFor: async (request) => guard.tokenFor(request),
      serve: (definition, handlers, schemas, options) => {
        this.#assertStarting("serve");
        this.#grpc.serve(runtime, definition, handlers, schemas, options?.essential);
      },
      listen: (name, portOffset, listener, options) => {
        this.#assertStarting("listen");
        listeners.add(name, portOffset, listener, log, options);
      },
      listenTls: (name, portOffset, listener) => {
        this.#assertStarting("listen");
        return listeners.addWithOwnPair(name, portOffset, listener, log);
      },
      readyWhen: (check) => this.#readiness.add(service, check),
    };
    // These are the process's metrics, so one service's meter carries them.
    if (service === hosted[0]) guard.report(runtime.meter);
    return runtime;
  }

  async open(): Promise<Addresses> {
    for (const listener of this.#serviceListeners) await listener.listen();
    await this.#listeners.openGrpc(this.#grpc);
    this.#readiness.phase = "serving";
    return {
      grpc: this.#listeners.grpcAddress,
      admin: this.#admin.url,
      ...Object.fromEntries(Array.from(this.#listeners.http, ([name, { url }]) => [name, url])),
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
    const edges = [this.#grpc, ...this.#serviceListeners];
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

  get #serviceListeners(): HttpListener[] {
    return [...this.#listeners.http.values()].filter((listener) => listener !== this.#admin);
  }

  #basics(service: string, log: Logger): Omit<AuthorityContext, "flags" | "env"> {
    return {
      settings: this.#settings,
      clock: this.#clock,
      log,
      run: (name, loop) => this.#loops.run(loop, log.child({ loop: name })),
      onStop: (close) => void this.#closers.push({ service, close }),
    };
  }

  #assertStarting(what: string): void {
    if (this.#readiness.phase !== "starting") throw new Error(`call ${what} while starting`);
  }
}
