import { messageOf, OperatorError, UsageError } from "@paddock/runtime/errors";
import { readSettings } from "@paddock/runtime/settings";
import { Events, type NatsConnection } from "nats";
import { isLoginError, NatsDialer } from "./connection/dialer.ts";
import { natsSettings } from "./settings.ts";
import { Reader } from "./subscriber/reader.ts";
import { Subscriber } from "./subscriber/subscriber.ts";
import type {
  EventHandler,
  EventSource,
  SubscribeOptions,
  Subscription,
} from "./subscriber/types.ts";
import { streamName } from "./wire.ts";

export { typeFilter } from "./subscriber/type-filter.ts";
export type * from "./subscriber/types.ts";

const FLUSH_MS = 1000;

/**
 * Delivers a service's events from NATS, in order and at least once. Resolves once its place in the
 * stream is fixed, or it knows that there is no stream yet. From then on it outlasts any outage.
 */
export async function subscribe<Event>(
  source: EventSource<Event>,
  options: SubscribeOptions,
  handler: EventHandler<Event>,
): Promise<Subscription> {
  checkStart(options);
  const closing = new AbortController();
  const subscriber = new Subscriber(source, options, handler, closing.signal);
  const nats = await dial(options);
  void reportRefusals(nats, subscriber);
  let running: Promise<void>;
  try {
    const reader = new Reader(await nats.jetstreamManager(), streamName(source.service), options);
    await reader.attach();
    running = subscriber.run(reader);
  } catch (error) {
    await nats.close();
    throw new OperatorError(`cannot read from JetStream: ${messageOf(error)}`, { cause: error });
  }

  const close = async (): Promise<void> => {
    closing.abort();
    await subscriber.idle();
    await flush(nats);
    // This also fails any request to NATS that the loop is waiting on.
    await nats.close();
    await running;
  };
  let closed: Promise<void> | undefined;
  return { close: () => (closed ??= close()) };
}

function checkStart({ durable, from }: SubscribeOptions): void {
  if (durable === undefined) return;
  if (!/^[\w-]{1,128}$/.test(durable)) {
    throw new UsageError(
      `durable: ${JSON.stringify(durable)} is not a name: use up to 128 letters, digits, - and _`,
    );
  }
  if (from === "now") {
    throw new UsageError("from: a durable subscription starts where it left off, never from now");
  }
}

function dial(options: SubscribeOptions): Promise<NatsConnection> {
  const given = Object.entries(options).filter(([key]) => key in natsSettings);
  const settings = readSettings(
    natsSettings,
    Object.fromEntries(given),
    options.env ?? process.env,
  );
  const url = settings.natsUrl ?? (options.env ?? process.env).NATS_URL;
  if (!url) throw new UsageError("natsUrl: give the address of NATS, or set NATS_URL");
  return new NatsDialer(url, settings).dial({
    name: "paddock-subscriber",
    // By default it would close for good after ten tries, or after two that are refused.
    maxReconnectAttempts: -1,
    ignoreAuthErrorAbort: true,
    reconnectTimeWait: 500,
  });
}

/** To the reader, a refused reconnection looks like any outage. */
async function reportRefusals<Event>(nats: NatsConnection, subscriber: Subscriber<Event>) {
  let reported = false;
  for await (const { type, data } of nats.status()) {
    if (type === Events.Reconnect) reported = false;
    if (reported || type !== Events.Error || !isLoginError(data)) continue;
    reported = true;
    subscriber.report("NATS refuses the credentials; still trying, in case they are replaced");
  }
}

/** Sends the last acknowledgement on its way, unless NATS is out of reach. */
function flush(nats: NatsConnection): Promise<void> {
  return new Promise((resolve) => {
    const done = () => {
      clearTimeout(timer);
      resolve();
    };
    const timer = setTimeout(done, FLUSH_MS);
    nats.flush().then(done, done);
  });
}
