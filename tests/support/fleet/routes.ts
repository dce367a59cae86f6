// How the parts of a fleet reach one another.
import type { TcpProxy } from "@paddock/testing";
import { API_SERVER } from "./chart/container.ts";
import { NAMESPACE } from "./chart/helm.ts";
import type { ServiceProcess } from "./service.ts";
import type { ServiceName } from "./values.ts";

export const GRPC_PORT = 7400;
export const NATS_PORT = 4222;
export const POSTGRES_HOST = "postgres.default.svc";

export type Callee = ServiceName | "webhook" | "nats" | "postgres" | "API server";

export function hostOf(callee: Callee): string {
  if (callee === "API server") return API_SERVER;
  return callee === "postgres" ? POSTGRES_HOST : `paddock-${callee}.${NAMESPACE}.svc`;
}

/** All the connections that one replica, or the clients, or the API server, make to one callee. */
export interface Link extends TcpProxy {
  readonly from: ServiceName | "client" | "API server";
  readonly to: Callee;
  /** The caller's replica or, from a client, the callee's. */
  readonly replica: number;
}

/** Stands in for a Service: each connection goes to the next replica that serves. */
export function balanced(
  replicas: () => readonly ServiceProcess[],
  portOf: (replica: number) => number,
): () => number | undefined {
  let turn = 0;
  return () => {
    const ports = replicas().flatMap((each, replica) => (each.isServing() ? portOf(replica) : []));
    return ports[turn++ % ports.length];
  };
}
