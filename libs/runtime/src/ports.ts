import { once } from "node:events";
import { createServer, type Server } from "node:net";
import { codeOf, messageOf, OperatorError } from "./errors.ts";

export const LOOPBACK = "127.0.0.1";

/** A process keeps to this many ports, from its port base up. */
export const PORT_COUNT = 20;
export const GRPC_PORT_OFFSET = 0;
export const ADMIN_PORT_OFFSET = 2;

// Node's default of 511 drops connections when a whole fleet reconnects after a restart.
const BACKLOG = 4096;

export async function bind(server: Server, port: number): Promise<void> {
  try {
    await once(server.listen({ host: LOOPBACK, port, backlog: BACKLOG }), "listening");
  } catch (cause) {
    const problem =
      codeOf(cause) === "EADDRINUSE"
        ? `port ${port} is in use: stop what is listening there, or choose another --port-base`
        : `cannot listen on port ${port} (${messageOf(cause)}): choose another --port-base`;
    throw new OperatorError(problem, { cause });
  }
}

export async function assertPortFree(port: number): Promise<void> {
  const probe = createServer((socket) => socket.destroy());
  await bind(probe, port);
  await once(probe.close(), "close");
}
