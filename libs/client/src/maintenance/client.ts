import type { MaintenanceServiceDefinition } from "@paddock/api/maintenance";
import type { Methods } from "../rpc/methods.ts";
import { RolloutError } from "./rollout-error.ts";
import { countOf, hasStopped, type MaintenanceConnection, track } from "./tracking.ts";
import type { NodeWork, RolloutFollowOptions, RolloutStatus, WorkOptions } from "./types.ts";
import { Worker } from "./worker.ts";

type Follow = (id: string, options?: RolloutFollowOptions) => Promise<RolloutStatus>;

/** Every RPC of the maintenance service, and ways to see a request through. */
export interface MaintenanceClient extends Methods<MaintenanceServiceDefinition> {
  /** Resolves when the request has ended, however it ended. It outlasts any restart of the server. */
  readonly follow: Follow;
  /**
   * Resolves once every node has been drained; those beyond `maxUnavailable` wait for earlier ones
   * to be completed. Rejects with a `RolloutError` if one failed, or the request stopped first.
   */
  readonly untilDrained: Follow;
  /**
   * For a request that brings its own work. Resolves when it has succeeded, and rejects with a
   * `RolloutError` if it pauses or ends otherwise.
   */
  readonly untilDone: Follow;
  /**
   * Runs `work` on each node as it is drained, and reports the outcome. Resolves when the request
   * has succeeded, and rejects with a `RolloutError` if it pauses or ends otherwise. Calling it again
   * goes on from there: interrupted work is repeated, so it should be safe to repeat.
   */
  readonly workOn: (id: string, work: NodeWork, options?: WorkOptions) => Promise<RolloutStatus>;
}

export function maintenanceClient(connection: MaintenanceConnection): MaintenanceClient {
  return {
    ...connection.methods,

    follow: (id, options = {}) => track(connection, id, options, () => false),

    async untilDrained(id, options = {}) {
      const status = await track(connection, id, options, (request) =>
        request.pause
          ? countOf(request, "draining") === 0
          : countOf(request, "queued", "waiting", "draining") === 0,
      );
      const { request, holds } = status;
      const unstarted = countOf(request, "queued", "waiting") > 0;
      if (unstarted || request.cancellation || holds.some(({ failure }) => failure)) {
        throw new RolloutError(status);
      }
      return status;
    },

    untilDone: async (id, options = {}) =>
      succeeded(await track(connection, id, options, hasStopped)),

    async workOn(id, work, options = {}) {
      const worker = new Worker(connection, id, work, options);
      return succeeded(await connection.finishBeforeClose(worker.run()));
    },
  };
}

function succeeded(status: RolloutStatus): RolloutStatus {
  if (status.request.state !== "REQUEST_STATE_SUCCEEDED") throw new RolloutError(status);
  return status;
}
