import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo, Server as NetServer, Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { cleanUp, tempDir } from "@paddock/testing";
import { connect, type ConnectOptions, type KubeClient } from "../src/index.ts";

export const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };

export function writeKubeconfig(cluster: object, user: object = {}, dir = tempDir()): string {
  const path = join(dir, "kubeconfig");
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "c", cluster }],
    users: [{ name: "u", user }],
    contexts: [{ name: "x", context: { cluster: "c", user: "u" } }],
    "current-context": "x",
  };
  writeFileSync(path, JSON.stringify(config));
  return path;
}

/** A client that is closed after the test. */
export async function open(options: ConnectOptions): Promise<KubeClient> {
  const client = await connect(options);
  cleanUp(() => client.close());
  return client;
}

export function inBackground(loop: { run(signal: AbortSignal): Promise<void> }) {
  const controller = new AbortController();
  const ended = loop.run(controller.signal);
  const stop = (): Promise<void> => {
    controller.abort();
    return ended;
  };
  cleanUp(stop);
  return stop;
}

export async function listen(server: Server | NetServer): Promise<number> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return (server.address() as AddressInfo).port;
}

export interface Received {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly query: URLSearchParams;
  readonly body: string;
  /** Counted from 1. */
  readonly count: number;
  reply(this: void, status: number, body: unknown, headers?: Record<string, string>): void;
}

const DISCOVERY = new Map<string, object>([
  ["/api", { versions: ["v1"] }],
  ["/apis", { groups: [] }],
  ["/api/v1", { resources: [{ name: "configmaps", kind: "ConfigMap", namespaced: true }] }],
]);

/** For the replies that a real server cannot be made to give on cue. It serves only ConfigMaps. */
export async function scriptedServer(
  answer: (received: Received) => void,
  { user, discovery = DISCOVERY, ...options }: ScriptOptions = {},
) {
  const received: Received[] = [];
  const handle = (request: IncomingMessage, response: ServerResponse, body: string): void => {
    const reply: Received["reply"] = (status, content, headers) => {
      response.writeHead(status, headers);
      response.end(typeof content === "string" ? content : JSON.stringify(content));
    };
    const { pathname, searchParams: query } = new URL(request.url ?? "", "http://loopback");
    const document = discovery.get(pathname);
    if (document) return reply(200, document);
    const call = { request, response, query, body, reply, count: received.length + 1 };
    received.push(call);
    answer(call);
  };
  const server = createServer((request, response) => {
    text(request).then(
      (body) => handle(request, response, body),
      () => {},
    );
  });
  const kubeconfig = writeKubeconfig({ server: `http://127.0.0.1:${await listen(server)}` }, user);
  return { client: await open({ kubeconfig, ...options }), received };
}

interface ScriptOptions extends ConnectOptions {
  readonly user?: object;
  readonly discovery?: ReadonlyMap<string, object>;
}
