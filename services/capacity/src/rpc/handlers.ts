import { CapacityEvent, type CapacityServiceImplementation } from "@paddock/api/capacity";
import { answer, type Answer } from "@paddock/capacity-model/answers";
import { eventId, watchEvents } from "@paddock/events";
import type { Call } from "@paddock/runtime";
import type { Backends } from "../backends.ts";
import { viewOf } from "../wire/messages.ts";
import { requireView } from "./calls.ts";
import { claimHandlers } from "./claim-handlers.ts";
import { definitionHandlers } from "./definition-handlers.ts";
import { resizePool } from "./resize-pool.ts";
import { updateNode } from "./update-node.ts";

export function capacityHandlers(backends: Backends): CapacityServiceImplementation<Call> {
  const { store, world } = backends;
  const reads =
    <Request, Response>(respond: Answer<Request, Response>) =>
    async (request: Request): Promise<Response> => {
      requireView(backends);
      return store.readPicture((picture, position) =>
        respond(viewOf(picture, eventId(position), world.problems), request),
      );
    };

  return {
    listPools: reads(answer.listPools),
    getPool: reads(answer.getPool),
    getSizing: reads(answer.getSizing),
    getAllocatable: reads(answer.getAllocatable),
    getStranded: reads(answer.getStranded),
    listNodes: reads(answer.listNodes),
    getNode: reads(answer.getNode),
    listPods: reads(answer.listPods),
    fit: reads(answer.fit),
    simulateDrain: reads(answer.simulateDrain),
    listMachineTypes: reads(answer.listMachineTypes),
    listReservations: reads(answer.listReservations),
    getReservationUsage: reads(answer.getReservationUsage),
    listProblems: reads(answer.listProblems),
    ...definitionHandlers(backends),
    ...claimHandlers(backends),
    resizePool: (request, call) => resizePool(backends, request, call),
    updateNode: (request, call) => updateNode(backends, request, call),
    watch: ({ cursor }, { signal }) =>
      watchEvents(store.core, cursor, (json) => CapacityEvent.fromJSON(json), signal),
  };
}
