import { Metadata as WireMetadata } from "@grpc/grpc-js";
import type { Context } from "@opentelemetry/api";
import type { Caller } from "@paddock/api/common";
import { type CallContext, Metadata } from "nice-grpc-common";
import type { Principal } from "../access/principal.ts";
import { ApiError } from "../errors.ts";
import type { Call } from "../service.ts";
import type { Exchange } from "./exchange.ts";

interface Parts {
  readonly method: string;
  readonly exchange: Exchange;
  readonly metadata: WireMetadata;
  readonly principal: Principal;
  readonly trace: Context;
}

/** One call's context. Most calls use few of its parts, so each is made on first use. */
export class ActiveCall implements Call, CallContext {
  readonly method: string;
  readonly trace: Context;
  readonly startedAtMs = performance.now();
  /** Set when the process starts to stop, or the caller loses its right to a stream. */
  interruption: ApiError | undefined;
  readonly #principal: Principal;
  readonly #exchange: Exchange;
  readonly #wireMetadata: WireMetadata;
  #onAbort: (() => void) | undefined;
  #signal: AbortSignal | undefined;
  #metadata: Metadata | undefined;
  #header: Metadata | undefined;
  #trailer: Metadata | undefined;

  constructor({ method, exchange, metadata, principal, trace }: Parts) {
    this.method = method;
    this.#exchange = exchange;
    this.#wireMetadata = metadata;
    this.#principal = principal;
    this.trace = trace;
    exchange.onClose = this.#abort.bind(this);
  }

  get caller(): Caller {
    return this.#principal.caller;
  }

  get may(): Principal["may"] {
    return this.#principal.may;
  }

  get require(): Principal["require"] {
    return this.#principal.require;
  }

  get cancelled(): boolean {
    return this.#exchange.closed;
  }

  get aborted(): boolean {
    return this.cancelled || this.interruption !== undefined;
  }

  onAbort(listener: () => void): void {
    if (this.aborted) return listener();
    const earlier = this.#onAbort;
    this.#onAbort = earlier ? () => [earlier, listener].forEach((each) => each()) : listener;
  }

  get signal(): AbortSignal {
    if (this.#signal) return this.#signal;
    const controller = new AbortController();
    this.onAbort(() => controller.abort(this.interruption));
    return (this.#signal = controller.signal);
  }

  get peer(): string {
    return this.#exchange.wire.getPeer();
  }

  get metadata(): Metadata {
    return (this.#metadata ??= Metadata(this.#wireMetadata.toJSON() as Record<string, string[]>));
  }

  get header(): Metadata {
    return (this.#header ??= Metadata());
  }

  get trailer(): Metadata {
    return (this.#trailer ??= Metadata());
  }

  /** Only the first call has any effect. */
  sendHeader(): void {
    if (this.#header) this.#exchange.wire.sendMetadata(toWire(this.#header));
  }

  interrupt(reason: ApiError): void {
    this.interruption = reason;
    this.#abort();
  }

  /** Marks the handler as done, and gives the trailer that it set. */
  end(): WireMetadata {
    this.#exchange.onClose = undefined;
    this.sendHeader();
    return toWire(this.#trailer);
  }

  #abort(): void {
    const listener = this.#onAbort;
    this.#onAbort = undefined;
    listener?.();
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
