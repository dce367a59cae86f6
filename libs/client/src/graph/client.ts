import type {
  DeleteSetRequest,
  ExecuteGraphRequest,
  GraphServiceDefinition,
  Run,
  RunState,
  Vertex,
} from "@paddock/api/graph";
import { PaddockError } from "../error.ts";
import type { CallOptions } from "../options.ts";
import type { Connection } from "../rpc/connection.ts";
import type { DeepPartial, Methods } from "../rpc/methods.ts";
import { RunError } from "./run-error.ts";
import type { FollowOptions, RunResult, SetRequest } from "./types.ts";

type ToTheEnd<Request> = (request: Request, options?: FollowOptions) => Promise<RunResult>;
type Start = (options: CallOptions) => Promise<{ run: Run | undefined }>;

const FINAL: readonly RunState[] = [
  "RUN_STATE_SUCCEEDED",
  "RUN_STATE_FAILED",
  "RUN_STATE_CANCELLED",
];

/** Every RPC of the graph service, and ways to see a run through to its end. */
export interface GraphClient extends Methods<GraphServiceDefinition> {
  /** Runs a graph, such as `graph.toRequest()`. Rejects with a `RunError` unless it succeeds. */
  readonly execute: ToTheEnd<DeepPartial<ExecuteGraphRequest>>;
  /** Applies a set, and prunes what has left it. Rejects with a `RunError` unless it succeeds. */
  readonly apply: ToTheEnd<SetRequest>;
  /** Deletes a set. Rejects with a `RunError` unless it succeeds. */
  readonly delete: ToTheEnd<DeepPartial<DeleteSetRequest>>;
  /** Resolves when the run has ended, however it ended. It outlasts any restart of the server. */
  readonly follow: (id: string, options?: FollowOptions) => Promise<RunResult>;
}

export function graphClient(connection: Connection<GraphServiceDefinition>): GraphClient {
  const { methods } = connection;

  async function follow(id: string, { onProgress, ...call }: FollowOptions = {}) {
    const vertices: Vertex[] = [];
    for await (const { run, vertices: changed } of methods.watchRun({ id }, call)) {
      if (!run) continue;
      for (const vertex of changed) vertices[vertex.index] = vertex;
      onProgress?.(run, changed);
      if (FINAL.includes(run.state)) return { run, vertices };
    }
    throw new PaddockError("INTERNAL", "INTERNAL", `the server left run ${id} before its end`);
  }

  async function toTheEnd(start: Start, options: FollowOptions = {}): Promise<RunResult> {
    const { run } = await start(options);
    // The run is stored by now, so a server that is away is worth waiting for.
    const result = await follow(run?.id ?? "", { ...options, retryForMs: Infinity });
    if (result.run.state !== "RUN_STATE_SUCCEEDED") throw new RunError(result);
    return result;
  }

  return {
    ...methods,
    follow,
    execute: (request, options) => toTheEnd((call) => methods.executeGraph(request, call), options),
    delete: (request, options) => toTheEnd((call) => methods.deleteSet(request, call), options),
    apply: ({ objects = [], manifests = [], ...request }, options) =>
      toTheEnd((call) => {
        const all = [...manifests, ...objects.map((object) => ({ json: JSON.stringify(object) }))];
        return methods.applySet({ ...request, manifests: all }, call);
      }, options),
  };
}
