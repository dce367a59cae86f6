import type { Tracer } from "@opentelemetry/api";
import { finishesWithin } from "../deadline.ts";
import type { Environment } from "../settings.ts";
import { spanExporter } from "./exporters.ts";
import { SCOPE, silentInstruments } from "./instruments.ts";
import { OtelVariables } from "./variables.ts";

// Someone is waiting for the command to end, so a collector that is down gets little time.
const EXPORT_TIMEOUT_MS = 1000;

export interface Telemetry {
  readonly tracer: Tracer;
  /** Sends the spans that have ended. It never rejects. */
  shutdown(): Promise<void>;
}

/** Tracing for a command. It loads nothing of the SDK unless `env` asks for traces. */
export async function startTelemetry(
  serviceName: string,
  env: Environment,
  report = (problem: string): void => void process.stderr.write(`warning: ${problem}\n`),
): Promise<Telemetry> {
  const variables = new OtelVariables(env, report);
  const target = variables.otlpTarget("TRACES");
  if (!target) return { tracer: silentInstruments.tracer, shutdown: () => Promise.resolve() };

  const timeoutMs = target.timeoutMs ?? EXPORT_TIMEOUT_MS;
  const [{ resourceFor }, { tracerProvider }, exporter] = await Promise.all([
    import("./resource.ts"),
    import("./traces.ts"),
    spanExporter({ ...target, timeoutMs }, report),
  ]);
  const resource = resourceFor(variables, (given) => given ?? serviceName);
  const provider = tracerProvider(variables, resource, exporter);
  return {
    tracer: provider.getTracer(SCOPE),
    async shutdown() {
      // The exporter has reported any failure.
      await finishesWithin(2 * timeoutMs, Promise.allSettled([provider.shutdown()]));
    },
  };
}
