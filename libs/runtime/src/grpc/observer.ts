import { type Metadata, status as Status } from "@grpc/grpc-js";
import {
  type Attributes,
  type Context,
  type Histogram,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  type TextMapGetter,
  trace,
} from "@opentelemetry/api";
import { ATTRIBUTE, METRIC } from "../telemetry/conventions.ts";
import { type Instruments, withSpan } from "../telemetry/instruments.ts";

// The conventions' buckets, with finer ones below and longer ones for streams that wait.
const BUCKETS_SECONDS = [
  0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 60, 600,
];

/** A refusal is an answer. Only these mark a server's span as failed. */
const SERVER_FAULTS = new Set([Status.DEADLINE_EXCEEDED, Status.INTERNAL, Status.UNAVAILABLE]);

const metadataGetter: TextMapGetter<Metadata> = {
  get: (metadata, key) => metadata.get(key)[0]?.toString(),
  keys: (metadata) => Object.keys(metadata.getMap()),
};

/** Traces and times the calls of one method. */
export class MethodObserver {
  readonly #instruments: Instruments;
  readonly #name: string;
  readonly #attributes: Attributes;
  readonly #attributesByStatus: Attributes[] = [];
  readonly #duration: Histogram;

  /** `name` is as in `paddock.leasing.v1.LeasingService/AcquireLease`. */
  constructor(instruments: Instruments, name: string) {
    this.#instruments = instruments;
    this.#name = name;
    this.#attributes = { [ATTRIBUTE.rpcSystem]: "grpc", [ATTRIBUTE.rpcMethod]: name };
    this.#duration = instruments.meter.createHistogram(METRIC.rpcServerCallDuration, {
      description: "How long gRPC calls took, from request to status.",
      unit: "s",
      advice: { explicitBucketBoundaries: BUCKETS_SECONDS },
    });
  }

  startSpan(metadata: Metadata): Context {
    const { tracer, propagator } = this.#instruments;
    const parent = propagator.extract(ROOT_CONTEXT, metadata, metadataGetter);
    const options = { kind: SpanKind.SERVER, attributes: this.#attributes };
    return withSpan(parent, tracer.startSpan(this.#name, options, parent));
  }

  end(context: Context, status: Status, elapsedMs: number): void {
    const attributes = (this.#attributesByStatus[status] ??= {
      ...this.#attributes,
      [ATTRIBUTE.rpcStatus]: Status[status],
      ...(SERVER_FAULTS.has(status) && { [ATTRIBUTE.errorType]: Status[status] }),
    });
    this.#duration.record(elapsedMs / 1000, attributes, context);
    const span = trace.getSpan(context);
    if (!span?.isRecording()) return;
    if (SERVER_FAULTS.has(status)) span.setStatus({ code: SpanStatusCode.ERROR });
    span.setAttributes(attributes).end();
  }
}
