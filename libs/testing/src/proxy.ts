import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { cleanUp } from "./clean-up.ts";

export interface TcpProxy {
  readonly port: number;
  /** Whether anyone is connected through it. */
  inUse(this: void): boolean;
  /** Breaks every connection, and each new one until `heal`. */
  cut(this: void): void;
  /** Holds what is sent for this long, or with `Infinity` until `heal`. Nothing is lost. */
  delay(this: void, ms: number, only?: "requests" | "replies"): void;
  heal(this: void): void;
}

/**
 * Forwards to a port on loopback, so that a test can break the network in between. A function
 * chooses the port for each connection, and refuses it with undefined.
 */
export async function tcpProxy(target: number | (() => number | undefined)): Promise<TcpProxy> {
  const sockets = new Set<Socket>();
  const lanes = { requests: new Lane(), replies: new Lane() };
  let broken = false;

  const forward = (from: Socket, to: Socket, lane: Lane): void => {
    sockets.add(from);
    from
      .setNoDelay()
      .on("data", (chunk) => lane.send(() => to.writable && to.write(chunk)))
      .on("end", () => lane.send(() => to.end()))
      .on("error", () => lane.send(() => to.destroy()))
      .on("close", () => sockets.delete(from));
  };
  const server = createServer((client) => {
    const port = typeof target === "number" ? target : target();
    if (broken || port === undefined) {
      client.destroy();
      return;
    }
    const onward = connect(port, "127.0.0.1");
    forward(client, onward, lanes.requests);
    forward(onward, client, lanes.replies);
  });
  const cut = (): void => {
    broken = true;
    for (const socket of sockets) socket.destroy();
  };
  const delay: TcpProxy["delay"] = (ms, only) => {
    for (const lane of only ? [lanes[only]] : Object.values(lanes)) lane.setDelay(ms);
  };
  const heal = (): void => {
    broken = false;
    delay(0);
  };

  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(async () => {
    cut();
    delay(0);
    await once(server.close(), "close");
  });
  const { port } = server.address() as AddressInfo;
  return { port, inUse: () => sockets.size > 0, cut, delay, heal };
}

/** One direction of a proxy. It delivers in order, each after the delay that is then in force. */
class Lane {
  readonly #held: { readonly sentAtMs: number; deliver(): unknown }[] = [];
  #delayMs = 0;
  #timer: NodeJS.Timeout | undefined;

  send(deliver: () => unknown): void {
    this.#held.push({ sentAtMs: performance.now(), deliver });
    this.#deliverDue();
  }

  setDelay(ms: number): void {
    this.#delayMs = ms;
    this.#deliverDue();
  }

  #deliverDue(): void {
    clearTimeout(this.#timer);
    for (let next = this.#held[0]; next; next = this.#held[0]) {
      const leftMs = next.sentAtMs + this.#delayMs - performance.now();
      if (leftMs > 0) {
        if (leftMs < Infinity) this.#timer = setTimeout(() => this.#deliverDue(), leftMs);
        return;
      }
      this.#held.shift();
      next.deliver();
    }
  }
}
