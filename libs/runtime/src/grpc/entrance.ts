// Decides on a call from its headers, so that a caller who is turned away has sent no request yet.
import type { ServerHttp2Stream } from "node:http2";
import {
  Metadata,
  ServerInterceptingCall,
  type ServerInterceptingCallInterface,
} from "@grpc/grpc-js";
import type { Logger } from "pino";
import { type Credentials, credentialsOf } from "../access/credentials.ts";
import type { Door } from "../access/door.ts";
import type { Gatekeeper } from "../access/gatekeeper.ts";
import { RELAYED_HEADER } from "../access/policy.ts";
import { LOCAL_PRINCIPAL, type Permission, type Principal } from "../access/principal.ts";
import { CREDENTIALS_EXPIRED, malformed, relayedToLocal, tooLarge } from "../access/refusals.ts";
import { Visit } from "../access/visit.ts";
import { ApiError } from "../errors.ts";
import { LARGEST_REQUEST_BYTES, sizeProblem } from "../limits.ts";
import type { Load } from "../load.ts";
import { watchForDeadPeer } from "../sockets/dead-peers.ts";
import { Exchange, type Responder } from "./exchange.ts";
import type { MethodObserver } from "./observer.ts";
import { Pass } from "./pass.ts";
import { internalError, toStatus } from "./status.ts";

/** The most that deflate can make of one byte. */
const INFLATION = 1032;
/** How long a caller whom nobody has identified gets to send its request. */
const OPEN_REQUEST_MS = 10_000;
/** A refusal does not wait for its turn while more of a request than this comes in. */
const MOST_DISCARDED_BYTES = 4096;

/** What is passed on in place of the bare request. */
export interface Arrival {
  /** An ApiError if it could not be decoded. */
  readonly request: unknown;
  readonly pass: Pass;
}

/** What it takes to call one method. */
export interface Rule {
  readonly service: string;
  readonly kind: "calls" | "streams";
  /** A load of its own opens the method to anyone. */
  readonly open?: Load | undefined;
  /** Without one, any caller who is identified will do. */
  readonly permission?: Permission | undefined;
  readonly essential?: boolean;
  readonly anonymous: Principal;
  readonly observer?: MethodObserver;
  readonly log: Logger;
  /** Answers in place of the handler that grpc-js has for the method. */
  readonly respond?: Responder;
  decode(bytes: Buffer): unknown;
}

/** One of the ports on which the gRPC listener answers. */
export interface Port {
  readonly door: Door;
  readonly keeper: Gatekeeper;
  /** Whether this is the process's address for its own services. */
  readonly inner: boolean;
}

export type Listener = Parameters<ServerInterceptingCallInterface["start"]>[0];

/** grpc-js has no public way to count a request as it comes, or to drop a stream that stays open. */
interface Wire extends ServerInterceptingCallInterface {
  readonly stream: ServerHttp2Stream;
  readonly incomingEncoding: string;
  decoder: unknown;
}

export class Entrance extends ServerInterceptingCall implements Listener {
  readonly #wire: Wire;
  readonly #port: Port;
  readonly #rule: Rule;
  #next: Listener | undefined;
  #pass: Pass | undefined;
  #closed = false;
  #isOrdinary = false;
  /** Set once the call has had to wait at a turnstile. */
  #withdraw: (() => boolean) | undefined;

  /** Must be a call's first interceptor. */
  constructor(wire: ServerInterceptingCallInterface, port: Port, rule: Rule) {
    super(wire);
    this.#wire = wire as Wire;
    this.#port = port;
    this.#rule = rule;
  }

  override start(next: Listener): void {
    const { session } = this.#wire.stream;
    if (session) {
      this.#port.door.intake.countCallOn(session);
      watchForDeadPeer(session);
    }
    const { respond } = this.#rule;
    this.#next = respond ? new Exchange(this.#wire, respond) : next;
    this.#wire.start(this);
  }

  onReceiveMetadata(metadata: Metadata): void {
    const { door } = this.#port;
    const { open, anonymous } = this.#rule;
    if (open) {
      this.#enter(metadata, anonymous, open);
      this.#limitTime();
    } else if (door.policy.callers !== "local") {
      this.#check(metadata).catch((error: unknown) => this.#refuse(metadata, error));
    } else if (metadata.get(RELAYED_HEADER).length > 0) {
      const refusal = relayedToLocal();
      door.count(refusal);
      this.#refuse(metadata, refusal);
    } else {
      this.#enter(metadata, LOCAL_PRINCIPAL, this.#load);
    }
  }

