import { Dag } from "./dag.ts";
import { abridged, GraphError } from "./errors.ts";
import { compareVertices, type Vertex } from "./vertex.ts";

type Dependency = readonly [from: string, to: string];

/** A graph of writes whose vertices can be found by key in constant time. */
export class ObjectDag extends Dag<Vertex> {
  /** The vertex that was declared the root, on which every write is hung. */
  root: Vertex | undefined;
  readonly #byKey = new Map<string, Vertex[]>();
  /** Dependencies that name an object which is not here yet, by that object's key. */
  readonly #awaited = new Map<string, Dependency[]>();

  constructor() {
    super(compareVertices);
  }

  override add(vertex: Vertex): void {
    if (this.has(vertex)) return;
    super.add(vertex);
    append(this.#byKey, vertex.key, vertex);
    const awaited = this.#awaited.get(vertex.key) ?? [];
    this.#awaited.delete(vertex.key);
    for (const [from, to] of awaited) this.connectKeys(from, to);
  }

  override remove(vertex: Vertex): boolean {
    if (!super.remove(vertex)) return false;
    const others = this.#byKey.get(vertex.key)?.filter((other) => other !== vertex);
    this.#byKey.set(vertex.key, others ?? []);
    if (vertex === this.root) this.root = undefined;
    return true;
  }

  override findRoot(): Vertex {
    this.refuseMissing();
    return super.findRoot();
  }

  /** Of several vertices for one object, the deepest of a chain, or else the latest. */
  find(key: string): Vertex | undefined {
    const same = this.#byKey.get(key) ?? [];
    return same.findLast((vertex) => !same.some((other) => this.hasEdge(vertex, other))) ?? same[0];
  }

  /** Adds the edge now, or as soon as both objects are here. */
  connectKeys(from: string, to: string): void {
    const [source, target] = [this.find(from), this.find(to)];
    if (source && target) this.connect(source, target);
    else append(this.#awaited, source ? to : from, [from, to]);
  }

  /** Takes in another graph's vertices, edges and unmet dependencies, under the root. */
  override merge(other: Dag<Vertex>): void {
    for (const vertex of other.vertices()) if (!this.has(vertex)) this.hang(vertex);
    for (const [from, to] of other.edges()) this.connect(from, to);
    if (!(other instanceof ObjectDag)) return;
    for (const [from, to] of [...other.#awaited.values()].flat()) this.connectKeys(from, to);
  }

  hang(vertex: Vertex, parent = this.root): void {
    this.add(vertex);
    if (parent) this.connect(parent, vertex);
  }

  refuseMissing(): void {
    if (this.#awaited.size === 0) return;
    const missing = [...this.#awaited].flatMap(([key, dependencies]) =>
      dependencies.map(([from, to]) => `${from} depends on ${to}, but ${key} is not in the graph`),
    );
    const advice = "check the name, or add the object with noop() if it needs no write";
    throw new GraphError("MISSING_DEPENDENCY", `${abridged(missing.sort(), "; ")}: ${advice}`);
  }
}

function append<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}
