import { connectivityState } from "@grpc/grpc-js";
import {
  type Channel,
  type ChannelOptions,
  type CompatServiceDefinition,
  createChannel,
  createClientFactory,
  type Metadata,
} from "nice-grpc";
import { errorDetailsClientMiddleware } from "nice-grpc-error-details";

const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;

const CHANNEL_OPTIONS: ChannelOptions = {
  // grpc-js would send even loopback calls through https_proxy.
  "grpc.enable_http_proxy": 0,
  "grpc.enable_channelz": 0,
  // Retries are ours, and a service config from DNS could only interfere with them.
  "grpc.enable_retries": 0,
  "grpc.service_config_disable_resolution": 1,
  // Otherwise a new channel would be handed the stalled connection that it replaces.
  "grpc.use_local_subchannel_pool": 1,
  "grpc.keepalive_time_ms": 10_000,
  "grpc.keepalive_timeout_ms": 5000,
  "grpc.initial_reconnect_backoff_ms": 100,
  "grpc.max_reconnect_backoff_ms": 1000,
  "grpc.dns_min_time_between_resolutions_ms": 1000,
  "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
  "grpc.max_send_message_length": MAX_MESSAGE_BYTES,
};

const clients = createClientFactory().use(errorDetailsClientMiddleware);

type Send = (
  request: unknown,
  options: { signal: AbortSignal; metadata: Metadata },
) => Promise<unknown> | AsyncIterable<unknown>;

/** A channel to one address. */
export class Replica {
  readonly address: string;
  readonly #channel: Channel;
  readonly #client: Record<string, unknown>;

  constructor(address: string, definition: CompatServiceDefinition) {
    this.address = address;
    this.#channel = createChannel(address, undefined, CHANNEL_OPTIONS);
    this.#client = clients.create(definition, this.#channel);
  }

  get connected(): boolean {
    return this.#channel.getConnectivityState(false) === connectivityState.READY;
  }

  /** Yields the replies to one attempt: exactly one, unless the method is a stream. */
  async *send(method: string, ...call: Parameters<Send>): AsyncGenerator {
    const replies = (this.#client[method] as Send)(...call);
    if (Symbol.asyncIterator in replies) yield* replies;
    else yield await replies;
  }

  close(): void {
    this.#channel.close();
  }
}

/** A service's addresses. Calls stay with one until it fails, and then move to the next. */
export class Replicas {
  readonly addresses: readonly string[];
  readonly #definition: CompatServiceDefinition;
  readonly #open = new Map<string, Replica>();
  #turn = 0;

  constructor(addresses: readonly string[], definition: CompatServiceDefinition) {
    this.addresses = [...new Set(addresses)];
    this.#definition = definition;
  }

  current(): Replica {
    const address = this.#currentAddress();
    const replica = this.#open.get(address) ?? new Replica(address, this.#definition);
    this.#open.set(address, replica);
    return replica;
  }

  /** Calls that fail together move on once, not once each. */
  moveOnFrom(replica: Replica): void {
    if (replica.address === this.#currentAddress()) this.#turn += 1;
  }

  /** Makes the next call to this address dial afresh. Calls that are under way go on. */
  hangUp(replica: Replica): void {
    if (this.#open.get(replica.address) !== replica) return;
    this.#open.delete(replica.address);
    replica.close();
  }

  close(): void {
    for (const replica of this.#open.values()) this.hangUp(replica);
  }

  #currentAddress(): string {
    return this.addresses[this.#turn % this.addresses.length] ?? "";
  }
}
