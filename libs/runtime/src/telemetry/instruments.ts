import {
  type Context,
  createNoopMeter,
  ProxyTracerProvider,
  type Span,
  trace,
} from "@opentelemetry/api";
import { CompositePropagator } from "@opentelemetry/core";
import type { Runtime } from "../service.ts";

export type Instruments = Pick<Runtime, "tracer" | "meter" | "propagator">;

/** The instrumentation scope of every span and metric. */
export const SCOPE = "paddock";

/** These record nothing. A span from this tracer still carries its parent's trace context. */
export const silentInstruments: Instruments = {
  // oxlint-disable-next-line typescript/no-deprecated -- the only no-op tracer that is not global
  tracer: new ProxyTracerProvider().getTracer(SCOPE),
  meter: createNoopMeter(),
  propagator: new CompositePropagator(),
};

/** A span that belongs to no trace is not worth the 500 bytes of a new context. */
export function withSpan(parent: Context, span: Span): Context {
  return trace.isSpanContextValid(span.spanContext()) ? trace.setSpan(parent, span) : parent;
}
