// The API's read-only calls, as functions of a view. The service and `--from FILE` both use them.
import {
  getReservationUsage,
  listMachineTypes,
  listProblems,
  listReservations,
} from "./definitions.ts";
import { withApiErrors } from "./errors.ts";
import { getNode, listNodes, listPods } from "./nodes.ts";
import { fit, getStranded, simulateDrain } from "./placement.ts";
import { getAllocatable, getPool, listPools } from "./pools.ts";
import { getSizing } from "./sizing.ts";
import type { View } from "./view.ts";

export { machineTypeMessage, reservationMessage } from "./definitions.ts";
export { withApiErrors } from "./errors.ts";
export { definitionEtag, digestOf, nodeEtag } from "./etags.ts";
export { NODE_CLASS_MESSAGES, nodeMessage } from "./nodes.ts";
export { pageOf } from "./pages.ts";
export { poolMessage } from "./pools.ts";
export { sizingMessage } from "./sizing.ts";
export { type Holds, staticView, type View } from "./view.ts";

export type Answer<Request, Response> = (view: View, request: Request) => Response;

function call<Request, Response>(run: Answer<Request, Response>): Answer<Request, Response> {
  return (view, request) => withApiErrors(() => run(view, request));
}

/** Each takes a whole request message, and throws an `ApiError` if it is refused. */
export const answer = {
  listPools: call(listPools),
  getPool: call(getPool),
  getSizing: call(getSizing),
  getAllocatable: call(getAllocatable),
  getStranded: call(getStranded),
  listNodes: call(listNodes),
  getNode: call(getNode),
  listPods: call(listPods),
  fit: call(fit),
  simulateDrain: call(simulateDrain),
  listMachineTypes: call(listMachineTypes),
  listReservations: call(listReservations),
  getReservationUsage: call(getReservationUsage),
  listProblems: call(listProblems),
};
