import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { cleanUp } from "@paddock/testing";

export interface Received {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}

export interface Answer {
  readonly status?: number;
  readonly headers?: Record<string, string>;
  /** An object is sent as JSON. */
  readonly body?: string | object;
}

/** A server on loopback that records what it is sent, and stops when the test ends. */
export async function httpServer(answer: (request: Received) => Answer | "hang" | "hang up") {
  const received: Received[] = [];
  const server = createServer((request, response) => {
    const { method = "", url = "", headers } = request;
    void text(request).then((body) => {
      const one = { method, url, headers, body };
      received.push(one);
      const reply = answer(one);
      if (reply === "hang up") response.destroy();
      if (typeof reply === "string") return;
      response.writeHead(reply.status ?? 200, reply.headers);
      response.end(typeof reply.body === "object" ? JSON.stringify(reply.body) : reply.body);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, received };
}
