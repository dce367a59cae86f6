import { GraphServiceDefinition } from "@paddock/api/graph";
import { LeasingServiceDefinition } from "@paddock/api/leasing";
import { addressesOf } from "./addresses.ts";
import { type GraphClient, graphClient } from "./graph/client.ts";
import { type LeasingClient, leasingClient } from "./leasing/client.ts";
import type { ConnectOptions } from "./options.ts";
import { Connection } from "./rpc/connection.ts";

/** A client for each of Paddock's services. */
export interface Paddock {
  readonly leasing: LeasingClient;
  readonly graph: GraphClient;
  /**
   * Withdraws requests that still wait, fails calls in flight and closes the connections. A lease
   * that is still held is no longer renewed, and lasts until its TTL runs out.
   */
  close(): Promise<void>;
}

/** Makes a client. Each service is dialled by the first call to it. */
export function connect(options: ConnectOptions = {}): Paddock {
  const at = (service: string) => addressesOf(service, options.server, options.env ?? process.env);
  const connections = {
    leasing: new Connection(LeasingServiceDefinition, at("leasing"), options),
    graph: new Connection(GraphServiceDefinition, at("graph"), options),
  };
  return {
    leasing: leasingClient(connections.leasing),
    graph: graphClient(connections.graph),
    async close() {
      await Promise.all(Object.values(connections).map((connection) => connection.close()));
    },
  };
}
