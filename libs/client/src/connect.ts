import { CapacityServiceDefinition } from "@paddock/api/capacity";
import { GraphServiceDefinition } from "@paddock/api/graph";
import { LeasingServiceDefinition } from "@paddock/api/leasing";
import { MaintenanceServiceDefinition } from "@paddock/api/maintenance";
import { QuotaServiceDefinition } from "@paddock/api/quota";
import { addressesOf } from "./addresses.ts";
import { type CapacityClient, capacityClient } from "./capacity/client.ts";
import { Credentials } from "./credentials/credentials.ts";
import { type GraphClient, graphClient } from "./graph/client.ts";
import { type LeasingClient, leasingClient } from "./leasing/client.ts";
import { type MaintenanceClient, maintenanceClient } from "./maintenance/client.ts";
import { checkOptions } from "./options-check.ts";
import type { ConnectOptions } from "./options.ts";
import type { QuotaClient } from "./quota/client.ts";
import { Connection } from "./rpc/connection.ts";

/** A client for each of Paddock's services. */
export interface Paddock {
  readonly leasing: LeasingClient;
  readonly maintenance: MaintenanceClient;
  readonly capacity: CapacityClient;
  readonly graph: GraphClient;
  readonly quota: QuotaClient;
  /**
   * Withdraws requests that still wait, fails calls in flight and closes the connections. A lease
   * that is still held is no longer renewed, and lasts until its TTL runs out.
   */
  close(): Promise<void>;
}

/** Makes a client. Each service is dialled by the first call to it. */
export function connect(options: ConnectOptions = {}): Paddock {
  checkOptions(options);
  const at = (service: string) => addressesOf(service, options.server, options.env ?? process.env);
  const credentials = new Credentials(options);
  const connections = {
    leasing: new Connection(LeasingServiceDefinition, at("leasing"), credentials, options),
    graph: new Connection(GraphServiceDefinition, at("graph"), credentials, options),
    maintenance: new Connection(
      MaintenanceServiceDefinition,
      at("maintenance"),
      credentials,
      options,
    ),
    capacity: new Connection(CapacityServiceDefinition, at("capacity"), credentials, options),
    quota: new Connection(QuotaServiceDefinition, at("quota"), credentials, options),
  };
  return {
    leasing: leasingClient(connections.leasing),
    maintenance: maintenanceClient(connections.maintenance),
    capacity: capacityClient(connections.capacity),
    graph: graphClient(connections.graph),
    quota: connections.quota.methods,
    async close() {
      await Promise.all(Object.values(connections).map((connection) => connection.close()));
    },
  };
}
