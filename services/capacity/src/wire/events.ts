import * as api from "@paddock/api/capacity";
import {
  machineTypeMessage,
  NODE_CLASS_MESSAGES,
  nodeMessage,
  reservationMessage,
  sizingMessage,
} from "@paddock/capacity-model/answers";
import type { NewEvent } from "@paddock/events";
import type { Cause } from "@paddock/runtime/cause";
import type { Event } from "../domain/transaction.ts";
import {
  callerMessage,
  claimMessage,
  entryMessage,
  holdsOn,
  resizeMessage,
  ORIGINS,
} from "./messages.ts";

export function encodeEvent(event: Event, cause: Cause): NewEvent {
  const [subject, entity] = entityOf(event);
  const message = api.CapacityEvent.fromPartial({ caller: callerMessage(cause), ...entity });
  const body = api.CapacityEvent.toJSON(message);
  return { type: `paddock.capacity.v1.${event.type}`, subject, body, trace: cause.trace };
}

function entityOf(event: Event): [subject: string, entity: Partial<api.CapacityEvent>] {
  switch (event.type) {
    case "node.joined":
    case "node.updated":
    case "node.edited":
    case "node.reclassified": {
      const { picture, node, previousClass } = event;
      return [
        node.name,
        {
          node: nodeMessage(picture.snapshot, node, holdsOn(picture.registry, node)),
          previousClass: previousClass && NODE_CLASS_MESSAGES[previousClass].nodeClass,
        },
      ];
    }
    case "node.left": {
      const { name, uid, pool, nodeClass } = event.state;
      const node = api.Node.fromPartial({ name, uid, pool, ...NODE_CLASS_MESSAGES[nodeClass] });
      return [name, { node }];
    }
    case "pool.created":
    case "pool.updated":
      return [event.entry.pool.name, { pool: entryMessage(event.entry) }];
    case "pool.deleted": {
      const { name, origin } = event.state;
      return [name, { pool: api.Pool.fromPartial({ name, origin: ORIGINS[origin] }) }];
    }
    case "pool.resized": {
      const { entry, change } = event;
      return [entry.pool.name, { pool: entryMessage(entry), resize: resizeMessage(change) }];
    }
    case "pool.short":
    case "pool.satisfied":
      return [event.sizing.pool, { sizing: sizingMessage(event.sizing, event.blocker) }];
    case "reservation.created":
    case "reservation.updated":
    case "reservation.deleted": {
      const { group } = event;
      return [
        `${group.pool}/${group.name}`,
        { reservation: reservationMessage(group, "ORIGIN_API") },
      ];
    }
    case "machine_type.created":
    case "machine_type.updated":
    case "machine_type.deleted": {
      const { machineType } = event;
      return [machineType.name, { machineType: machineTypeMessage(machineType, "ORIGIN_API") }];
    }
    case "claim.granted":
    case "claim.released":
    case "claim.expired":
      return [`${event.claim.owner}/${event.claim.name}`, { claim: claimMessage(event.claim) }];
  }
}
