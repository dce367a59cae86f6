import type { Context, Tracer } from "@opentelemetry/api";
import type { EventMetadata } from "@paddock/api/common";
import type { Clock } from "@paddock/runtime/time";

/** A service's name, and the generated type of its events' bodies. */
export interface EventSource<Event> {
  readonly service: string;
  readonly body: { fromJSON(json: unknown): Event };
}

export interface Delivery<Event> {
  readonly metadata: EventMetadata;
  readonly event: Event;
}

/** If it throws, it is called again with the same event, and later events wait. */
export type EventHandler<Event> = (
  delivery: Delivery<Event>,
  call: {
    /** Holds the consumer span. It is also the active context, given a context manager. */
    readonly context: Context;
    /** Aborts when the subscription is closed. */
    readonly signal: AbortSignal;
  },
) => void | Promise<void>;

/** Events may have been missed, so whatever was built from them must be listed again. */
export interface Gap {
  /** A new epoch means that the service's store was restored. */
  readonly reason: "MISSED_EVENTS" | "NEW_EPOCH";
  /** The event that will be delivered next. */
  readonly next: EventMetadata;
}

export interface SubscribeOptions {
  /** One URL, or a comma-separated list. Default: `PADDOCK_NATS_URL`, then `NATS_URL`. */
  natsUrl?: string;
  /** A user's JWT and seed. Default: `PADDOCK_NATS_CREDS_FILE`, and likewise for the next four. */
  natsCredsFile?: string;
  natsTokenFile?: string;
  /** The authorities that may vouch for NATS. This, a certificate or `tls://` insists on TLS. */
  natsCaFile?: string;
  natsCertFile?: string;
  natsKeyFile?: string;
  /** Where to read those variables. Default: `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
  /**
   * The name under which NATS remembers what has been handled. A new name starts at the oldest
   * event. Subscribers that share a name share the events, still one at a time and in order.
   */
  durable?: string;
  /** Where a subscription that is not durable starts. Default: `now`. */
  from?: "now" | "earliest";
  /** Patterns for the types to deliver, such as `lease.granted` or `lease.*`. Default: all. */
  types?: readonly string[];
  /** Awaited before the next event is delivered, and retried if it throws. */
  onGap?: (gap: Gap) => void | Promise<void>;
  /** Hears of what is being retried or skipped. Default: a process warning. */
  onError?: (error: Error) => void;
  /** Default: one from the global OpenTelemetry provider. */
  tracer?: Tracer;
  /** Times the pauses between retries. Default: the system's. */
  clock?: Clock;
}

export interface Subscription {
  /** Waits for the handler that is running, if any, so a handler must not await this. */
  close(): Promise<void>;
}
