// The one chain, for calls that the entrance let in: tracing, metrics, validation, error mapping.
// Handlers are written for nice-grpc, but the chain sits on grpc-js: nice-grpc's server doubles a
// waiting stream's memory.
import { once } from "node:events";
import {
  type handleServerStreamingCall,
  type handleUnaryCall,
  type Metadata,
  type sendUnaryData,
  type ServerWritableStream,
  status as Status,
  type StatusObject,
} from "@grpc/grpc-js";
import { trace } from "@opentelemetry/api";
import type { Logger } from "pino";
import type { ZodType } from "zod";
import { ApiError } from "../errors.ts";
import { ActiveCall, type ActiveCalls, type WireCall } from "./call.ts";
import { type Arrival, UNDECODABLE } from "./entrance.ts";
import type { MethodObserver } from "./observer.ts";
import { internalError, toStatus } from "./status.ts";
import { validate } from "./validation.ts";

export interface Method {
  readonly name: string;
  readonly schema: ZodType;
  readonly observer: MethodObserver;
  readonly calls: ActiveCalls;
  readonly log: Logger;
  encode(response: unknown): Buffer;
}

export type Handler<Result> = (request: unknown, call: ActiveCall) => Result;

export function unary(
  method: Method,
  handler: Handler<Promise<unknown>>,
): handleUnaryCall<Arrival, Buffer> {
  const run = async (wire: WireCall, respond: sendUnaryData<Buffer>) => {
    const { request, pass } = wire.request;
    const call = begin(method, wire);
    try {
      admit(method, request, call);
      const response = method.encode(await handler(request, call));
      respond(null, response, succeed(method, call));
    } catch (error) {
      respond(fail(method, call, error));
    } finally {
      pass.finish();
    }
  };
  return (wire, respond) => void run(wire, respond);
}

export function streaming(
  method: Method,
  handler: Handler<AsyncIterable<unknown>>,
): handleServerStreamingCall<Arrival, Buffer> {
  const run = async (wire: ServerWritableStream<Arrival, Buffer>) => {
    const { request, pass } = wire.request;
    const call = begin(method, wire);
    try {
      admit(method, request, call);
      for await (const response of handler(request, call)) {
        if (call.cancelled || pass.withdrawn) break;
        call.sendHeader();
        const hasRoom = wire.write(method.encode(response));
        if (!hasRoom) await once(wire, "drain", { signal: call.signal });
      }
      // A stream that was cut short must not look complete.
      if (call.interruption) throw call.interruption;
      wire.end(succeed(method, call));
    } catch (error) {
      wire.emit("error", fail(method, call, error));
    } finally {
      pass.finish();
    }
  };
  return (wire) => void run(wire);
}

function begin({ observer, calls }: Method, wire: WireCall): ActiveCall {
  const { pass } = wire.request;
  const call = new ActiveCall(wire, pass.principal, observer.startSpan(wire.metadata));
  pass.begin(call);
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

/** Gives the trailer. */
function succeed(method: Method, call: ActiveCall): Metadata {
  finish(method, call, call.cancelled ? Status.CANCELLED : Status.OK);
  return call.end();
}

function fail(method: Method, call: ActiveCall, error: unknown): StatusObject {
  const metadata = call.end();
  const wasAborted = error instanceof Error && error.name === "AbortError";
  const status =
    wasAborted && call.cancelled
      ? { code: Status.CANCELLED, details: "the caller went away", metadata }
      : toStatus(
          explain(method, call, wasAborted ? (call.interruption ?? error) : error),
          metadata,
        );
  finish(method, call, status.code);
  return status;
}

function explain({ name, log }: Method, call: ActiveCall, error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  const span = trace.getSpanContext(call.trace);
  const traceId = span && trace.isSpanContextValid(span) ? span.traceId : undefined;
  log.error({ err: error, method: name, traceId }, "a call failed");
  return internalError();
}

function finish({ observer, calls }: Method, call: ActiveCall, status: Status): void {
  observer.end(call.trace, status, performance.now() - call.startedAtMs);
  calls.delete(call);
}
