import type {
  Attributes,
  BatchObservableCallback,
  HrTime,
  Meter,
  MetricOptions,
  Observable,
  ObservableCallback,
} from "@opentelemetry/api";
import { ValueType } from "@opentelemetry/api";
import { millisToHrTime } from "@opentelemetry/core";
import { metrics, resources } from "@opentelemetry/sdk-node";
import { canonicalText } from "../canonical-text.ts";
import { SCOPE } from "./instruments.ts";

const { GAUGE, SUM } = metrics.DataPointType;
const KINDS = {
  gauge: { dataPointType: GAUGE },
  counter: { dataPointType: SUM, isMonotonic: true },
  upDownCounter: { dataPointType: SUM, isMonotonic: false },
} as const;

class Instrument implements Observable {
  readonly descriptor: metrics.MetricDescriptor;
  readonly kind: keyof typeof KINDS;
  readonly callbacks = new Set<ObservableCallback>();

  constructor(kind: keyof typeof KINDS, name: string, options: MetricOptions = {}) {
    const { description = "", unit = "", valueType = ValueType.DOUBLE } = options;
    this.descriptor = { name, description, unit, valueType };
    this.kind = kind;
  }

  addCallback(callback: ObservableCallback): void {
    this.callbacks.add(callback);
  }

  removeCallback(callback: ObservableCallback): void {
    this.callbacks.delete(callback);
  }
}

/**
 * Observable instruments that remember nothing between collections. The SDK's own keep every series
 * that they ever observed: those of deleted quotas and pools would take memory for good, and in the
 * end fill its limit on series, which then hides the live ones.
 */
export class Observations implements metrics.MetricProducer {
  readonly #instruments: Instrument[] = [];
  readonly #batches = new Set<BatchObservableCallback>();
  readonly #startTime = millisToHrTime(Date.now());

  /** A meter that has these instruments, and the SDK's for the rest. */
  extend(sdk: Meter): Meter {
    const create = (kind: Instrument["kind"]) => (name: string, options?: MetricOptions) => {
      const instrument = new Instrument(kind, name, options);
      this.#instruments.push(instrument);
      return instrument;
    };
    return {
      createCounter: sdk.createCounter.bind(sdk),
      createUpDownCounter: sdk.createUpDownCounter.bind(sdk),
      createGauge: sdk.createGauge.bind(sdk),
      createHistogram: sdk.createHistogram.bind(sdk),
      createObservableGauge: create("gauge"),
      createObservableCounter: create("counter"),
      createObservableUpDownCounter: create("upDownCounter"),
      addBatchObservableCallback: (callback) => void this.#batches.add(callback),
      removeBatchObservableCallback: (callback) => void this.#batches.delete(callback),
    };
  }

  async collect(): Promise<metrics.CollectionResult> {
    const times = { startTime: this.#startTime, endTime: millisToHrTime(Date.now()) };
    const { seen, errors } = await this.#observe(times);
    const collected = this.#instruments.flatMap((instrument): metrics.MetricData[] => {
      const dataPoints = [...(seen.get(instrument)?.values() ?? [])];
      if (dataPoints.length === 0) return [];
      const { descriptor, kind } = instrument;
      const aggregationTemporality = metrics.AggregationTemporality.CUMULATIVE;
      return [{ descriptor, aggregationTemporality, dataPoints, ...KINDS[kind] }];
    });
    const scopeMetrics =
      collected.length > 0 ? [{ scope: { name: SCOPE }, metrics: collected }] : [];
    // The reader puts its own resource in place of this one.
    return { resourceMetrics: { resource: resources.emptyResource(), scopeMetrics }, errors };
  }

  /** Runs every callback. One that fails costs only its own series. */
  async #observe(times: { startTime: HrTime; endTime: HrTime }) {
    const seen = new Map<Observable, Map<string, metrics.DataPoint<number>>>(
      this.#instruments.map((instrument) => [instrument, new Map()]),
    );
    const observe = (instrument: Observable, value: number, attributes: Attributes = {}): void =>
      void seen.get(instrument)?.set(canonicalText(attributes), { ...times, attributes, value });
    const outcomes = await Promise.allSettled([
      ...Array.from(this.#batches, async (callback) => callback({ observe })),
      ...this.#instruments.flatMap((instrument) =>
        Array.from(instrument.callbacks, async (callback) =>
          callback({ observe: (value, attributes) => observe(instrument, value, attributes) }),
        ),
      ),
    ]);
    const errors = outcomes.flatMap((one): unknown[] => ("reason" in one ? [one.reason] : []));
    return { seen, errors };
  }
}
