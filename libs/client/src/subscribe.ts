import { CapacityEvent } from "@paddock/api/capacity";
import { GraphEvent } from "@paddock/api/graph";
import { LeasingEvent } from "@paddock/api/leasing";
import { MaintenanceEvent } from "@paddock/api/maintenance";
import { QuotaEvent } from "@paddock/api/quota";
import type { EventHandler, SubscribeOptions, Subscription } from "@paddock/events/subscriber";

/** The body of each service's events. */
export interface ServiceEvents {
  leasing: LeasingEvent;
  maintenance: MaintenanceEvent;
  capacity: CapacityEvent;
  graph: GraphEvent;
  quota: QuotaEvent;
}

const BODIES: { [Name in keyof ServiceEvents]: { fromJSON(json: unknown): ServiceEvents[Name] } } =
  {
    leasing: LeasingEvent,
    maintenance: MaintenanceEvent,
    capacity: CapacityEvent,
    graph: GraphEvent,
    quota: QuotaEvent,
  };

/**
 * Delivers a service's events from NATS, in order and at least once. Resolves once its place in the
 * stream is fixed, or it knows that there is no stream yet. From then on it outlasts any outage.
 *
 * @example
 * await subscribe("leasing", { durable: "billing", types: ["lease.*"] }, ({ event }) => { … });
 */
export async function subscribe<Service extends keyof ServiceEvents>(
  service: Service,
  options: SubscribeOptions,
  handler: EventHandler<ServiceEvents[Service]>,
): Promise<Subscription> {
  if (!Object.hasOwn(BODIES, service)) {
    const known = Object.keys(BODIES).join(", ");
    throw new TypeError(`${JSON.stringify(service)} is not a service: choose from ${known}`);
  }
  // Most programs never subscribe, and should not pay for loading the NATS client.
  const subscriber = await import("@paddock/events/subscriber");
  return subscriber.subscribe({ service, body: BODIES[service] }, options, handler);
}
