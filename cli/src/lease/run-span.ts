import { type Context, SpanStatusCode, trace } from "@opentelemetry/api";
import { startTelemetry } from "@paddock/runtime/telemetry";
import { traceContext, traceHeaders } from "@paddock/runtime/trace";

/** Runs `work`, which gives an exit code, in the span that all of a `lease run` belongs to. */
export async function inRunSpan(work: (context: Context) => Promise<number>): Promise<number> {
  const { env } = process;
  // The client's tracing has the same settings and collector, and reports their problems.
  const telemetry = await startTelemetry("paddock-cli", env, () => {});
  const parent = traceContext({ traceparent: env.TRACEPARENT, tracestate: env.TRACESTATE });
  const span = telemetry.tracer.startSpan("paddock lease run", {}, parent);
  let exitCode: number | undefined;
  try {
    exitCode = await work(trace.setSpan(parent, span));
    return exitCode;
  } finally {
    if (exitCode !== 0) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end();
    await telemetry.shutdown();
  }
}

/** The variables that make a command part of the context's trace, if it has one. */
export function traceEnvironment(context: Context): NodeJS.ProcessEnv {
  const { traceparent, tracestate } = traceHeaders(context);
  return traceparent ? { TRACEPARENT: traceparent, TRACESTATE: tracestate } : {};
}
