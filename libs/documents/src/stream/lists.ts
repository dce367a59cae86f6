import type { Json } from "../nodes.ts";
import { SyntaxFault } from "../problems.ts";

export type JsonMap = { [key: string]: Json };

/** Takes text a piece at a time, and gives the objects that each piece completes. */
export interface Splitter {
  push(text: string): Iterable<JsonMap>;
  end(): Iterable<JsonMap>;
}

export const CUT_SHORT = "the file is cut short, so make it again";

export function isMap(value: Json | undefined): value is JsonMap {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Whether `items` may be a list's, by what is known of its map so far. kubectl writes `kind` last. */
export function mayBeList({ kind }: JsonMap): boolean {
  return kind === undefined || (typeof kind === "string" && kind.endsWith("List"));
}

/** The objects that a value stands for. `list` is the map whose item it is, if it is one. */
export function* objectsOf(value: Json, line: number, list: JsonMap = {}): Generator<JsonMap> {
  if (Array.isArray(value)) {
    for (const item of value) yield* objectsOf(item, line, list);
  } else if (!isMap(value)) {
    if (value === null) return;
    throw new SyntaxFault(line, "is not a Kubernetes object: give kubectl -o json or -o yaml");
  } else if (value.kind === "List" || (value.items !== undefined && mayBeList(value))) {
    yield* objectsOf(value.items ?? null, line, value);
  } else {
    // The API server's own lists, such as a PodList, leave the type off their items.
    if (value.kind === undefined && typeof list.kind === "string" && list.kind !== "List") {
      value.kind = list.kind.slice(0, -"List".length);
      value.apiVersion ??= list.apiVersion ?? null;
    }
    yield value;
  }
}
