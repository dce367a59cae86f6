import type { RequestListener } from "node:http";
import type { SecureContextOptions, TlsOptions } from "node:tls";
import type { Logger } from "pino";
import type { Door } from "./access/door.ts";
import type { Guard } from "./access/guard.ts";
import type { ServingPair } from "./access/tls-files.ts";
import type { GrpcServer } from "./grpc/server.ts";
import { admitting } from "./http/admission.ts";
import { HttpListener } from "./http/listener.ts";
import { isLoopback } from "./loopback.ts";
import {
  assertPortFree,
  type Endpoint,
  hostAndPort,
  LOOPBACK,
  PORT_COUNT,
  PORT_OFFSETS,
  reachableAt,
} from "./ports.ts";
import type { ListenOptions } from "./service.ts";
import type { ProcessSettings } from "./settings.ts";

interface Presenter {
  present(context: SecureContextOptions): void;
}

/** Gives each listener its address, its door and its TLS. */
export class Listeners {
  /** By name. */
  readonly http = new Map<string, HttpListener>();
  readonly #settings: ProcessSettings;
  readonly #guard: Guard;
  readonly #grpcDoor: Door;
  readonly #grpc: Endpoint;
  /** The same object as the gRPC endpoint, where that is plaintext on loopback. */
  readonly #inner: Endpoint;

  constructor(settings: ProcessSettings, guard: Guard) {
    const { listen: host, portBase } = settings;
    this.#settings = settings;
    this.#guard = guard;
    this.#grpc = { host, port: portBase + PORT_OFFSETS.grpc };
    this.#grpcDoor = guard.addDoor("grpc", this.#grpc.port);
    this.#inner =
      isLoopback(host) && !this.#grpcDoor.policy.tls
        ? this.#grpc
        : { host: LOOPBACK, port: portBase + PORT_OFFSETS.inner };
  }

  get grpcAddress(): string {
    return reachableAt(this.#grpc);
  }

  get innerAddress(): string {
    return hostAndPort(this.#inner);
  }

  async assertGrpcPortsFree(): Promise<void> {
    for (const endpoint of new Set([this.#grpc, this.#inner])) await assertPortFree(endpoint);
  }

  async openGrpc(server: GrpcServer): Promise<void> {
    const door = this.#grpcDoor;
    for (const endpoint of new Set([this.#inner, this.#grpc])) {
      const inner = endpoint === this.#inner;
      const tls = !inner && door.policy.tls ? this.#handshake(door) : undefined;
      const credentials = server.credentialsFor({ door, keeper: this.#guard.keeper, inner }, tls);
      if (tls) this.#keepPresenting(credentials, () => this.#guard.tls.pair);
      await server.listen(endpoint, credentials);
    }
  }

  add(
    name: string,
    portOffset: number,
    listener: RequestListener,
    log: Logger,
    options?: ListenOptions,
  ): HttpListener {
    const [endpoint, door] = this.#claim(name, portOffset);
    const tls = door.policy.tls ? this.#handshake(door) : undefined;
    const http = new HttpListener(endpoint, admitting(door, listener, options), log, tls);
    if (tls) this.#keepPresenting(http, () => this.#guard.tls.pair);
    this.http.set(name, http);
    return http;
  }

  /** Gives the function that sets the listener's pair. */
  addWithOwnPair(
    name: string,
    portOffset: number,
    listener: RequestListener,
    log: Logger,
  ): (pair: ServingPair) => void {
    const [endpoint, door] = this.#claim(name, portOffset);
    const http = new HttpListener(endpoint, admitting(door, listener), log, this.#handshake(door));
    const { ownPairs, tls } = this.#guard;
    this.#keepPresenting(http, () => ownPairs.get(name));
    this.http.set(name, http);
    return (pair) => {
      http.present(tls.contextFor(pair));
      ownPairs.set(name, pair);
    };
  }

  /** A certificate is asked for but not demanded, so that tokens and probes share the port. */
  #handshake({ policy }: Door): TlsOptions {
    const verifies = this.#settings.tlsClientCaFile !== undefined;
    return {
      requestCert: verifies && policy.callers === "authenticated",
      rejectUnauthorized: false,
    };
  }

  #keepPresenting(server: Presenter, currentPair: () => ServingPair | undefined): void {
    const { tls } = this.#guard;
    const present = (): void => {
      const pair = currentPair();
      if (pair) server.present(tls.contextFor(pair));
    };
    tls.onChange(present);
    present();
  }

  #claim(name: string, portOffset: number): [Endpoint, Door] {
    const port = this.#settings.portBase + portOffset;
    const isTaken =
      portOffset === PORT_OFFSETS.grpc ||
      portOffset === PORT_OFFSETS.inner ||
      [...this.http.values()].some((listener) => listener.port === port);
    if (portOffset < 0 || portOffset >= PORT_COUNT || isTaken) {
      throw new Error(`listener ${name} needs a free port offset below ${PORT_COUNT}`);
    }
    if (this.#guard.doors.has(name)) throw new Error(`there is already a listener named ${name}`);
    return [{ host: this.#settings.listen, port }, this.#guard.addDoor(name, port)];
  }
}
