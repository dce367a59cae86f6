import type { Environment } from "@paddock/runtime/settings";

/** Whether the user has said where traces go, in which case the sandbox keeps out of it. */
export function hasOwnTracing(env: Environment, receiverPort: number): boolean {
  return Object.entries(env).some(([name, value]) => {
    if (!value) return false;
    if (name === "OTEL_SDK_DISABLED") return value.toLowerCase() === "true";
    // A shell that has sourced DIR/env names our own receiver.
    if (name === "OTEL_EXPORTER_OTLP_ENDPOINT") return value !== `http://127.0.0.1:${receiverPort}`;
    return name.startsWith("OTEL_EXPORTER_") || name === "OTEL_TRACES_EXPORTER";
  });
}

/** The services' environment, with their spans sent to the sandbox's receiver. */
export function tracingTo(url: string, env: Environment): Environment {
  return {
    // A person is waiting to look, and the usual five seconds would seem like a fault.
    OTEL_BSP_SCHEDULE_DELAY: "200",
    OTEL_METRICS_EXPORTER: "none",
    ...env,
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
  };
}
