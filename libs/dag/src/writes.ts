import { isDeepStrictEqual } from "node:util";
import { isRecord } from "@paddock/kube/objects";
import { GraphError } from "./errors.ts";
import { keyOf, type KubernetesObject } from "./objects.ts";
import type { Action, Change, Write } from "./vertex.ts";

/** A call to one of the graph's writers. */
export interface Call {
  readonly write: Write;
  /** Forget what was written to the object before. */
  readonly replace: boolean;
}

/** The one write that stands for an earlier one and a later call, losing the content of neither. */
export function combine(earlier: Write | undefined, { write: later, replace }: Call): Write {
  if (!earlier || replace) return later;
  const options = { ...earlier.options, ...later.options };
  const { action, object, previous } = earlier;
  const status = action === "status" ? { object, previous } : earlier.status;

  if (later.action === "status") {
    const next = status
      ? overlay(status, later)
      : { object: later.object, previous: later.previous };
    if (storesContent(action)) return { action, object, previous, options, status: next };
    return { action: "status", options, status: undefined, ...next };
  }
  if (!storesContent(later.action)) return { ...later, options };
  if (!storesContent(action) || later.action === "create") return { ...later, options, status };
  if (earlier.options.subresource !== later.options.subresource) {
    const problem = "writes to different subresources cannot be combined: add one with do()";
    throw new GraphError("INVALID_WRITE", `${keyOf(object)}: ${problem}`);
  }
  // What does not exist yet cannot be updated, and a patch needs a base.
  const kept = action === "create" || (later.action === "patch" && !previous);
  return { action: kept ? action : later.action, options, status, ...overlay(earlier, later) };
}

export function storesContent(action: Action | undefined): boolean {
  return action === "create" || action === "update" || action === "patch";
}

/** Makes the later change to the earlier one's result. With no base it can only replace that. */
function overlay(earlier: Change, { object, previous }: Change): Change {
  const whole = !previous || previous === object || previous === earlier.object;
  return {
    object: whole ? object : (rebase(previous, object, earlier.object) as KubernetesObject),
    previous: earlier.previous,
  };
}

/** Changes `onto` as `from` was changed into `to`. As in a merge patch, a list is one value. */
function rebase(from: unknown, to: unknown, onto: unknown): unknown {
  if (isDeepStrictEqual(from, to)) return onto;
  if (!isMap(to) || !isMap(onto)) return to;
  const before = new Map(isMap(from) ? Object.entries(from) : []);
  const after = new Map(Object.entries(to));
  const result = new Map(Object.entries(onto));
  for (const key of new Set([...before.keys(), ...after.keys()])) {
    const value = rebase(before.get(key), after.get(key), result.get(key));
    if (value === undefined) result.delete(key);
    else result.set(key, value);
  }
  return Object.fromEntries(result);
}

function isMap(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && !(value instanceof Date);
}
