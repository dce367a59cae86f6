import { createServer, type RequestListener, type Server } from "node:http";
import { createServer as createTlsServer, Server as TlsServer } from "node:https";
import type { Socket } from "node:net";
import type { SecureContextOptions, TlsOptions } from "node:tls";
import type { Logger } from "pino";
import { LARGEST_HEADERS_BYTES, LONGEST_UPLOAD_MS } from "../limits.ts";
import { bind, type Endpoint, reachableAt } from "../ports.ts";

// Longer than Go's 90 s, so that the client closes first and never sends into a closing socket.
const KEEP_ALIVE_MS = 120_000;
const DRAIN_SWEEP_MS = 20;

/** An HTTP port that can be drained. */
export class HttpListener {
  readonly port: number;
  readonly url: string;
  readonly #endpoint: Endpoint;
  readonly #server: Server;
  readonly #sockets = new Set<Socket>();

  /** With `tls`, handshakes fail until {@link present} is called. */
  constructor(endpoint: Endpoint, listener: RequestListener, log: Logger, tls?: TlsOptions) {
    const { port } = endpoint;
    this.#endpoint = endpoint;
    this.port = port;
    this.url = `${tls ? "https" : "http"}://${reachableAt(endpoint)}`;
    const options = {
      keepAliveTimeout: KEEP_ALIVE_MS,
      maxHeaderSize: LARGEST_HEADERS_BYTES,
      requestTimeout: LONGEST_UPLOAD_MS,
    };
    this.#server = tls ? createTlsServer({ ...options, ...tls }) : createServer(options);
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
  present(context: SecureContextOptions): void {
    if (!(this.#server instanceof TlsServer)) throw new Error(`${this.url} does not speak TLS`);
    this.#server.setSecureContext(context);
  }

  listen(): Promise<void> {
    return bind(this.#server, this.#endpoint);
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
