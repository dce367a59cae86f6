// Each exporter is loaded only when it is asked for.
import { type ExportResult, ExportResultCode } from "@opentelemetry/core";
import type { metrics } from "@opentelemetry/sdk-node";
import type { SpanExporter } from "@opentelemetry/sdk-trace";
import { messageOf } from "../errors.ts";
import type { OtlpTarget } from "./variables.ts";

type Report = (problem: string) => void;

export async function spanExporter(target: OtlpTarget, report: Report): Promise<SpanExporter> {
  const { OTLPTraceExporter } = await {
    grpc: () => import("@opentelemetry/exporter-trace-otlp-grpc"),
    "http/protobuf": () => import("@opentelemetry/exporter-trace-otlp-proto"),
    "http/json": () => import("@opentelemetry/exporter-trace-otlp-http"),
  }[target.protocol]();
  return reportingFailures(new OTLPTraceExporter(await optionsFor(target)), "traces", report);
}

export async function metricExporter(
  target: OtlpTarget,
  report: Report,
): Promise<metrics.PushMetricExporter> {
  const { OTLPMetricExporter } = await {
    grpc: () => import("@opentelemetry/exporter-metrics-otlp-grpc"),
    "http/protobuf": () => import("@opentelemetry/exporter-metrics-otlp-proto"),
    "http/json": () => import("@opentelemetry/exporter-metrics-otlp-http"),
  }[target.protocol]();
  return reportingFailures(new OTLPMetricExporter(await optionsFor(target)), "metrics", report);
}

async function optionsFor({ protocol, url, headers, timeoutMs }: OtlpTarget) {
  if (protocol !== "grpc") return { url, timeoutMillis: timeoutMs, headers };
  const { Metadata } = await import("@grpc/grpc-js");
  return { url, timeoutMillis: timeoutMs, metadata: Metadata.fromHttp2Headers(headers) };
}

interface Exporter {
  export(batch: never, done: (result: ExportResult) => void): void;
}

/** The SDK drops a failed export in silence. This reports the first failure of each outage. */
function reportingFailures<T extends Exporter>(exporter: T, what: string, report: Report): T {
  const send = exporter.export.bind(exporter);
  let failing = false;
  exporter.export = (batch, done) =>
    send(batch, (result) => {
      const failed = result.code === ExportResultCode.FAILED;
      if (failed && !failing) report(`cannot export ${what}: ${messageOf(result.error)}`);
      failing = failed;
      done(result);
    });
  return exporter;
}
