import type { Hold, MaintenanceRequest } from "@paddock/api/maintenance";
import { PaddockError } from "../error.ts";
import type { RolloutStatus } from "./types.ts";

/** A request that stopped short: `REQUEST_PAUSED`, `REQUEST_CANCELLED` or `REQUEST_FAILED`. */
export class RolloutError extends PaddockError implements RolloutStatus {
  readonly request: MaintenanceRequest;
  readonly holds: readonly Hold[];

  constructor({ request, holds }: RolloutStatus) {
    const { id, pause, cancellation } = request;
    const details = { request: id };
    if (cancellation) {
      super("CANCELLED", "REQUEST_CANCELLED", `request ${id} was cancelled`, details);
    } else if (pause) {
      super("ABORTED", "REQUEST_PAUSED", `request ${id} is ${pause.message}`, details);
    } else {
      const failed = holds.filter(({ failure }) => failure);
      const text = `request ${id} failed on ${failed.length} of ${holds.length} nodes`;
      super("ABORTED", "REQUEST_FAILED", text, details);
    }
    this.request = request;
    this.holds = holds;
  }
}
