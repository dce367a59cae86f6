import type { ApplySetRequest, Run, Vertex } from "@paddock/api/graph";
import type { CallOptions } from "../options.ts";
import type { DeepPartial } from "../rpc/methods.ts";

/** A set to apply. Its objects may be given as values, as manifests that name a source, or both. */
export interface SetRequest extends DeepPartial<ApplySetRequest> {
  objects?: readonly object[];
}

export interface FollowOptions extends CallOptions {
  /** Stops following. The run goes on, unless you call `cancelRun`. */
  signal?: AbortSignal;
  /** Hears of the run as it stands, with the vertices that changed since the last call. */
  onProgress?: (run: Run, changed: readonly Vertex[]) => void;
}

/** A run that has ended. */
export interface RunResult {
  readonly run: Run;
  /** By index. */
  readonly vertices: readonly Vertex[];
}
