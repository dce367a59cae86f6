import { type ExportResult, ExportResultCode } from "@opentelemetry/core";
import type { metrics } from "@opentelemetry/sdk-node";
import type { SpanExporter } from "@opentelemetry/sdk-trace";
import { messageOf } from "../errors.ts";
import type { OtlpTarget } from "./variables.ts";

// Each is loaded only when it is asked for, through a module of ours: in a bundle, a dynamic import
// of a CommonJS package has no named exports.
const PROTOCOLS = {
  grpc: () => import("./otlp/grpc.ts"),
  "http/protobuf": () => import("./otlp/protobuf.ts"),
  "http/json": () => import("./otlp/json.ts"),
};

type Report = (problem: string) => void;

export async function spanExporter(target: OtlpTarget, report: Report): Promise<SpanExporter> {
  const { OTLPTraceExporter } = await PROTOCOLS[target.protocol]();
  return reportingFailures(new OTLPTraceExporter(await optionsFor(target)), "traces", report);
}

export async function metricExporter(
  target: OtlpTarget,
  report: Report,
): Promise<metrics.PushMetricExporter> {
  const { OTLPMetricExporter } = await PROTOCOLS[target.protocol]();
  return reportingFailures(new OTLPMetricExporter(await optionsFor(target)), "metrics", report);
}

async function optionsFor({ protocol, url, headers, timeoutMs }: OtlpTarget) {
  if (protocol !== "grpc") return { url, timeoutMillis: timeoutMs, headers };
  const { Metadata } = await PROTOCOLS.grpc();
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
