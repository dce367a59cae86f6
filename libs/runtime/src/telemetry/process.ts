import type { Meter, Tracer } from "@opentelemetry/api";
import { metrics, type resources } from "@opentelemetry/sdk-node";
import type { Logger } from "pino";
import type { Environment } from "../settings.ts";
import { metricExporter, spanExporter } from "./exporters.ts";
import { type Instruments, SCOPE, silentInstruments } from "./instruments.ts";
import { Observations } from "./observations.ts";
import { MOST_SERIES, prometheusText, ScrapeReader, type ServiceMetric } from "./prometheus.ts";
import { resourceFor } from "./resource.ts";
import { tracerProvider } from "./traces.ts";
import { OtelVariables } from "./variables.ts";

/** Gives each service of a process providers of its own, so that each has its `service.name`. */
export class ProcessTelemetry {
  readonly #alone: boolean;
  readonly #log: Logger;
  readonly #variables: OtelVariables;
  readonly #readers = new Map<string, ScrapeReader>();
  readonly #providers: { shutdown(): Promise<void> }[] = [];
  #scraping: Promise<string> | undefined;

  constructor(services: readonly string[], env: Environment, log: Logger) {
    this.#alone = services.length === 1;
    this.#log = log;
    this.#variables = new OtelVariables(env, this.#report);
  }

  async instrument(service: string): Promise<Instruments> {
    const resource = resourceFor(this.#variables, (given) =>
      given !== undefined && this.#alone ? given : `${given ?? "paddock"}-${service}`,
    );
    return {
      tracer: await this.#tracer(resource),
      meter: await this.#meter(service, resource),
      propagator: this.#variables.propagator(),
    };
  }

  /** Scrapes that overlap share one collection. */
  scrape(): Promise<string> {
    return (this.#scraping ??= this.#collect().finally(() => (this.#scraping = undefined)));
  }

  async shutdown(): Promise<void> {
    this.#readers.clear();
    // The exporters report their own failures.
    await Promise.allSettled(this.#providers.map((provider) => provider.shutdown()));
  }

  readonly #report = (problem: string): void => this.#log.warn(problem);

  async #tracer(resource: resources.Resource): Promise<Tracer> {
    const target = this.#variables.otlpTarget("TRACES");
    if (!target) return silentInstruments.tracer;
    const exporter = await spanExporter(target, this.#report);
    const provider = tracerProvider(this.#variables, resource, exporter);
    this.#providers.push(provider);
    return provider.getTracer(SCOPE);
  }

  async #meter(service: string, resource: resources.Resource): Promise<Meter> {
    const observations = new Observations();
    const metricProducers = [observations];
    const scraped = new ScrapeReader(metricProducers);
    const readers: metrics.MetricReader[] = [scraped];
    const target = this.#variables.otlpTarget("METRICS");
    if (target) {
      const intervalMs = this.#variables.number("OTEL_METRIC_EXPORT_INTERVAL") ?? 60_000;
      const timeoutMs = this.#variables.number("OTEL_METRIC_EXPORT_TIMEOUT") ?? 30_000;
      readers.push(
        new metrics.PeriodicExportingMetricReader({
          exporter: await metricExporter(target, this.#report),
          exportIntervalMillis: intervalMs,
          exportTimeoutMillis: Math.min(timeoutMs, intervalMs),
          metricProducers,
          cardinalityLimits: { default: MOST_SERIES },
        }),
      );
    }
    const provider = new metrics.MeterProvider({ resource, readers });
    this.#providers.push(provider);
    this.#readers.set(service, scraped);
    return observations.extend(provider.getMeter(SCOPE));
  }

  async #collect(): Promise<string> {
    const collected: ServiceMetric[] = [];
    for (const [service, reader] of this.#readers) {
      const { resourceMetrics, errors } = await reader.collect();
      for (const error of errors) this.#log.warn({ service, err: error }, "a metric is missing");
      for (const scope of resourceMetrics.scopeMetrics) {
        for (const metric of scope.metrics) collected.push({ service, metric });
      }
    }
    return prometheusText(collected);
  }
}
