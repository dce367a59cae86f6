import type { ObjectType } from "@paddock/kube/objects";
import type { Compare, Dag } from "./dag.ts";
import { GraphError } from "./errors.ts";
import { Lane } from "./lane.ts";
import { ObjectDag } from "./object-dag.ts";
import { keyOf, type KubernetesObject, typeOf } from "./objects.ts";
import { type GraphRequest, type RequestSettings, toRequest } from "./request.ts";
import { type Action, compareVertices, Vertex, type VertexOptions, type Write } from "./vertex.ts";
import { combine } from "./writes.ts";

export interface WriteOptions extends VertexOptions {
  /** Forget earlier writes to the object, rather than combine with them. Its edges stay. */
  replace?: boolean;
}

export interface DoOptions extends VertexOptions {
  /** The vertex that will depend on the new one. Default: the root. */
  parent?: Vertex;
}

export const forks = Symbol("forks");

/**
 * The writes that a reconciliation wants, and the order among them. Writers only edit the graph.
 * Each object has one vertex, in which repeated writes are combined, unless `do` adds another.
 */
export class Graph {
  #dag = new ObjectDag();
  #lane: Lane | undefined;

  /** The vertices and edges, to walk or to edit by hand. */
  get dag(): Dag<Vertex> {
    return this.#dag;
  }

  /** Names the object that is written last, after all that is or will be in the graph. */
  root<T extends KubernetesObject>(
    previous: T | undefined,
    object: T,
    action: Action | undefined,
    options?: VertexOptions,
  ): Vertex {
    const dag = this.#dag;
    const root = this.#write(action, previous, object, { ...options, replace: true });
    if (root === dag.root) return root;
    if (dag.root) dag.disconnect(dag.root, root);
    dag.root = root;
    for (const vertex of dag.vertices()) if (vertex !== root) dag.connect(root, vertex);
    return root;
  }

  create<T extends KubernetesObject>(object: T, options?: WriteOptions): Vertex {
    return this.#write("create", undefined, object, options);
  }

  /** Replaces the object. That fails if its `resourceVersion` is no longer the latest. */
  update<T extends KubernetesObject>(
    previous: T | undefined,
    object: T,
    options?: WriteOptions,
  ): Vertex {
    return this.#write("update", previous, object, options);
  }

  /** Sends what differs between `previous` and `object`, with no lock on the version. */
  patch<T extends KubernetesObject>(previous: T, object: T, options?: WriteOptions): Vertex {
    return this.#write("patch", previous, object, options);
  }

  /** Writes the object's status, after any other write to it. */
  status<T extends KubernetesObject>(
    previous: T | undefined,
    object: T,
    options?: WriteOptions,
  ): Vertex {
    return this.#write("status", previous, object, options);
  }

  /** If the object has a `uid`, a later one of the same name is safe from this. */
  delete<T extends KubernetesObject>(object: T, options?: WriteOptions): Vertex {
    return this.#write("delete", undefined, object, options);
  }

  /** Puts the object in the graph, for others to depend on, and cancels any write to it. */
  noop<T extends KubernetesObject>(object: T, options?: WriteOptions): Vertex {
    return this.#write("noop", undefined, object, options);
  }

  /** Adds a vertex even if the object has one, so that it can be written more than once. */
  do<T extends KubernetesObject>(
    previous: T | undefined,
    object: T,
    action: Action | undefined,
    { parent, ...options }: DoOptions = {},
  ): Vertex {
    if (parent && !this.#dag.has(parent)) {
      throw new GraphError("UNKNOWN_VERTEX", `the parent, ${String(parent)}, is not in the graph`);
    }
    const vertex = new Vertex(checked({ action, previous, object, options, status: undefined }));
    this.#dag.hang(vertex, parent);
    return vertex;
  }

  /**
   * Has `object` written only when its dependencies are ready, or gone if they are being deleted.
   * A null one is skipped. The objects may be added later, but one that never is fails the graph.
   */
  dependOn<T extends KubernetesObject>(
    object: T | null | undefined,
    ...dependencies: (KubernetesObject | null | undefined)[]
  ): void {
    if (!object) return;
    for (const dependency of dependencies) {
      if (dependency) this.#dag.connectKeys(keyOf(object), keyOf(dependency));
    }
  }

  find<T extends KubernetesObject>(object: T | null | undefined): Vertex | undefined {
    return object ? this.#dag.find(keyOf(object)) : undefined;
  }

  /** False for an object that is not in the graph. `undefined` matches an undecided action. */
  isAction<T extends KubernetesObject>(
    object: T | null | undefined,
    action: Action | undefined,
  ): boolean {
    const vertex = this.find(object);
    if (!vertex) return false;
    return vertex.action === action || (action === "status" && vertex.status !== undefined);
  }

  /** The objects of a type, or of every other type, or all of them; by key, and the root's too. */
  findAll<T extends KubernetesObject = KubernetesObject>(
    type?: ObjectType,
    { except = false } = {},
  ): T[] {
    const prefix = type && `${typeOf(type)}/`;
    const found = this.#dag
      .vertices()
      .filter(({ key }) => !prefix || key.startsWith(prefix) !== except);
    return found.sort(compareVertices).map(({ object }) => object as T);
  }

  /** Adds another graph's vertices, which the two then share, and its edges, under the root. */
  merge(other: Graph): void {
    this.#dag.merge(other.#dag);
  }

  /** Whether both have the same actions on the same keys, with the same edges. */
  equals(other: Graph, compare?: Compare<Vertex>): boolean {
    return this.#dag.equals(other.#dag, compare);
  }

  /** The request for `paddock.graph.execute`. Throws if the service would refuse its shape. */
  toRequest(settings?: RequestSettings): GraphRequest {
    return toRequest(this.#dag, settings);
  }

  /** Makes handles on this graph for transformers that run at once, in the order of their list. */
  [forks](): () => Graph {
    const lanes = this.#lane?.branch() ?? new Lane();
    return () => {
      const fork = new Graph();
      fork.#dag = this.#dag;
      fork.#lane = lanes.branch();
      return fork;
    };
  }

  #write(
    action: Action | undefined,
    previous: KubernetesObject | undefined,
    object: KubernetesObject,
    { replace = false, ...options }: WriteOptions = {},
  ): Vertex {
    const call = {
      write: checked({ action, previous, object, options, status: undefined }),
      replace,
    };
    const found = this.find(object);
    const vertex = found ?? new Vertex(call.write);
    Object.assign(vertex, this.#lane?.combine(vertex, found, call) ?? combine(found, call));
    if (!found) this.#dag.hang(vertex);
    return vertex;
  }
}

function checked(write: Write): Write {
  const { action, object, previous } = write;
  const key = keyOf(object);
  const refuse = (problem: string) =>
    new GraphError("INVALID_WRITE", `${action} ${key}: ${problem}`);
  if (previous && keyOf(previous) !== key)
    throw refuse(`the previous object is ${keyOf(previous)}`);
  if (action === "patch" && !previous) throw refuse("a patch needs the previous object");
  if (previous === object && (action === "patch" || action === "status")) {
    throw refuse("both arguments are one object, so nothing can differ: edit a structuredClone");
  }
  return write;
}
