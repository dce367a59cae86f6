import { once } from "node:events";
import { createServer, type Server } from "node:net";
import { codeOf, messageOf, OperatorError } from "./errors.ts";

export const LOOPBACK = "127.0.0.1";

/** A process keeps to this many ports, from its port base up. */
export const PORT_COUNT = 20;

/** Any services can share a process, so each listener has a place of its own above the port base. */
export const PORT_OFFSETS = {
  grpc: 0,
  boskos: 1,
  admin: 2,
  console: 3,
  nats: 4,
  traces: 5,
  /** The sandbox's cluster takes three. */
  cluster: 6,
  status: 9,
  webhook: 10,
  /** For calls within the process, when the gRPC port is not plaintext on loopback. */
  inner: 19,
} as const;

export interface Endpoint {
  /** An IP address. */
  readonly host: string;
  readonly port: number;
}

export function hostAndPort({ host, port }: Endpoint): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Where a program on this machine finds a listener. */
export function reachableAt({ host, port }: Endpoint): string {
  return hostAndPort({ host: host === "0.0.0.0" || host === "::" ? LOOPBACK : host, port });
}

// Node's default of 511 drops connections when a whole fleet reconnects after a restart.
const BACKLOG = 4096;

export async function bind(server: Server, { host, port }: Endpoint): Promise<void> {
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), "listening");
  } catch (cause) {
    if (codeOf(cause) === "EADDRNOTAVAIL" || codeOf(cause) === "EAFNOSUPPORT") {
      throw new OperatorError(`--listen: this machine has no address ${host}`, { cause });
    }
    const problem =
      codeOf(cause) === "EADDRINUSE"
        ? `port ${port} is in use: stop what is listening there, or choose another --port-base`
        : `cannot listen on port ${port} (${messageOf(cause)}): choose another --port-base`;
    throw new OperatorError(problem, { cause });
  }
}

export async function assertPortFree(endpoint: Endpoint): Promise<void> {
  const probe = createServer((socket) => socket.destroy());
  await bind(probe, endpoint);
  await once(probe.close(), "close");
}
