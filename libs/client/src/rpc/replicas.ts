import { connectivityState } from "@grpc/grpc-js";
import { backoffMs } from "@paddock/runtime/time";
import {
  type Channel,
  type CompatServiceDefinition,
  createClientFactory,
  type Metadata,
} from "nice-grpc";
import { errorDetailsClientMiddleware } from "nice-grpc-error-details";
import type { Tls } from "../credentials/credentials.ts";
import { openChannel } from "./channel.ts";

/** How long a call waits for a connection, and how long the first dial to an address gets. */
export const CONNECT_TIMEOUT_MS = 2000;
const LONGEST_DIAL_MS = 16_000;

const clients = createClientFactory().use(errorDetailsClientMiddleware);

type Send = (
  request: unknown,
  options: { signal: AbortSignal; metadata: Metadata },
) => Promise<unknown> | AsyncIterable<unknown>;

/** A channel to one address. */
export class Replica {
  readonly address: string;
  readonly tls: Tls | undefined;
  readonly openedAtMs = performance.now();
  readonly #channel: Channel;
  readonly #client: Record<string, unknown>;

  constructor(address: string, definition: CompatServiceDefinition, tls: Tls | undefined) {
    this.address = address;
    this.tls = tls;
    this.#channel = openChannel(address, tls);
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
  readonly #open = new Set<Replica>();
  /** By address, since it was last connected. */
  readonly #failedDials = new Map<string, number>();
  #turn = 0;

  constructor(addresses: readonly string[], definition: CompatServiceDefinition) {
    this.addresses = [...new Set(addresses)];
    this.#definition = definition;
  }

  /** Calls with a client certificate never share a connection with calls that must not show it. */
  current(tls: Tls | undefined): Replica {
    const address = this.#currentAddress();
    for (const open of this.#open) {
      if (open.address !== address) continue;
      if (open.connected) this.#failedDials.delete(address);
      if (open.tls === tls) return open;
      if (Boolean(open.tls?.cert) === Boolean(tls?.cert)) this.#hangUp(open);
    }
    const replica = new Replica(address, this.#definition, tls);
    this.#open.add(replica);
    return replica;
  }

  /** Calls that fail together move on once, not once each. */
  moveOnFrom(replica: Replica): void {
    if (replica.address === this.#currentAddress()) this.#turn += 1;
  }

  /**
   * For an attempt that had no answer in time. A dial outlives the attempt, and each gets twice as
   * long as the last, or a slow link or a busy machine would never finish a handshake.
   */
  giveUpOn(replica: Replica): void {
    if (!this.#open.has(replica)) return;
    if (!replica.connected) {
      const dials = (this.#failedDials.get(replica.address) ?? 0) + 1;
      const allowedMs = backoffMs(dials, CONNECT_TIMEOUT_MS, LONGEST_DIAL_MS);
      if (performance.now() - replica.openedAtMs < allowedMs) return;
      this.#failedDials.set(replica.address, dials);
    }
    this.#hangUp(replica);
  }

  close(): void {
    for (const replica of this.#open) this.#hangUp(replica);
  }

  /** Makes the next call to this address dial afresh. Calls that are under way go on. */
  #hangUp(replica: Replica): void {
    if (this.#open.delete(replica)) replica.close();
  }

  #currentAddress(): string {
    return this.addresses[this.#turn % this.addresses.length] ?? "";
  }
}
