// The one chain, for calls that the entrance let in: tracing, metrics, validation, error mapping.
// Handlers are written for nice-grpc, but the chain sits on grpc-js: nice-grpc's server doubles a
// waiting stream's memory.
import { type Metadata, status as Status, type StatusObject } from "@grpc/grpc-js";
import { trace } from "@opentelemetry/api";
import type { Logger } from "pino";
import type { ZodType } from "zod";
import { ApiError } from "../errors.ts";
import { systemClock, Wakeup } from "../time.ts";
import { ActiveCall, type ActiveCalls } from "./call.ts";
import type { Arrival } from "./entrance.ts";
import type { Exchange, Responder } from "./exchange.ts";
import type { MethodObserver } from "./observer.ts";
import { fittingPage, isPaged } from "./page-bytes.ts";
import type { Pass } from "./pass.ts";
import { internalError, toStatus } from "./status.ts";
import { validate } from "./validation.ts";

export interface Method {
  /** With its service's, as in a path. */
  readonly name: string;
  readonly shortName: string;
  readonly schema: ZodType;
  readonly observer: MethodObserver;
  readonly calls: ActiveCalls;
  readonly log: Logger;
  encode(response: unknown): Buffer;
}

export type Handler<Result> = (request: unknown, call: ActiveCall) => Result;

export function unary(method: Method, handler: Handler<Promise<unknown>>): Responder {
  const run = async (exchange: Exchange, { request, pass }: Arrival, metadata: Metadata) => {
    const call = begin(method, exchange, pass, metadata);
    try {
      admit(method, request, call);
      const reply = await (isPaged(request)
        ? fittingPage(request, (asked) => handler(asked, call))
        : handler(request, call));
      const response = method.encode(reply);
      call.sendHeader();
      exchange.write(response);
      exchange.end(succeed(method, call));
    } catch (error) {
      exchange.end(fail(method, call, error));
    } finally {
      pass.finish();
    }
  };
  return (exchange, arrival, metadata) => void run(exchange, arrival, metadata);
}

export function streaming(method: Method, handler: Handler<AsyncIterable<unknown>>): Responder {
  const run = async (exchange: Exchange, { request, pass }: Arrival, metadata: Metadata) => {
    const call = begin(method, exchange, pass, metadata);
    try {
      admit(method, request, call);
      for await (const response of handler(request, call)) {
        if (call.cancelled || pass.withdrawn) break;
        call.sendHeader();
        if (!exchange.write(method.encode(response))) await untilWritten(exchange, call.signal);
      }
      // A stream that was cut short must not look complete.
      if (call.interruption) throw call.interruption;
      exchange.end(succeed(method, call));
    } catch (error) {
      exchange.end(fail(method, call, error));
    } finally {
      pass.finish();
    }
  };
  return (exchange, arrival, metadata) => void run(exchange, arrival, metadata);
}

async function untilWritten(exchange: Exchange, signal: AbortSignal): Promise<void> {
  const written = new Wakeup(systemClock);
  exchange.whenWritten(written.ring);
  await written.wait(signal);
  signal.throwIfAborted();
}

function begin(method: Method, exchange: Exchange, pass: Pass, metadata: Metadata): ActiveCall {
  const call = new ActiveCall({
    method: method.shortName,
    exchange,
    metadata,
    principal: pass.principal,
    trace: method.observer.startSpan(metadata),
  });
  pass.begin(call);
  method.calls.add(call);
  return call;
}

function admit({ schema }: Method, request: unknown, call: ActiveCall): void {
  if (call.interruption) throw call.interruption;
  if (request instanceof ApiError) throw request;
  validate(schema, request);
}

function succeed(method: Method, call: ActiveCall): StatusObject {
  finish(method, call, call.cancelled ? Status.CANCELLED : Status.OK);
  return { code: Status.OK, details: "OK", metadata: call.end() };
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
