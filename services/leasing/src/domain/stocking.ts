import type { Cause } from "@paddock/runtime/cause";
import type { Edit, NewResource, Resource } from "./resource.ts";
import { STATE } from "./states.ts";
import type { Transaction } from "./transaction.ts";

const NONE = Object.freeze({});

export function addResource(
  tx: Transaction,
  spec: NewResource,
  rest?: Partial<Resource>,
): Resource {
  const { name, type, state, origin, labels, userData = NONE } = spec;
  const resource: Resource = {
    name,
    type,
    state,
    origin,
    initialState: state,
    labels,
    userData,
    updatedAtMs: tx.nowMs,
    version: 1,
    trace: traceForStep(tx.cause.trace, state),
    ...rest,
  };
  tx.fleet.resources.put(resource);
  tx.stirred.add(type);
  tx.emit({ entity: "resource", verb: "created", resource });
  return resource;
}

/** What to keep on a resource that goes into this state, for the step that may follow. */
export function traceForStep(trace: Cause["trace"], state: string): Resource["trace"] {
  return state === STATE.dirty && trace.traceparent ? trace : undefined;
}

/** Writes a change with no event of its own. Like every write, it counts as an update. */
export function writeResource(tx: Transaction, old: Resource, change: Partial<Resource>): Resource {
  const written = { updatedAtMs: tx.nowMs, version: old.version + 1 };
  // Not a spread, which V8 makes thirty times slower when what follows it adds a field.
  const resource: Resource = Object.assign({}, old, written, change);
  tx.fleet.resources.put(resource);
  if (!old.holder || !resource.holder) tx.stirred.add(resource.type);
  if (resource.labels !== old.labels || resource.leaving !== old.leaving) tx.shrunk.add(old.type);
  return resource;
}

export function changeResource(
  tx: Transaction,
  old: Resource,
  change: Partial<Resource>,
): Resource {
  const resource = writeResource(tx, old, change);
  tx.emit({ entity: "resource", verb: "updated", resource });
  return resource;
}

export function removeResource(tx: Transaction, resource: Resource): void {
  tx.fleet.resources.delete(resource.name);
  tx.stirred.add(resource.type);
  tx.shrunk.add(resource.type);
  tx.emit({ entity: "resource", verb: "deleted", resource });
}

export function editBy({ cause, nowMs }: Transaction, action: Edit["action"]): Edit {
  return { action, caller: cause.caller, atMs: nowMs };
}
