import type { TlsOptions } from "node:tls";
import { promisify } from "node:util";
import { type ChannelOptions, Server, type ServerInterceptor } from "@grpc/grpc-js";
import type { CompatServiceDefinition, TsProtoServiceDefinition } from "nice-grpc";
import { HealthDefinition } from "nice-grpc-server-health";
import type { Logger } from "pino";
import { z, type ZodType } from "zod";
import { anonymousOnGrpc } from "../access/principal.ts";
import { LARGEST_REQUEST_BYTES } from "../limits.ts";
import { Load } from "../load.ts";
import { assertPortFree, type Endpoint, hostAndPort } from "../ports.ts";
import type { Readiness } from "../readiness.ts";
import { type Instruments, silentInstruments } from "../telemetry/instruments.ts";
import type { Clock } from "../time.ts";
import { ActiveCalls } from "./call.ts";
import { PortCredentials } from "./credentials.ts";
import { Entrance, type Port, type Rule } from "./entrance.ts";
import { healthHandlers } from "./health.ts";
import { type Handler, streaming, unary } from "./middleware.ts";
import { MethodObserver } from "./observer.ts";
import { declaredPermission } from "./permission.ts";
import { addReflection, decodeReflection, REFLECTION_PATHS } from "./reflection.ts";
import { sizeCheck } from "./sizes.ts";

// grpc-js never penalizes a client's pings. Channelz stays on: without it, forceShutdown leaves
// connections open.
const SERVER_OPTIONS: ChannelOptions = {
  "grpc.max_receive_message_length": LARGEST_REQUEST_BYTES,
  "grpc.max_concurrent_streams": 100_000,
  "grpc-node.max_session_memory": 1024, // MB
  "grpc.keepalive_time_ms": 20_000,
  "grpc.keepalive_timeout_ms": 10_000,
};

/** Health is open to anyone, so it gets little room, and none of the services'. */
const HEALTH_LIMITS = { calls: 1000, streams: 1000, bytes: 2 ** 20 };

type Schemas = Readonly<Record<string, ZodType | undefined>>;
type MethodDefinition = TsProtoServiceDefinition["methods"][string];

/** The service that a set of handlers belongs to. */
export interface Owner extends Instruments {
  readonly service: string;
  readonly log: Logger;
}

/** A process's one gRPC server, with health and reflection. */
export class GrpcServer {
  readonly #server = new Server(SERVER_OPTIONS);
  readonly #calls = new ActiveCalls();
  readonly #stopping = new AbortController();
  /** By the full name of the gRPC service. */
  readonly #owners = new Map<string, Owner>();
  /** By path. */
  readonly #rules = new Map<string, Rule>();

