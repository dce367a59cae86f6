import type {
  Hold,
  MaintenanceRequest,
  MaintenanceServiceDefinition,
  Progress,
} from "@paddock/api/maintenance";
import { PaddockError } from "../error.ts";
import type { Connection } from "../rpc/connection.ts";
import type { RolloutFollowOptions, RolloutStatus } from "./types.ts";

export type MaintenanceConnection = Connection<MaintenanceServiceDefinition>;

export function countOf({ progress }: MaintenanceRequest, ...phases: (keyof Progress)[]): number {
  return phases.reduce((sum, phase) => sum + (progress?.[phase] ?? 0), 0);
}

/** Whether it is paused, with nothing in flight. */
export function hasStopped(request: MaintenanceRequest): boolean {
  const inFlight = countOf(request, "draining", "drained", "verifying", "returning");
  return request.pause !== undefined && inFlight === 0;
}

/** Follows a request, across any restart of the server, until `isOver` or the request's end. */
export async function track(
  connection: MaintenanceConnection,
  id: string,
  { onProgress, ...call }: RolloutFollowOptions,
  isOver: (request: MaintenanceRequest) => boolean,
): Promise<RolloutStatus> {
  const holds = new Map<string, Hold>();
  const changed = new Map<string, Hold>();
  for await (const reply of connection.follow("watchHolds", () => ({ request: id }), call)) {
    const { request } = reply;
    for (const hold of reply.holds) {
      // A new connection sends every hold again.
      if (JSON.stringify(hold) !== JSON.stringify(holds.get(hold.node)))
        changed.set(hold.node, hold);
      holds.set(hold.node, hold);
    }
    if (!request) continue;
    onProgress?.(request, [...changed.values()]);
    changed.clear();
    if (request.endTime || isOver(request)) return { request, holds: [...holds.values()] };
  }
  throw new PaddockError("INTERNAL", "INTERNAL", `the server left request ${id} before its end`);
}
