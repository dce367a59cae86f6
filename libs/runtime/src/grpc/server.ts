import { promisify } from "node:util";
import { type ChannelOptions, Server, ServerCredentials } from "@grpc/grpc-js";
import type { CompatServiceDefinition, TsProtoServiceDefinition } from "nice-grpc";
import { HealthDefinition } from "nice-grpc-server-health";
import type { Logger } from "pino";
import { z, type ZodType } from "zod";
import { assertPortFree, LOOPBACK } from "../ports.ts";
import type { Readiness } from "../readiness.ts";
import { type Instruments, silentInstruments } from "../telemetry/instruments.ts";
import type { Clock } from "../time.ts";
import { ActiveCalls } from "./call.ts";
import { healthHandlers } from "./health.ts";
import { type Handler, streaming, unary, UNDECODABLE } from "./middleware.ts";
import { MethodObserver } from "./observer.ts";
import { addReflection } from "./reflection.ts";

// grpc-js never penalizes a client's pings. Channelz stays on: without it, forceShutdown leaves
// connections open.
const SERVER_OPTIONS: ChannelOptions = {
  "grpc.max_receive_message_length": 64 * 1024 * 1024,
  "grpc.max_concurrent_streams": 100_000,
  "grpc-node.max_session_memory": 1024, // MB
  "grpc.keepalive_time_ms": 20_000,
  "grpc.keepalive_timeout_ms": 10_000,
};

/** The wire tag of the method option `paddock.common.v1.permission`: field 51200, a message. */
const PERMISSION_TAG = (51_200 << 3) | 2;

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

  constructor(readiness: Readiness, clock: Clock, log: Logger) {
    const isReady = (name: string): boolean | undefined => {
      const owner = this.#owners.get(name);
      return name === "" || owner ? readiness.problems(owner?.service).length === 0 : undefined;
    };
    // Probes would drown the real calls in traces and metrics.
    const owner = { ...silentInstruments, service: "health", log };
    const schemas = { check: z.unknown(), watch: z.unknown() };
    this.#add(owner, HealthDefinition, healthHandlers(isReady, clock), schemas);
  }

  serve(
    owner: Owner,
    definition: CompatServiceDefinition,
    handlers: object,
    schemas: Schemas,
  ): void {
    if (!isTsProto(definition)) throw new Error("only ts-proto definitions can be served");
    for (const { name, options } of Object.values(definition.methods)) {
      const { _unknownFields: custom = {} } = options;
      if (!(PERMISSION_TAG in custom)) {
        throw new Error(`${definition.fullName}/${name} declares no paddock.common.v1.permission`);
      }
    }
    this.#add(owner, definition, handlers, schemas);
  }

  async listen(port: number): Promise<void> {
    addReflection(this.#server, [...this.#owners.keys()], this.#stopping.signal);
    // grpc-js would print its own report of a taken port.
    await assertPortFree(port);
    const bind = promisify(this.#server.bindAsync.bind(this.#server));
    await bind(`${LOOPBACK}:${port}`, ServerCredentials.createInsecure());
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

  #add(owner: Owner, definition: TsProtoServiceDefinition, handlers: object, schemas: Schemas) {
    if (this.#owners.has(definition.fullName)) {
      throw new Error(`${definition.fullName} is served twice`);
    }
    for (const [key, rpc] of Object.entries(definition.methods)) {
      const name = `${definition.fullName}/${rpc.name}`;
      const schema = schemas[key];
      const handler = (handlers as Record<string, Handler<never> | undefined>)[key]?.bind(handlers);
      if (!schema || !handler) throw new Error(`${name} needs a handler and a request schema`);
      if (rpc.requestStream) throw new Error(`${name} streams requests, which cannot be retried`);
      const method = {
        name,
        schema,
        observer: new MethodObserver(owner, name),
        calls: this.#calls,
        log: owner.log,
        encode: encoder(rpc),
      };
      const [type, run] = rpc.responseStream
        ? ["serverStream", streaming(method, handler)]
        : ["unary", unary(method, handler)];
      this.#server.register(`/${name}`, run, (bytes) => bytes, decoder(rpc), type);
    }
    this.#owners.set(definition.fullName, owner);
  }
}

function isTsProto(definition: CompatServiceDefinition): definition is TsProtoServiceDefinition {
  return "fullName" in definition && typeof definition.fullName === "string";
}

/** Lets the middleware refuse bad bytes as the caller's fault, where grpc-js says INTERNAL. */
function decoder({ requestType }: MethodDefinition): (bytes: Buffer) => unknown {
  return (bytes): unknown => {
    try {
      return requestType.decode(bytes);
    } catch {
      return UNDECODABLE;
    }
  };
}

/** The middleware encodes, since grpc-js would keep the cause of a failure from the log. */
function encoder({ responseType }: MethodDefinition): (response: unknown) => Buffer {
  return (response) => {
    const bytes = responseType.encode(responseType.fromPartial?.(response) ?? response).finish();
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  };
}
