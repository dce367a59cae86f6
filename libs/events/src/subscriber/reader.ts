import { randomUUID } from "node:crypto";
import type { EventMetadata } from "@paddock/api/common";
import {
  AckPolicy,
  type Consumer,
  DeliverPolicy,
  type JetStreamManager,
  type JsMsg,
  nanos,
} from "nats";
import { eventUpTo, orMissing } from "../look-up.ts";
import type { Gap, SubscribeOptions } from "./types.ts";

/** How long an event stays with a subscriber that died while handling it. */
export const ACK_WAIT_MS = 5000;
const EPHEMERAL_LINGER_MS = 60_000;

export type Verdict = "duplicate" | "next" | Gap["reason"];

/** A subscriber's place in a stream, kept through the loss of its consumer or of the stream. */
export class Reader {
  readonly #manager: JetStreamManager;
  readonly #stream: string;
  readonly #name: string;
  readonly #durable: boolean;
  #skipBacklog: boolean;
  /** Tells a stream from one that was created anew under the same name. */
  #streamCreated: string | undefined;
  /** JetStream's number for the last message that we dealt with, which need not be an event. */
  #lastMessage = 0;
  #lastEvent: EventMetadata | undefined;

  constructor(manager: JetStreamManager, stream: string, { durable, from }: SubscribeOptions) {
    this.#manager = manager;
    this.#stream = stream;
    this.#name = durable ?? randomUUID();
    this.#durable = durable !== undefined;
    this.#skipBacklog = !this.#durable && from !== "earliest";
  }

  /** Finds or creates the consumer. Undefined while there is no stream. */
  async attach(): Promise<Consumer | undefined> {
    const stream = await orMissing(this.#manager.streams.info(this.#stream));
    if (stream?.created !== this.#streamCreated) this.#lastMessage = 0;
    this.#streamCreated = stream?.created;
    if (stream && this.#skipBacklog) {
      this.#lastMessage = stream.state.last_seq;
      this.#lastEvent = await this.#eventUpTo(this.#lastMessage);
    }
    this.#skipBacklog = false;
    if (!stream) return undefined;

    const get = () => this.#manager.jetstream().consumers.get(this.#stream, this.#name);
    const existing = await orMissing(get());
    if (existing) return existing;
    await this.#manager.consumers.add(this.#stream, {
      ...(this.#durable
        ? { durable_name: this.#name }
        : { name: this.#name, inactive_threshold: nanos(EPHEMERAL_LINGER_MS) }),
      deliver_policy: DeliverPolicy.StartSequence,
      opt_start_seq: this.#lastMessage + 1,
      ack_policy: AckPolicy.Explicit,
      ack_wait: nanos(ACK_WAIT_MS),
      // With more in flight, a redelivery would arrive after the events that follow it.
      max_ack_pending: 1,
    });
    return get();
  }

  /** How an event stands to those that were handled before it. */
  async judge(message: JsMsg, event: EventMetadata): Promise<Verdict> {
    // NATS sends one message at a time, so the one before was handled, if not by this process.
    if (this.#durable && message.seq > this.#lastMessage + 1) {
      const previous = await this.#eventUpTo(message.seq - 1);
      if (previous) this.#advanceTo(previous);
    }
    const last = this.#lastEvent;
    // A durable consumer that lost its stream cannot be told from a new one.
    if (!last) return this.#durable && event.sequence > 1 ? "MISSED_EVENTS" : "next";
    if (!isAfter(event, last)) return "duplicate";
    if (event.epoch !== last.epoch) return "NEW_EPOCH";
    return event.sequence === last.sequence + 1 ? "next" : "MISSED_EVENTS";
  }

  acknowledge(message: JsMsg, event: EventMetadata | undefined): void {
    this.#lastMessage = message.seq;
    if (event) this.#advanceTo(event);
    message.ack();
  }

  #advanceTo(event: EventMetadata): void {
    if (!this.#lastEvent || isAfter(event, this.#lastEvent)) this.#lastEvent = event;
  }

  async #eventUpTo(messageNumber: number): Promise<EventMetadata | undefined> {
    const stream = await orMissing(this.#manager.streams.info(this.#stream));
    return stream && eventUpTo(this.#manager, stream, messageNumber);
  }
}

function isAfter(event: EventMetadata, other: EventMetadata): boolean {
  return event.epoch === other.epoch ? event.sequence > other.sequence : event.epoch > other.epoch;
}