  constructor(readiness: Readiness, clock: Clock, log: Logger) {
    const isReady = (name: string): boolean | undefined => {
      const owner = this.#owners.get(name);
      return name === "" || owner ? readiness.problems(owner?.service).length === 0 : undefined;
    };
    // Probes would drown the real calls in traces and metrics.
    const owner = { ...silentInstruments, service: "health", log };
    const schemas = { check: z.unknown(), watch: z.unknown() };
    const open = new Load(HEALTH_LIMITS);
    this.#add(owner, HealthDefinition, healthHandlers(isReady, clock), schemas, () => ({ open }));

    addReflection(this.#server, () => [...this.#owners.keys()], this.#stopping.signal);
    const rule = { service: "", anonymous: anonymousOnGrpc(""), log, decode: decodeReflection };
    for (const path of REFLECTION_PATHS) this.#rules.set(path, { ...rule, kind: "streams" });
  }

  serve(
    owner: Owner,
    definition: CompatServiceDefinition,
    handlers: object,
    schemas: Schemas,
    essential: readonly string[] = [],
  ): void {
    if (!isTsProto(definition)) throw new Error("only ts-proto definitions can be served");
    this.#add(owner, definition, handlers, schemas, (key, rpc) => {
      const permission = declaredPermission(rpc);
      if (permission) return { permission, essential: essential.includes(key) };
      throw new Error(
        `${definition.fullName}/${rpc.name} declares no paddock.common.v1.permission`,
      );
    });
  }

  /** With `tls`, handshakes fail until the result is given something to present. */
  credentialsFor(port: Port, tls?: TlsOptions): PortCredentials {
    const intercept: ServerInterceptor = ({ path }, call) => {
      const rule = this.#rules.get(path);
      if (!rule) throw new Error(`${path} is served without a rule`);
      return new Entrance(call, port, rule);
    };
    return new PortCredentials(intercept, tls);
  }

  async listen(endpoint: Endpoint, credentials: PortCredentials): Promise<void> {
    // grpc-js would print its own report of a taken port.
    await assertPortFree(endpoint);
    await promisify(this.#server.bindAsync.bind(this.#server))(hostAndPort(endpoint), credentials);
  }

  /** Refuses new calls, ends streams, and waits for the handlers that are running. */
  async drain(): Promise<void> {
    this.#stopping.abort();
    this.#calls.interrupt();
    await promisify(this.#server.tryShutdown.bind(this.#server))();
    await this.#calls.idle();
  }

  destroy(): void {
    this.#server.forceShutdown();
  }

  #add(
    owner: Owner,
    definition: TsProtoServiceDefinition,
    handlers: object,
    schemas: Schemas,
    termsOf: (
      key: string,
      rpc: MethodDefinition,
    ) => Pick<Rule, "open" | "permission" | "essential">,
  ): void {
    if (this.#owners.has(definition.fullName)) {
      throw new Error(`${definition.fullName} is served twice`);
    }
    for (const [key, rpc] of Object.entries(definition.methods)) {
      const name = `${definition.fullName}/${rpc.name}`;
      const terms = termsOf(key, rpc);
      const schema = schemas[key];
      const handler = (handlers as Record<string, Handler<never> | undefined>)[key]?.bind(handlers);
      if (!schema || !handler) throw new Error(`${name} needs a handler and a request schema`);
      if (rpc.requestStream) throw new Error(`${name} streams requests, which cannot be retried`);
      const method = {
        name,
        shortName: rpc.name,
        schema,
        observer: new MethodObserver(owner, name),
        calls: this.#calls,
        log: owner.log,
        encode: encoder(rpc),
      };
      this.#rules.set(`/${name}`, {
        ...terms,
        service: owner.service,
        kind: rpc.responseStream ? "streams" : "calls",
        anonymous: anonymousOnGrpc(owner.service),
        observer: method.observer,
        log: owner.log,
        respond: rpc.responseStream ? streaming(method, handler) : unary(method, handler),
        decode: decoder(rpc, sizeCheck(definition.fullName, rpc.name, schema)),
      });
      // grpc-js only routes and frames: the rule decodes and responds, and the middleware encodes.
      const type = rpc.responseStream ? "serverStream" : "unary";
      this.#server.register<unknown, Buffer>(`/${name}`, () => undefined, asIs, asIs, type);
    }
    this.#owners.set(definition.fullName, owner);
  }
}

function isTsProto(definition: CompatServiceDefinition): definition is TsProtoServiceDefinition {
  return "fullName" in definition && typeof definition.fullName === "string";
}

const asIs = (bytes: Buffer): Buffer => bytes;

function decoder(
  { requestType }: MethodDefinition,
  check: (bytes: Buffer) => void,
): Rule["decode"] {
  return (bytes): unknown => {
    check(bytes);
    return requestType.decode(bytes);
  };
}

/** The middleware encodes, since grpc-js would keep the cause of a failure from the log. */
function encoder({ responseType }: MethodDefinition): (response: unknown) => Buffer {
  return (response) => {
    const bytes = responseType.encode(responseType.fromPartial?.(response) ?? response).finish();
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  };
}
