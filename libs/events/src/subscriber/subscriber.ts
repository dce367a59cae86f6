import { context as contexts, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import type { EventMetadata } from "@paddock/api/common";
import { messageOf } from "@paddock/runtime/errors";
import { backoffMs, type Clock, sleep, systemClock } from "@paddock/runtime/time";
import { ATTRIBUTE, traceContext } from "@paddock/runtime/trace";
import type { Consumer, JsMsg } from "nats";
import { metadataOf } from "../wire.ts";
import { ACK_WAIT_MS, type Reader, type Verdict } from "./reader.ts";
import { typeFilter } from "./type-filter.ts";
import type { Delivery, EventHandler, EventSource, SubscribeOptions } from "./types.ts";

/** After each pull we make sure that the consumer still exists. */
const PULL = { max_messages: 1000, expires: 5000 };
const STREAM_POLL_MS = 250;
const FIRST_PAUSE_MS = 100;
const LONGEST_NATS_PAUSE_MS = 2000;
const LONGEST_HANDLER_PAUSE_MS = 30_000;

/** Passes a stream's events to a handler, one at a time. */
export class Subscriber<Event> {
  readonly #source: EventSource<Event>;
  readonly #options: SubscribeOptions;
  readonly #handler: EventHandler<Event>;
  readonly #signal: AbortSignal;
  readonly #clock: Clock;
  readonly #wants: (type: string) => boolean;
  #receiving: Promise<void> | undefined;

  constructor(
    source: EventSource<Event>,
    options: SubscribeOptions,
    handler: EventHandler<Event>,
    signal: AbortSignal,
  ) {
    this.#source = source;
    this.#options = options;
    this.#handler = handler;
    this.#signal = signal;
    this.#clock = options.clock ?? systemClock;
    // Filtered here and not by NATS, where what a filter left out would look like a gap.
    this.#wants = typeFilter(options.types);
  }

  /** Returns when the signal aborts, and not before. */
  async run(reader: Reader): Promise<void> {
    let failures = 0;
    while (!this.#signal.aborted) {
      try {
        const consumer = await reader.attach();
        failures = 0;
        if (consumer) await this.#pull(reader, consumer);
        else await sleep(this.#clock, STREAM_POLL_MS, this.#signal);
      } catch (error) {
        failures += 1;
        // One failure is a restart or a lost consumer, and more than two are no longer news.
        if (failures === 2) this.report("cannot read events from NATS; still trying", error);
        const pauseMs = backoffMs(failures, FIRST_PAUSE_MS, LONGEST_NATS_PAUSE_MS);
        await sleep(this.#clock, pauseMs, this.#signal);
      }
    }
  }

  /** Resolves once the event in hand, if any, has been acknowledged or given back. */
  async idle(): Promise<void> {
    await this.#receiving?.catch(() => {});
  }

  async #pull(reader: Reader, consumer: Consumer): Promise<void> {
    if (this.#signal.aborted) return;
    const messages = await consumer.fetch({ ...PULL });
    const stop = () => messages.stop();
    this.#signal.addEventListener("abort", stop);
    try {
      for await (const message of messages) {
        this.#receiving = this.#receive(reader, message);
        await this.#receiving;
      }
    } finally {
      this.#signal.removeEventListener("abort", stop);
      stop();
    }
  }

  async #receive(reader: Reader, message: JsMsg): Promise<void> {
    // In real time, whatever our clock says, since it is NATS that waits.
    const keepAlive = setInterval(() => message.working(), ACK_WAIT_MS / 3);
    try {
      this.#signal.throwIfAborted();
      const delivery = this.#decode(message);
      if (delivery) await this.#deliver(delivery, await reader.judge(message, delivery.metadata));
      reader.acknowledge(message, delivery?.metadata);
    } catch (error) {
      // Whoever reads next need not wait for the acknowledgement to time out.
      message.nak();
      throw error;
    } finally {
      clearInterval(keepAlive);
    }
  }

  /** An event that cannot be read is skipped, and then shows as a gap. */
  #decode(message: JsMsg): Delivery<Event> | undefined {
    const metadata = metadataOf(message.headers);
    try {
      if (metadata) return { metadata, event: this.#source.body.fromJSON(message.json()) };
    } catch {
      // The parser's error would quote a body that could hold anything.
    }
    this.report(`skipped message ${message.seq} of ${message.info.stream}: not a Paddock event`);
    return undefined;
  }

  async #deliver(delivery: Delivery<Event>, verdict: Verdict): Promise<void> {
    if (verdict === "duplicate") return;
    const { metadata } = delivery;
    if (verdict !== "next") {
      const { onGap = () => this.report(`events before ${metadata.id} may have been missed`) } =
        this.#options;
      await this.#persist("onGap", metadata, () => onGap({ reason: verdict, next: metadata }));
    }
    if (!this.#wants(metadata.type)) return;
    await this.#persist("the handler", metadata, () => this.#handleInSpan(delivery));
  }

  /** Tries until `step` succeeds or the subscription is closed. */
  async #persist(what: string, { id }: EventMetadata, step: () => unknown): Promise<void> {
    for (let failures = 1; ; failures++) {
      this.#signal.throwIfAborted();
      try {
        await step();
        return;
      } catch (error) {
        this.report(`${what} failed on event ${id}, and will be called again`, error);
      }
      const pauseMs = backoffMs(failures, FIRST_PAUSE_MS, LONGEST_HANDLER_PAUSE_MS);
      await sleep(this.#clock, pauseMs, this.#signal);
    }
  }

  async #handleInSpan(delivery: Delivery<Event>): Promise<void> {
    const { id, type } = delivery.metadata;
    const { tracer = trace.getTracer("paddock"), durable } = this.#options;
    const parent = traceContext(delivery.metadata);
    const attributes = {
      [ATTRIBUTE.messagingSystem]: "nats",
      [ATTRIBUTE.messagingOperationName]: "process",
      [ATTRIBUTE.messagingOperationType]: "process",
      [ATTRIBUTE.messagingDestination]: type,
      [ATTRIBUTE.messagingMessageId]: id,
      [ATTRIBUTE.messagingConsumerGroup]: durable,
    };
    const span = tracer.startSpan(
      `process ${type}`,
      { kind: SpanKind.CONSUMER, attributes },
      parent,
    );
    const context = trace.setSpan(parent, span);
    try {
      await contexts.with(context, () =>
        this.#handler(delivery, { context, signal: this.#signal }),
      );
    } catch (error) {
      span.setStatus({ code: SpanStatusCode.ERROR });
      throw error;
    } finally {
      span.end();
    }
  }

  report(problem: string, cause?: unknown): void {
    if (this.#signal.aborted) return;
    const { onError = (error: Error) => process.emitWarning(error.message, "PaddockWarning") } =
      this.#options;
    const error = new Error(cause ? `${problem}: ${messageOf(cause)}` : problem, { cause });
    // In a task of its own, so that a listener's exception is not taken for one of ours.
    queueMicrotask(() => onError(error));
  }
}
