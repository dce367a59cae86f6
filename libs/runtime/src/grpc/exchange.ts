import {
  type Metadata,
  type ServerInterceptingCallInterface,
  status as Status,
  type StatusObject,
} from "@grpc/grpc-js";
import type { Arrival, Listener } from "./entrance.ts";

/** How many responses may wait for a slow reader before their handler does. */
const MOST_UNWRITTEN = 16;

/** Starts the handler of a call whose request has come. */
export type Responder = (exchange: Exchange, arrival: Arrival, metadata: Metadata) => void;

/**
 * One request in, then responses and a status out. grpc-js's own handlers do the same through a
 * `Writable` and its listeners, which cost a waiting stream over 1 KB more.
 */
export class Exchange implements Listener {
  readonly wire: ServerInterceptingCallInterface;
  /** The stream has closed, which it also does after the status. */
  closed = false;
  onClose: (() => void) | undefined;
  readonly #respond: Responder;
  #metadata: Metadata | undefined;
  #arrival: Arrival | undefined;
  #unwritten = 0;
  #onWritten: (() => void) | undefined;

  constructor(wire: ServerInterceptingCallInterface, respond: Responder) {
    this.wire = wire;
    this.#respond = respond;
  }

  onReceiveMetadata(metadata: Metadata): void {
    this.#metadata = metadata;
    this.wire.startRead();
  }

  onReceiveMessage(arrival: Arrival): void {
    if (this.#arrival) return this.#refuse("more than one request");
    this.#arrival = arrival;
    this.wire.startRead();
  }

  onReceiveHalfClose(): void {
    if (this.#arrival && this.#metadata) this.#respond(this, this.#arrival, this.#metadata);
    else this.#refuse("no request");
  }

  onCancel(): void {
    this.closed = true;
    this.onClose?.();
  }

  /** Returns whether there is room for more. */
  write(response: Buffer): boolean {
    this.#unwritten++;
    this.wire.sendMessage(response, () => {
      if (--this.#unwritten === 0) this.whenWritten(this.#onWritten);
    });
    return this.#unwritten < MOST_UNWRITTEN;
  }

  /** Calls back once no response is waiting, which is never if the stream closes first. */
  whenWritten(callback: (() => void) | undefined): void {
    this.#onWritten = this.#unwritten > 0 ? callback : undefined;
    if (this.#unwritten === 0) callback?.();
  }

  end(status: StatusObject): void {
    this.whenWritten(() => this.wire.sendStatus(status));
  }

  /** With the status that gRPC prescribes for the wrong number of messages. */
  #refuse(what: string): void {
    this.wire.sendStatus({ code: Status.UNIMPLEMENTED, details: `the call brought ${what}` });
  }
}
