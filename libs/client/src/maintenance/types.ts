import type { Hold, MaintenanceRequest } from "@paddock/api/maintenance";
import type { CallOptions } from "../options.ts";

/** A request, and how far each of its nodes has come. */
export interface RolloutStatus {
  readonly request: MaintenanceRequest;
  /** In the request's order. */
  readonly holds: readonly Hold[];
}

export interface RolloutFollowOptions extends CallOptions {
  /** Stops following. The request goes on, unless you call `cancelRequest`. */
  signal?: AbortSignal;
  /** Hears of the request as it stands, with the holds that changed since the last call. */
  onProgress?: (request: MaintenanceRequest, changed: readonly Hold[]) => void;
}

export interface WorkOptions extends RolloutFollowOptions {
  /** Aborts the work in progress too. Its nodes stay drained, for the next `workOn`. */
  signal?: AbortSignal;
  /** How others see this process. Something unique is added to it. */
  worker?: string;
}

/**
 * The work on one drained node. Rejecting fails the node, and the error's message is stored. The
 * signal aborts when the caller's does, or if another worker has taken the node over.
 */
export type NodeWork = (node: string, signal: AbortSignal) => Promise<void> | void;
