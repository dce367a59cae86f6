import { messageOf, OperatorError, UsageError } from "@paddock/runtime/errors";
import { connect, type NatsConnection } from "nats";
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
  const nats = await dial(options.natsUrl ?? process.env.NATS_URL);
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

async function dial(natsUrl: string | undefined): Promise<NatsConnection> {
  if (!natsUrl) throw new UsageError("natsUrl: give the address of NATS, or set NATS_URL");
  try {
    return await connect({
      servers: natsUrl.split(",").map((url) => url.trim()),
      name: "paddock-subscriber",
      timeout: 3000,
      pingInterval: 10_000,
      // By default it would close for good after ten tries.
      maxReconnectAttempts: -1,
      reconnectTimeWait: 500,
    });
  } catch (error) {
    const shown = natsUrl.replace(/[^/,]*@/g, "");
    throw new OperatorError(`cannot reach NATS at ${shown}: ${messageOf(error)}`);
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
