// The one chain: tracing, metrics, the caller, validation, error mapping. It wraps each handler
// directly, since every nice-grpc middleware adds an async generator to every call.
import { trace } from "@opentelemetry/api";
import type { Caller } from "@paddock/api/common";
import { type CallContext, ServerError, Status } from "nice-grpc";
import type { Logger } from "pino";
import type { ZodType } from "zod";
import { ApiError } from "../errors.ts";
import { ActiveCall, type ActiveCalls } from "./call.ts";
import type { MethodObserver } from "./observer.ts";
import { toServerError } from "./status.ts";
import { validate } from "./validation.ts";

const LOCAL_CALLER: Caller = { name: "local", groups: [] };

/** Stands for a request whose bytes were not a message of its type. */
export const UNDECODABLE = Object.freeze({});

export interface Method {
  readonly name: string;
  readonly schema: ZodType;
  readonly observer: MethodObserver;
  readonly calls: ActiveCalls;
  readonly log: Logger;
}

export type Handler<Result, Context = ActiveCall> = (request: unknown, context: Context) => Result;

export function unary(
  method: Method,
  handler: Handler<Promise<unknown>>,
): Handler<Promise<unknown>, CallContext> {
  return async (request, context) => {
    const startedAtMs = performance.now();
    const call = begin(method, context);
    let failure: ServerError | undefined;
    try {
      admit(method, request, call);
      return await handler(request, call);
    } catch (error) {
      throw (failure = explain(method, call, error));
    } finally {
      finish(method, call, failure, startedAtMs);
    }
  };
}

export function streaming(
  method: Method,
  handler: Handler<AsyncIterable<unknown>>,
): Handler<AsyncIterable<unknown>, CallContext> {
  return async function* (request, context) {
    const startedAtMs = performance.now();
    const call = begin(method, context);
    let failure: ServerError | undefined;
    try {
      admit(method, request, call);
      yield* handler(request, call);
      // A stream that was cut short must not look complete.
      if (call.interruption) throw call.interruption;
    } catch (error) {
      throw (failure = explain(method, call, error));
    } finally {
      finish(method, call, failure, startedAtMs);
    }
  };
}

function begin({ observer, calls }: Method, context: CallContext): ActiveCall {
  const call = new ActiveCall(context, LOCAL_CALLER, observer.startSpan(context.metadata));
  calls.add(call);
  return call;
}

function admit({ schema }: Method, request: unknown, call: ActiveCall): void {
  if (call.interruption) throw call.interruption;
  if (request === UNDECODABLE) {
    throw new ApiError(
      "INVALID_ARGUMENT",
      "MALFORMED_REQUEST",
      "the request is not a message of this method's type, or holds an integer beyond 2^53",
    );
  }
  validate(schema, request);
}

function explain({ name, log }: Method, call: ActiveCall, error: unknown): ServerError {
  if (error instanceof ApiError) return toServerError(error, call.trailer);
  if (error instanceof Error && error.name === "AbortError") {
    if (call.cancelled) return new ServerError(Status.CANCELLED, "the caller went away");
    if (call.interruption) return toServerError(call.interruption, call.trailer);
  }
  const span = trace.getSpanContext(call.trace);
  const traceId = span && trace.isSpanContextValid(span) ? span.traceId : undefined;
  log.error({ err: error, method: name, traceId }, "a call failed");
  const internal = new ApiError("INTERNAL", "INTERNAL", "the server failed: its log has the cause");
  return toServerError(internal, call.trailer);
}

function finish(
  { observer, calls }: Method,
  call: ActiveCall,
  failure: ServerError | undefined,
  startedAtMs: number,
): void {
  const status = failure?.code ?? (call.cancelled ? Status.CANCELLED : Status.OK);
  observer.end(call.trace, status, performance.now() - startedAtMs);
  calls.delete(call);
}
