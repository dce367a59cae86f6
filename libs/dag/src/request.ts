import type { ExecuteGraphRequest, GraphVertex, RunOptions } from "@paddock/api/graph";
import { refuseCycle } from "./dag.ts";
import { GraphError } from "./errors.ts";
import type { ObjectDag } from "./object-dag.ts";
import {
  type Action,
  type Change,
  compareKeys,
  type Vertex,
  type VertexOptions,
} from "./vertex.ts";
import { storesContent } from "./writes.ts";

export interface RequestSettings {
  /** Runs with one name never overlap. */
  name?: string;
  /** For the namespaced objects that name none. Default: `default`. */
  namespace?: string;
  options?: Partial<RunOptions>;
}

export type GraphRequest = RequestSettings & Pick<ExecuteGraphRequest, "graph">;

const ACTIONS = {
  create: "ACTION_CREATE",
  update: "ACTION_UPDATE",
  patch: "ACTION_PATCH",
  delete: "ACTION_DELETE",
  status: "ACTION_STATUS",
  noop: "ACTION_NOOP",
} as const satisfies Record<Action, GraphVertex["action"]>;

const PROPAGATIONS = {
  background: "PROPAGATION_BACKGROUND",
  foreground: "PROPAGATION_FOREGROUND",
  orphan: "PROPAGATION_ORPHAN",
} as const;

const AT_ONCE = "true";

/** The same graph gives the same request, in whatever order it was built. */
export function toRequest(dag: ObjectDag, settings: RequestSettings = {}): GraphRequest {
  dag.refuseMissing();
  refuseCycle(dag);
  // Not by action too: the service runs the writes to one object in the order of this list.
  const sorted = dag.vertices().sort(compareKeys);
  const ids = idsOf(sorted);
  const idOf = (vertex: Vertex) => ids.get(vertex) ?? "";

  const vertices = sorted.flatMap((vertex): GraphVertex[] => {
    const id = idOf(vertex);
    const { action, options, status } = vertex;
    const isRoot = vertex === dag.root;
    const dependencies = isRoot && !status ? [] : dag.dependenciesOf(vertex).map(idOf).sort();
    const write = toMessage(id, action, vertex, options, dependencies);
    if (!status) {
      // The root is usually the operator's own object, which only a later pass can make ready.
      if (isRoot && storesContent(action)) write.readyWhen ||= AT_ONCE;
      return [write];
    }
    // Dependants know the vertex by its id, so that goes to the last of its two writes.
    const first = { ...write, id: `${id}#${action}`, readyWhen: AT_ONCE, failedWhen: "" };
    return [first, toMessage(id, "status", status, options, [first.id])];
  });
  return { ...settings, graph: { vertices, root: dag.root ? idOf(dag.root) : "" } };
}

/** Each vertex's key, numbered from the second vertex of one object on. */
function idsOf(vertices: readonly Vertex[]): Map<Vertex, string> {
  const counts = new Map<string, number>();
  return new Map(
    vertices.map((vertex) => {
      const count = (counts.get(vertex.key) ?? 0) + 1;
      counts.set(vertex.key, count);
      return [vertex, count === 1 ? vertex.key : `${vertex.key}#${count}`];
    }),
  );
}

function toMessage(
  id: string,
  action: Action | undefined,
  { object, previous }: Change,
  options: VertexOptions,
  dependencies: string[],
): GraphVertex {
  if (!action) throw new GraphError("INVALID_WRITE", `${id} has no action`);
  const deletes = action === "delete";
  return {
    id,
    action: ACTIONS[action],
    json: JSON.stringify(object),
    originalJson:
      previous && (action === "patch" || action === "status") ? JSON.stringify(previous) : "",
    dependencies,
    source: undefined,
    propagation: deletes
      ? PROPAGATIONS[options.propagation ?? "background"]
      : "PROPAGATION_UNSPECIFIED",
    removeFinalizers: deletes ? [...(options.removeFinalizers ?? [])] : [],
    subresource: storesContent(action) ? (options.subresource ?? "") : "",
    readyWhen: options.readyWhen ?? "",
    failedWhen: options.failedWhen ?? "",
    runAfterFailure: options.runAfterFailure ?? false,
  };
}
