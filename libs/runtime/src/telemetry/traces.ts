import type { Resource } from "@opentelemetry/resources";
import {
  AlwaysOffSampler,
  AlwaysOnSampler,
  BatchSpanProcessor,
  ParentBasedSampler,
  type Sampler,
  type SpanExporter,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from "@opentelemetry/sdk-trace";
import type { OtelVariables } from "./variables.ts";

export function tracerProvider(
  variables: OtelVariables,
  resource: Resource,
  exporter: SpanExporter,
): TracerProvider {
  const batches = new BatchSpanProcessor({
    exporter,
    scheduledDelayMillis: variables.number("OTEL_BSP_SCHEDULE_DELAY", 0),
    exportTimeoutMillis: variables.number("OTEL_BSP_EXPORT_TIMEOUT"),
    maxQueueSize: variables.number("OTEL_BSP_MAX_QUEUE_SIZE"),
    maxExportBatchSize: variables.number("OTEL_BSP_MAX_EXPORT_BATCH_SIZE"),
  });
  return new TracerProvider({ resource, sampler: sampler(variables), spanProcessors: [batches] });
}

function sampler(variables: OtelVariables): Sampler {
  const roots = ["always_on", "always_off", "traceidratio"];
  const known = [...roots, ...roots.map((root) => `parentbased_${root}`)];
  const [name = "parentbased_always_on"] = variables.choices("OTEL_TRACES_SAMPLER", known) ?? [];
  let root: Sampler = name.endsWith("always_off") ? new AlwaysOffSampler() : new AlwaysOnSampler();
  if (name.endsWith("traceidratio")) {
    root = new TraceIdRatioBasedSampler(variables.number("OTEL_TRACES_SAMPLER_ARG", 0, 1) ?? 1);
  }
  return name.startsWith("parentbased_") ? new ParentBasedSampler({ root }) : root;
}
