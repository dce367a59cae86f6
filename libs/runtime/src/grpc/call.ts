import { Metadata as WireMetadata, type ServerUnaryCall } from "@grpc/grpc-js";
import type { Context } from "@opentelemetry/api";
import type { Caller } from "@paddock/api/common";
import { type CallContext, Metadata } from "nice-grpc-common";
import type { Principal } from "../access/principal.ts";
import { ApiError } from "../errors.ts";
import type { Call } from "../service.ts";
import type { Arrival } from "./entrance.ts";

/** A call as grpc-js presents it. A stream has these members too. */
export type WireCall = ServerUnaryCall<Arrival, Buffer>;

/** One call's context. Most calls use few of its parts, so each is made on first use. */
export class ActiveCall implements Call, CallContext {
  readonly trace: Context;
  readonly startedAtMs = performance.now();
  /** Set when the process starts to stop, or the caller loses its right to a stream. */
  interruption: ApiError | undefined;
  readonly #principal: Principal;
  readonly #wire: WireCall;
  #controller: AbortController | undefined;
  #metadata: Metadata | undefined;
  #header: Metadata | undefined;
  #trailer: Metadata | undefined;
  #ended = false;

  constructor(wire: WireCall, principal: Principal, trace: Context) {
    this.#wire = wire;
    this.#principal = principal;
    this.trace = trace;
  }

  get caller(): Caller {
    return this.#principal.caller;
  }

  get method(): string {
    const path = this.#wire.getPath();
    return path.slice(path.lastIndexOf("/") + 1);
  }

  get may(): Principal["may"] {
    return this.#principal.may;
  }

  get require(): Principal["require"] {
    return this.#principal.require;
  }

  get cancelled(): boolean {
    return this.#wire.cancelled;
  }

  get signal(): AbortSignal {
    if (this.#controller) return this.#controller.signal;
    const controller = (this.#controller = new AbortController());
    if (this.interruption) controller.abort(this.interruption);
    else if (this.cancelled) controller.abort();
    // grpc-js also says "cancelled" when a finished call's stream closes.
    else this.#wire.on("cancelled", () => this.#ended || controller.abort());
    return controller.signal;
  }

  get peer(): string {
    return this.#wire.getPeer();
  }

  get metadata(): Metadata {
    return (this.#metadata ??= Metadata(this.#wire.metadata.toJSON() as Record<string, string[]>));
  }

  get header(): Metadata {
    return (this.#header ??= Metadata());
  }

  get trailer(): Metadata {
    return (this.#trailer ??= Metadata());
  }

  /** Only the first call has any effect. */
  sendHeader(): void {
    if (this.#header) this.#wire.sendMetadata(toWire(this.#header));
  }

  interrupt(reason: ApiError): void {
    this.interruption = reason;
    this.#controller?.abort(reason);
  }

  /** Marks the handler as done, and gives the trailer that it set. */
  end(): WireMetadata {
    this.#ended = true;
    this.sendHeader();
    return toWire(this.#trailer);
  }
}

function toWire(metadata: Metadata | undefined): WireMetadata {
  const wire = new WireMetadata();
  for (const [key, values] of metadata ?? []) {
    for (const value of values) {
      wire.add(key, typeof value === "string" ? value : Buffer.from(value));
    }
  }
  return wire;
}

/** The calls in flight. A listener each on one shared signal would cost quadratic time. */
export class ActiveCalls {
  readonly #calls = new Set<ActiveCall>();
  #interruption: ApiError | undefined;
  #onIdle: (() => void) | undefined;

  add(call: ActiveCall): void {
    this.#calls.add(call);
    if (this.#interruption) call.interrupt(this.#interruption);
  }

  delete(call: ActiveCall): void {
    this.#calls.delete(call);
    if (this.#calls.size === 0) this.#onIdle?.();
  }

  /** Aborts the signal of every call, now and from now on. */
  interrupt(): void {
    this.#interruption = new ApiError(
      "UNAVAILABLE",
      "SHUTTING_DOWN",
      "the server is shutting down: try again",
    );
    for (const call of this.#calls) call.interrupt(this.#interruption);
  }

  /** Resolves once every handler has returned, including those whose callers have left. */
  async idle(): Promise<void> {
    if (this.#calls.size > 0) await new Promise<void>((resolve) => (this.#onIdle = resolve));
  }
}
