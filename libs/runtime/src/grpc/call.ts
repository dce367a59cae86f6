import type { Context } from "@opentelemetry/api";
import type { Caller } from "@paddock/api/common";
import type { CallContext, Metadata } from "nice-grpc";
import { ApiError } from "../errors.ts";
import type { Call } from "../service.ts";

/** One call's context. Its signal is made on first use, as most unary calls never need one. */
export class ActiveCall implements Call, CallContext {
  readonly caller: Caller;
  readonly trace: Context;
  readonly metadata: Metadata;
  readonly header: Metadata;
  readonly trailer: Metadata;
  readonly peer: string;
  readonly sendHeader: () => void;
  /** Set when the process starts to stop. */
  interruption: ApiError | undefined;
  readonly #callerLeft: AbortSignal;
  #controller: AbortController | undefined;

  constructor(context: CallContext, caller: Caller, trace: Context) {
    this.caller = caller;
    this.trace = trace;
    this.metadata = context.metadata;
    this.header = context.header;
    this.trailer = context.trailer;
    this.peer = context.peer;
    // oxlint-disable-next-line typescript/unbound-method -- nice-grpc's is a closure
    this.sendHeader = context.sendHeader;
    this.#callerLeft = context.signal;
  }

  get cancelled(): boolean {
    return this.#callerLeft.aborted;
  }

  get signal(): AbortSignal {
    if (this.#controller) return this.#controller.signal;
    const controller = (this.#controller = new AbortController());
    const callerLeft = this.#callerLeft;
    if (this.interruption) controller.abort(this.interruption);
    else if (callerLeft.aborted) controller.abort(callerLeft.reason);
    else callerLeft.addEventListener("abort", () => controller.abort(callerLeft.reason));
    return controller.signal;
  }

  interrupt(reason: ApiError): void {
    this.interruption = reason;
    this.#controller?.abort(reason);
  }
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