  onReceiveMessage(bytes: Buffer): void {
    const pass = this.#pass;
    if (!pass || this.#closed) return;
    // Never more than was held while it came.
    pass.place.hold(bytes.length);
    this.#next?.onReceiveMessage({ request: this.#decode(bytes), pass } satisfies Arrival);
  }

  /** This is what starts the handler. */
  onReceiveHalfClose(): void {
    if (this.#closed) return;
    // A stream may now wait for hours, and these hold on to the buffers that its request came in.
    this.#wire.decoder = undefined;
    this.#wire.stream.removeAllListeners("data");
    const start = (): void => this.#next?.onReceiveHalfClose();
    if (this.#isOrdinary) this.#withdraw = this.#port.door.starts.pass(start);
    else start();
  }

  onCancel(): void {
    this.#closed = true;
    this.#withdraw?.();
    this.#pass?.close();
    this.#next?.onCancel();
    // A client that went on sending would keep what has been read of its request in memory.
    const { stream } = this.#wire;
    if (!stream.readableEnded) setImmediate(() => stream.close());
  }

  get #load(): Load {
    return this.#rule.essential ? this.#port.door.essential : this.#port.door.ordinary;
  }

  async #check(metadata: Metadata): Promise<void> {
    const { door, keeper, inner } = this.#port;
    const { service, permission, anonymous } = this.#rule;
    const [authorization] = metadata.get("authorization");
    // Handlers have no use for it, and so cannot leak it.
    metadata.remove("authorization");
    const shown = credentialsOf(authorization?.toString(), this.#wire.stream.session?.socket);
    const own = inner ? keeper.ownerOf(shown) : undefined;
    if (!own && door.policy.callers === "anonymous") {
      return this.#enter(metadata, anonymous, this.#load);
    }
    const credentials = inner ? keeper.behind(shown) : shown;
    const visit = new Visit(keeper, door, service, own ?? (await this.#identify(credentials)));
    if (permission) await visit.require(permission);
    // The services' own loops bound these calls, and leases wait on them.
    if (own) return this.#enter(metadata, visit, door.essential);
    this.#enter(metadata, visit, this.#load);
    if (this.#rule.kind === "streams") this.#pass?.watch(visit, credentials);
  }

  async #identify(credentials: Credentials): Promise<Principal["caller"]> {
    try {
      return await this.#port.keeper.identify(credentials);
    } catch (error) {
      this.#port.door.count(error);
      throw error;
    }
  }

  #enter(metadata: Metadata, principal: Principal, load: Load): void {
    if (this.#closed) return;
    const shed = (error: unknown): void => {
      this.#port.door.count(error);
      this.#refuse(metadata, error);
    };
    try {
      this.#pass = new Pass(principal, load.enter(this.#rule.kind));
    } catch (error) {
      return shed(error);
    }
    this.#isOrdinary = load === this.#port.door.ordinary;
    const { place } = this.#pass;
    const weight = this.#wire.incomingEncoding === "identity" ? 1 : INFLATION;
    let bytes = 0;
    this.#wire.stream.prependListener("data", (chunk: Buffer) => {
      if (this.#closed) return;
      const oversized = bytes === 0 ? refusalOfFrame(chunk) : undefined;
      bytes += chunk.length * weight;
      const refusal = oversized ?? place.hold(Math.min(bytes, LARGEST_REQUEST_BYTES));
      if (refusal) shed(refusal);
    });
    this.#next?.onReceiveMetadata(metadata);
  }

  #refuse(metadata: Metadata, error: unknown): void {
    if (this.#closed) return;
    this.#closed = true;
    const answer = (): void => this.#answer(metadata, error);
    // One that was let in has a request in memory.
    if (this.#pass) return answer();
    const withdraw = (this.#withdraw = this.#port.door.refusals.pass(answer));
    if (!withdraw) return;
    const { stream } = this.#wire;
    if (stream.session) this.#port.door.intake.noteRefusalOn(stream.session);
    let bytes = 0;
    const discard = (chunk: Buffer): void => {
      if ((bytes += chunk.length) > MOST_DISCARDED_BYTES && withdraw()) answer();
    };
    stream.removeAllListeners("data").on("data", discard).resume();
  }

  #answer(metadata: Metadata, error: unknown): void {
    const { observer, log } = this.#rule;
    if (!(error instanceof ApiError)) log.error({ err: error }, "checking a call failed");
    const refusal = error instanceof ApiError ? error : internalError();
    const status = toStatus(refusal, new Metadata());
    observer?.end(observer.startSpan(metadata), status.code, 0);
    this.#wire.sendStatus(status);
    // Only a new handshake can show a new certificate.
    if (refusal.reason === CREDENTIALS_EXPIRED) this.#wire.stream.session?.close();
  }

  #limitTime(): void {
    const { stream } = this.#wire;
    const timer = setTimeout(() => stream.readableEnded || stream.close(), OPEN_REQUEST_MS);
    stream.once("close", () => clearTimeout(timer));
  }

  /** Lets the middleware refuse bad bytes as the caller's fault, where grpc-js says INTERNAL. */
  #decode(bytes: Buffer): unknown {
    try {
      return this.#rule.decode(bytes);
    } catch (error) {
      return error instanceof ApiError ? error : malformed();
    }
  }
}

/** A message starts with a flag and its length. grpc-js would refuse a long one with no reason. */
function refusalOfFrame(start: Buffer): ApiError | undefined {
  const bytes = start.length >= 5 ? start.readUInt32BE(1) : 0;
  const problem = sizeProblem(bytes, LARGEST_REQUEST_BYTES, "bytes");
  return problem ? tooLarge(problem) : undefined;
}
