import { type Context, SpanStatusCode, trace } from "@opentelemetry/api";
import { traceHeaders } from "@paddock/runtime/trace";
import type { Tracing } from "../shared/connect.ts";

/** Runs `work`, which gives an exit code, in the span that all of a `lease run` belongs to. */
export async function inRunSpan(
  { tracer, context: parent }: Tracing,
  work: (context: Context) => Promise<number>,
): Promise<number> {
  if (!tracer) return work(parent);
  const span = tracer.startSpan("paddock lease run", {}, parent);
  let exitCode: number | undefined;
  try {
    exitCode = await work(trace.setSpan(parent, span));
    return exitCode;
  } finally {
    if (exitCode !== 0) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end();
  }
}

/** The variables that make a command part of the context's trace, if it has one. */
export function traceEnvironment(context: Context): NodeJS.ProcessEnv {
  const { traceparent, tracestate } = traceHeaders(context);
  return traceparent ? { TRACEPARENT: traceparent, TRACESTATE: tracestate } : {};
}
