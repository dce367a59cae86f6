import { PrometheusSerializer } from "@opentelemetry/exporter-prometheus";
import { metrics, resources } from "@opentelemetry/sdk-node";
import { SCOPE } from "./instruments.ts";

/** For each counter or histogram. The SDK's 2,000 is too few for one by type and state. */
export const MOST_SERIES = 50_000;

const UNIT_SUFFIXES: Readonly<Record<string, string>> = { s: "_seconds", By: "_bytes" };

/** Collects one service's metrics when asked. */
export class ScrapeReader extends metrics.MetricReader {
  constructor(metricProducers: metrics.MetricProducer[]) {
    super({ cardinalitySelector: () => MOST_SERIES, metricProducers });
  }

  protected override onForceFlush = (): Promise<void> => Promise.resolve();
  protected override onShutdown = (): Promise<void> => Promise.resolve();
}

export interface ServiceMetric {
  readonly service: string;
  readonly metric: metrics.MetricData;
}

type Family = [ServiceMetric, ...ServiceMetric[]];

/** One page for the whole process: a metric that several services record is one family. */
export function prometheusText(collected: readonly ServiceMetric[]): string {
  const families = new Map<string, Family>();
  for (const one of collected) {
    const name = prometheusName(one.metric.descriptor);
    const family = families.get(name);
    if (family) family.push(one);
    else families.set(name, [one]);
  }
  const withoutTargetInfo = true;
  const withoutScopeInfo = true;
  const serializer = new PrometheusSerializer(
    "",
    false,
    undefined,
    withoutTargetInfo,
    withoutScopeInfo,
  );
  const merged = Array.from(families, ([name, parts]) => merge(name, parts));
  const page = serializer.serialize({
    resource: resources.emptyResource(),
    scopeMetrics: [{ scope: { name: SCOPE }, metrics: merged }],
  });
  const given = collected.map(({ metric }) => metric.descriptor.name);
  return (merged.length > 0 ? withGivenNames(page, new Set(given)) : "") + processMetrics();
}

/** The serializer ends every counter's name in `_total`, which a peer's dashboards may not expect. */
function withGivenNames(page: string, given: ReadonlySet<string>): string {
  return page.replace(
    /^(# [A-Z]+ )?(\w+)_total\b/gm,
    (whole, comment: string = "", name: string) => (given.has(name) ? comment + name : whole),
  );
}

/** A dotted OpenTelemetry name gains its unit. Any other is already a Prometheus name. */
function prometheusName({ name, unit }: metrics.MetricDescriptor): string {
  if (!name.includes(".")) return name;
  const flat = name.replaceAll(".", "_");
  const suffix = UNIT_SUFFIXES[unit] ?? "";
  return flat.endsWith(suffix) ? flat : flat + suffix;
}

function merge(name: string, parts: Family): metrics.MetricData {
  const first = parts[0].metric;
  const labelled = parts.length > 1 && collide(parts);
  const dataPoints = parts.flatMap(({ service, metric }) =>
    metric.dataPoints.map((point): metrics.DataPoint<unknown> =>
      labelled ? { ...point, attributes: { service, ...point.attributes } } : point,
    ),
  );
  const descriptor = { ...first.descriptor, name, unit: "" };
  return { ...first, descriptor, dataPoints } as metrics.MetricData;
}

/** Prometheus rejects a series that appears twice. */
function collide(parts: Family): boolean {
  const series = parts.flatMap(({ metric }) =>
    metric.dataPoints.map(({ attributes }) =>
      JSON.stringify(attributes, Object.keys(attributes).toSorted()),
    ),
  );
  return new Set(series).size < series.length;
}

function processMetrics(): string {
  const { user, system } = process.cpuUsage();
  const { rss, heapUsed } = process.memoryUsage();
  const rows = [
    ["process_cpu_seconds_total", "counter", "User and system CPU time.", (user + system) / 1e6],
    ["process_resident_memory_bytes", "gauge", "Resident memory.", rss],
    ["process_start_time_seconds", "gauge", "Start, as Unix time.", performance.timeOrigin / 1000],
    ["nodejs_heap_size_used_bytes", "gauge", "JavaScript heap in use.", heapUsed],
  ] as const;
  return rows
    .map(([name, type, help, value]) => {
      return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${name} ${value}\n`;
    })
    .join("");
}
