import {
  type Context,
  defaultTextMapGetter,
  defaultTextMapSetter,
  ROOT_CONTEXT,
} from "@opentelemetry/api";
import { W3CTraceContextPropagator } from "@opentelemetry/core";

export { ATTRIBUTE } from "./telemetry/conventions.ts";

/** W3C trace context, as it is stored with an event or sent with a call. */
export interface TraceHeaders {
  traceparent?: string;
  tracestate?: string;
}

const w3c = new W3CTraceContextPropagator();

/** Empty if the context belongs to no trace. */
export function traceHeaders(context: Context): TraceHeaders {
  const headers: TraceHeaders = {};
  w3c.inject(context, headers, defaultTextMapSetter);
  return headers;
}

/** Missing or malformed headers give a context that belongs to no trace. */
export function traceContext(headers: Readonly<TraceHeaders>): Context {
  return w3c.extract(ROOT_CONTEXT, headers, defaultTextMapGetter);
}
