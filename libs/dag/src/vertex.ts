import { keyOf, type KubernetesObject } from "./objects.ts";

export type Action = "create" | "update" | "patch" | "delete" | "status" | "noop";

/** How a vertex's write is made. Every writer takes all of these. */
export interface VertexOptions {
  /** For a deletion: what happens to the object's dependants. Default: `background`. */
  propagation?: "background" | "foreground" | "orphan";
  /** For a deletion: your own finalizers, which are removed first. */
  removeFinalizers?: readonly string[];
  /** Write to this subresource, such as `scale`. */
  subresource?: string;
  /** CEL over `self`, the live object, in place of the built-in rules. `"true"` does not wait. */
  readyWhen?: string;
  /** CEL over `self` that ends the wait as a failure. */
  failedWhen?: string;
  /** Run once the dependencies have ended, even if they failed. */
  runAfterFailure?: boolean;
  /** Any value, for an executor of your own. It is not sent to the service. */
  clientOption?: unknown;
}

/** An object as it should be, and as it was read. */
export interface Change {
  object: KubernetesObject;
  previous?: KubernetesObject | undefined;
}

export interface Write extends Change {
  /** Undefined until it is decided. A graph cannot be sent without it. */
  action: Action | undefined;
  options: VertexOptions;
  /** A write of the status that follows a creation, update or patch. */
  status: Change | undefined;
}

/** One write. It holds the objects that it was given, not copies, so later edits count. */
export class Vertex implements Write {
  /** From {@link keyOf}, when the vertex was made. */
  readonly key: string;
  action: Action | undefined;
  object: KubernetesObject;
  previous: KubernetesObject | undefined;
  options: VertexOptions;
  status: Change | undefined;

  constructor({ action, object, previous, options = {}, status }: Partial<Write> & Change) {
    this.key = keyOf(object);
    this.action = action;
    this.object = object;
    this.previous = previous;
    this.options = options;
    this.status = status;
  }

  toString(): string {
    return `${this.action ?? "undecided"} ${this.key}`;
  }
}

/** By kind, group, namespace and name, and then by action. It is the same in every locale. */
export function compareVertices(a: Vertex, b: Vertex): number {
  return compareKeys(a, b) || compareText(a.action ?? "", b.action ?? "");
}

export function compareKeys(a: Vertex, b: Vertex): number {
  return compareText(a.key, b.key);
}

function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
