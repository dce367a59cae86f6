import type { Context, Tracer } from "@opentelemetry/api";
import { connect, type Paddock, PaddockError } from "@paddock/client";
import { OperatorError, UsageError } from "@paddock/runtime/errors";
import { traceContext } from "@paddock/runtime/trace";
import { findTarget } from "../context/target.ts";
import type { ServerOptions } from "./options.ts";
import { printable } from "./output.ts";

/** Long enough for a server to restart, and short enough for someone who typed a wrong address. */
const RETRY_FOR_MS = 2000;
const EXPORTER_VARIABLE = /^OTEL_(?:EXPORTER_|TRACES_EXPORTER$)/;

export const ADVICE: Readonly<Record<string, string>> = {
  UNREACHABLE: "start it with `paddock dev`, or give its address in --server or PADDOCK_SERVER",
  NO_CREDENTIALS: "set PADDOCK_TOKEN, give --token-file, or see `paddock context --help`",
};

export interface Tracing {
  /** Undefined unless an exporter is configured. */
  readonly tracer: Tracer | undefined;
  /** The trace that the command was started in, if any. */
  readonly context: Context;
}

/** Runs `work` with a client, and turns the client's errors into the command's. */
export async function withPaddock<Result>(
  options: ServerOptions,
  work: (paddock: Paddock, tracing: Tracing) => Promise<Result>,
): Promise<Result> {
  const { env } = process;
  const telemetry = await startTracing(env);
  const tracing = {
    tracer: telemetry?.tracer,
    context: traceContext({ traceparent: env.TRACEPARENT, tracestate: env.TRACESTATE }),
  };
  let paddock: Paddock | undefined;
  try {
    paddock = connect({
      ...findTarget(options, env).connect,
      retryForMs: RETRY_FOR_MS,
      ...tracing,
    });
    return await work(paddock, tracing);
  } catch (error) {
    throw error instanceof PaddockError ? toCommandError(error) : error;
  } finally {
    await paddock?.close();
    await telemetry?.shutdown();
  }
}

/** Loading the OpenTelemetry SDK takes longer than most commands do. */
async function startTracing(env: NodeJS.ProcessEnv) {
  if (!Object.keys(env).some((name) => EXPORTER_VARIABLE.test(name) && env[name])) return undefined;
  const { startTelemetry } = await import("@paddock/runtime/telemetry");
  return startTelemetry("paddock-cli", env);
}

function toCommandError({ code, reason, message, details }: PaddockError): OperatorError {
  // Some input only the cluster can judge, such as a namespace's name.
  const isInvalidThere = reason === "CLUSTER_REFUSED" && details.cause === "Invalid";
  if (code === "INVALID_ARGUMENT" || isInvalidThere) return new UsageError(printable(message));
  const advice = ADVICE[reason];
  return new OperatorError(printable(message) + (advice ? `: ${advice}` : ""));
}
