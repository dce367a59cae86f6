import { LeasingEvent } from "@paddock/api/leasing";
import type { NewEvent } from "@paddock/events";
import type { Cause } from "@paddock/runtime/cause";
import type { FleetEvent } from "../domain/transaction.ts";
import { dynamicTypeMessage, leaseMessage, resourceMessage } from "./messages.ts";

export function encodeEvent(event: FleetEvent, { caller, trace }: Cause): NewEvent {
  const body: LeasingEvent = {
    caller,
    lease: undefined,
    resource: undefined,
    dynamicType: undefined,
    truncated: false,
  };
  let subject = "fleet";
  if (event.entity === "lease") {
    subject = event.lease.id;
    body.lease = leaseMessage(event.lease, event.resources.map(resourceMessage));
  } else if (event.entity === "resource") {
    subject = event.resource.name;
    body.resource = resourceMessage(event.resource);
  } else if (event.entity === "dynamic_type") {
    subject = event.dynamicType.name;
    body.dynamicType = dynamicTypeMessage(event.dynamicType);
  }
  const type = `paddock.leasing.v1.${event.entity}.${event.verb}`;
  return { type, subject, body: LeasingEvent.toJSON(body), trace };
}
