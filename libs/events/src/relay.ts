import { backoffMs, messageOf, type Runtime, sleep, systemClock } from "@paddock/runtime";
import { Scope } from "@paddock/runtime/scope";
import type { Position, Store } from "@paddock/store";
import { ErrorCode, type NatsConnection, NatsError } from "nats";
import { NatsDialer } from "./connection/dialer.ts";
import { oldestKept } from "./outbox.ts";
import { publish } from "./publish.ts";
import { findTail } from "./stream.ts";
import { followOutbox } from "./watch.ts";
import { streamName } from "./wire.ts";

/** Under load, events that gather for this long share one read and one acknowledgement. */
const LINGER_MS = 20;

/** Carries the outbox to JetStream, from the leading replica. Without `--nats-url` it does nothing. */
export function startRelay(runtime: Runtime, store: Store): void {
  const { natsUrl } = runtime.settings;
  if (natsUrl === undefined) return;
  const relay = new Relay(runtime, store, new NatsDialer(natsUrl, runtime.settings));
  runtime.meter
    .createObservableGauge("paddock_events_unpublished", {
      description: "Events that NATS has not acknowledged. Only the leading replica reports it.",
    })
    .addCallback((gauge) => {
      if (relay.backlog !== undefined) gauge.observe(relay.backlog, { service: runtime.service });
    });
  runtime.run("relay", (stop) => store.whileLeading(stop, ({ signal }) => relay.run(signal)));
}

class Relay {
  readonly #runtime: Runtime;
  readonly #store: Store;
  readonly #dialer: NatsDialer;
  #published: number | undefined;
  #problem: string | undefined;
  #failures = 0;

  constructor(runtime: Runtime, store: Store, dialer: NatsDialer) {
    this.#runtime = runtime;
    this.#store = store;
    this.#dialer = dialer;
  }

  get backlog(): number | undefined {
    const published = this.#published;
    return published === undefined ? undefined : this.#store.position.sequence - published;
  }

  async run(signal: AbortSignal): Promise<void> {
    this.#published = this.#store.position.sequence;
    while (!signal.aborted) {
      await this.#session(signal).catch((error: unknown) => this.#report(error));
      // Real time: a test that holds the service's clock still expects its events.
      await sleep(systemClock, backoffMs(++this.#failures, 50, 1000), signal);
    }
    this.#published = undefined;
  }

  /** One connection's worth. The stream may have lost data by the next, so each asks where it ends. */
  async #session(signal: AbortSignal): Promise<void> {
    const name = `paddock-${this.#runtime.service}`;
    const nats = await this.#dialer.dial({ name, reconnect: false });
    const over = new Scope(signal);
    void nats.closed().then(() => over.abort());
    try {
      if (!signal.aborted) await this.#pump(nats, over.signal);
      if (!signal.aborted) throw new Error("the connection closed");
    } finally {
      over.detach();
      await nats.close();
    }
  }

  async #pump(nats: NatsConnection, signal: AbortSignal): Promise<void> {
    const { service, settings, log } = this.#runtime;
    const tail = await findTail(await nats.jetstreamManager(), service, settings);
    let { lastSequence } = tail;
    let published = (this.#published = await this.#resumeAfter(tail.lastEvent));
    if (this.backlog === 0) this.#recover();
    for await (const events of followOutbox(this.#store, published, signal)) {
      const first = events[0]?.metadata.sequence;
      if (first !== published + 1) {
        log.warn(`events after number ${published} passed their retention before NATS got them`);
      }
      lastSequence = await publish(nats, this.#runtime, events, lastSequence);
      published = events.at(-1)?.metadata.sequence ?? this.#store.position.sequence;
      this.#published = published;
      this.#recover();
      if (this.#store.position.sequence - published < events.length) {
        await sleep(systemClock, LINGER_MS, signal);
      }
    }
  }

  /** The sequence of the last event that need not be sent, given the last that the stream has. */
  async #resumeAfter(lastEvent: Position | undefined): Promise<number> {
    const { service, settings, clock } = this.#runtime;
    const { epoch, sequence } = await this.#store.read((position) => position);
    const before = async (bounds: Parameters<typeof oldestKept>[1]): Promise<number> =>
      ((await oldestKept(this.#store, bounds)) ?? sequence + 1) - 1;

    // An empty stream is new, wiped or aged out. What is older than its retention stays out of it.
    if (!lastEvent) return before({ sinceMs: clock.now() - settings.eventRetention });
    if (lastEvent.epoch < epoch) {
      // After a restore the stream may hold events that the backup never saw.
      return Math.min(lastEvent.sequence, await before({ epoch: lastEvent.epoch + 1 }));
    }
    if (lastEvent.epoch === epoch && lastEvent.sequence <= sequence) return lastEvent.sequence;
    throw new Error(
      `stream ${streamName(service)} holds later events than this store does: ` +
        "if no other Paddock uses the stream, delete it",
    );
  }

  #report(error: unknown): void {
    const disabled = error instanceof NatsError && error.code === String(ErrorCode.NoResponders);
    const problem = disabled ? "JetStream is not enabled or not ready" : messageOf(error);
    if (problem !== this.#problem) {
      this.#runtime.log.warn(`cannot publish to NATS, so events wait in the store: ${problem}`);
    }
    this.#problem = problem;
  }

  #recover(): void {
    if (this.#problem !== undefined) this.#runtime.log.info("publishing to NATS again");
    this.#problem = undefined;
    this.#failures = 0;
  }
}
