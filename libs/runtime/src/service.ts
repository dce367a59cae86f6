import type { IncomingMessage, RequestListener } from "node:http";
import type { Context, Meter, TextMapPropagator, Tracer } from "@opentelemetry/api";
import type { CompatServiceDefinition, ServiceImplementation } from "nice-grpc";
import type { Logger } from "pino";
import type { Principal } from "./access/principal.ts";
import type { RequestSchemas } from "./grpc/validation.ts";
import type { ServingPair } from "./access/tls-files.ts";
import type { ProcessSettings, Settings } from "./settings.ts";
import type { Clock } from "./time.ts";

/** One of Paddock's services: a function from the runtime to its handlers and loops. */
export interface Service<Own extends object = object> {
  readonly name: string;
  /** Its flags, beside those that every process has. */
  readonly settings: Settings<Own>;
  /** Resolves once the service can answer. If it throws, what it registered is stopped. */
  start(runtime: Runtime, settings: Own): Promise<void>;
}

/** What the middleware adds to each call's context. The RPC's own permission has been checked. */
export interface Call extends Principal {
  /** As the proto names it, such as `PutClaims`. */
  readonly method: string;
  /** Holds the server span. It is passed by hand, since ambient context slows every promise. */
  readonly trace: Context;
  /** Aborts when the caller goes away or the process starts to stop. Streams wait on this. */
  readonly signal: AbortSignal;
  /** With {@link onAbort}, the same for streams that wait in thousands: a signal takes over 1 KB. */
  readonly aborted: boolean;
  /** Calls back once, and at once if the call has been aborted already. */
  onAbort(listener: () => void): void;
}

export interface ServeOptions<Definition> {
  /** The methods that overload does not shed: those that keep or give back what is held. */
  readonly essential?: Definition extends { methods: infer Methods }
    ? readonly (keyof Methods & string)[]
    : never;
}

export interface ListenOptions {
  /** The paths that overload does not shed. */
  readonly essential?: readonly string[];
}

/** What a process gives each of its services. */
export interface Runtime {
  readonly service: string;
  readonly settings: ProcessSettings;
  readonly clock: Clock;
  readonly log: Logger;
  readonly tracer: Tracer;
  readonly meter: Meter;
  /** Reads a caller's trace context from its headers, as OTEL_PROPAGATORS says. */
  readonly propagator: TextMapPropagator;

  /**
   * Where to call a service that runs in this same process: plaintext, on loopback. Undefined for
   * any other. A call without an `ownToken` is treated there as on the grpc listener.
   */
  addressOf(service: string): string | undefined;

  /** Identifies this service, as `paddock:<service>`, at {@link addressOf} and nowhere else. */
  readonly ownToken: string;

  /** Who sent a request to one of this service's listeners. Rejects with an ApiError. */
  identify(request: IncomingMessage): Promise<Principal>;

  /** A token with which to call {@link addressOf} as a request's sender, who may have only a certificate. */
  tokenFor(request: IncomingMessage): Promise<string | undefined>;

  /** Adds a gRPC service to the process's one server, behind its middleware. */
  serve<Definition extends CompatServiceDefinition>(
    definition: Definition,
    handlers: ServiceImplementation<Definition, Call>,
    schemas: RequestSchemas<Definition>,
    options?: ServeOptions<Definition>,
  ): void;

  /** Serves HTTP on the port base plus `portOffset`, from when the process is ready. */
  listen(
    name: string,
    portOffset: number,
    listener: RequestListener,
    options?: ListenOptions,
  ): void;

  /** The same over TLS with a pair of its own. Handshakes fail until the function that it returns is given a pair. */
  listenTls(
    name: string,
    portOffset: number,
    listener: RequestListener,
  ): (pair: ServingPair) => void;

  /** Runs a loop until the process stops. One that throws is logged, and restarted after a pause. */
  run(name: string, loop: (signal: AbortSignal) => Promise<void>): void;

  /** Adds to `/readyz` and gRPC health. The check returns what is wrong, if anything is. */
  readyWhen(check: () => string | undefined): void;

  /** Runs at shutdown, latest first, once calls have drained and loops have returned. */
  onStop(close: () => Promise<void> | void): void;
}
