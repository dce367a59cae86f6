import { createServer, type RequestListener, type Server } from "node:http";
import { createServer as createTlsServer, Server as TlsServer } from "node:https";
import type { Socket } from "node:net";
import type { Logger } from "pino";
import { bind, LOOPBACK } from "../ports.ts";

// Longer than Go's 90 s, so that the client closes first and never sends into a closing socket.
const KEEP_ALIVE_MS = 120_000;
const DRAIN_SWEEP_MS = 20;

/** A certificate chain and its private key, as PEM. */
export interface ServingPair {
  readonly cert: string;
  readonly key: string;
}

/** An HTTP port that can be drained. */
export class HttpListener {
  readonly port: number;
  readonly url: string;
  readonly #server: Server;
  readonly #sockets = new Set<Socket>();

  constructor(
    port: number,
    listener: RequestListener,
    log: Logger,
    scheme: "http" | "https" = "http",
  ) {
    this.port = port;
    this.url = `${scheme}://${LOOPBACK}:${port}`;
    const options = { keepAliveTimeout: KEEP_ALIVE_MS };
    this.#server = scheme === "https" ? createTlsServer(options) : createServer(options);
    this.#server.on("request", (request, response) => {
      try {
        listener(request, response);
      } catch (error) {
        log.error({ err: error, port }, "a request failed");
        if (response.headersSent) response.destroy();
        else response.writeHead(500).end();
      }
    });
    const track = (socket: Socket): void => {
      this.#sockets.add(socket);
      socket.once("close", () => this.#sockets.delete(socket));
    };
    // Under TLS only the second socket can tell that no request has come: the first read a handshake.
    this.#server.on("connection", track).on("secureConnection", track);
  }

  /** Open connections keep the pair that they began with. */
  present(pair: ServingPair): void {
    if (!(this.#server instanceof TlsServer)) throw new Error(`${this.url} does not speak TLS`);
    this.#server.setSecureContext(pair);
  }

  listen(): Promise<void> {
    return bind(this.#server, this.port);
  }

  /** Refuses new connections, and closes each open one once it has no request in flight. */
  async drain(): Promise<void> {
    if (!this.#server.listening) return;
    // Sweeping spares every request the cost of being tracked.
    const sweep = setInterval(() => {
      this.#server.closeIdleConnections();
      // Node counts a connection that has sent nothing yet as busy.
      for (const socket of this.#sockets) if (socket.bytesRead === 0) socket.destroy();
    }, DRAIN_SWEEP_MS);
    await new Promise((resolve) => this.#server.close(resolve));
    clearInterval(sweep);
  }

  destroy(): void {
    if (this.#server.listening) this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }
}
