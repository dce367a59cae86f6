import { sameJson } from "@paddock/kube/json";
import type { LifeCycle } from "./config.ts";
import type { Fleet } from "./fleet.ts";
import { checkEtag, managedByConfig } from "./inventory.ts";
import { badField, isRefused, refuse, type Refused } from "./refusals.ts";
import type { DynamicType } from "./resource.ts";
import { checkRoom } from "./room.ts";
import { changeResource, editBy } from "./stocking.ts";
import type { Transaction } from "./transaction.ts";

type Definition = Omit<DynamicType, "updatedAtMs" | "version">;

/** Creates or changes a dynamic type. Its resources follow when the fleet next settles. */
export function defineType(tx: Transaction, definition: Definition): DynamicType {
  const { name, origin, lifeCycle, removing, lastEdit } = definition;
  const old = tx.fleet.dynamicTypes.get(name);
  if (old && sameJson(old, { ...old, origin, lifeCycle, removing })) return old;
  const version = (old?.version ?? 0) + 1;
  const dynamicType = {
    name,
    origin,
    lifeCycle,
    removing,
    lastEdit,
    updatedAtMs: tx.nowMs,
    version,
  };
  tx.fleet.dynamicTypes.put(dynamicType);
  tx.emit({ entity: "dynamic_type", verb: old ? "updated" : "created", dynamicType });
  tx.stirred.add(name);
  tx.shrunk.add(name);

  const inherited = { labels: lifeCycle.labels, initialState: lifeCycle.initialState };
  for (const resource of tx.fleet.matching({ type: name, count: 1 })) {
    if (resource.origin === "dynamic" && !sameJson(resource, { ...resource, ...inherited })) {
      changeResource(tx, resource, { ...inherited, updatedAtMs: resource.updatedAtMs });
    }
  }
  return dynamicType;
}

export function findType(fleet: Fleet, name: string): DynamicType | Refused {
  const message = `there is no dynamic type "${name}": ListDynamicTypes lists them`;
  return fleet.dynamicTypes.get(name) ?? refuse("TYPE_NOT_FOUND", message, { type: name });
}

export function createType(
  tx: Transaction,
  name: string,
  lifeCycle: LifeCycle,
): DynamicType | Refused {
  if (tx.fleet.dynamicTypes.get(name)) {
    return refuse("ALREADY_EXISTS", `a dynamic type "${name}" exists: update it instead`);
  }
  const definition = { name, origin: "api", lifeCycle, lastEdit: editBy(tx, "created") } as const;
  return (
    check(tx.fleet, name, lifeCycle) ??
    checkRoom("dynamicTypes", tx.fleet.dynamicTypes.size + 1) ??
    defineType(tx, definition)
  );
}

export function updateType(
  tx: Transaction,
  name: string,
  etag: string,
  change: Partial<LifeCycle>,
): DynamicType | Refused {
  const old = changeable(tx.fleet, name, etag);
  if (isRefused(old)) return old;
  const lifeCycle = { ...old.lifeCycle, ...change };
  const lastEdit = editBy(tx, "updated");
  return check(tx.fleet, name, lifeCycle) ?? defineType(tx, { ...old, lifeCycle, lastEdit });
}

export function deleteType(tx: Transaction, name: string, etag: string): Refused | undefined {
  const old = changeable(tx.fleet, name, etag);
  if (isRefused(old)) return old;
  defineType(tx, { ...old, removing: true, lastEdit: editBy(tx, "deleted") });
  return undefined;
}

function changeable(fleet: Fleet, name: string, etag: string): DynamicType | Refused {
  const found = findType(fleet, name);
  if (isRefused(found)) return found;
  return found.origin === "config" ? managedByConfig(name) : (checkEtag(found, etag) ?? found);
}

/** The rules that span fields, or types. */
function check(fleet: Fleet, name: string, lifeCycle: LifeCycle): Refused | undefined {
  const { minCount, maxCount, needs } = lifeCycle;
  if (maxCount === 0) return badField("dynamic_type.max_count", "must be at least 1");
  if (minCount > maxCount) return badField("dynamic_type.min_count", "must not be above max_count");
  const absent = Object.keys(needs).find((type) => type !== name && !fleet.hasType(type));
  if (absent !== undefined) return badField("dynamic_type.needs", `there is no type "${absent}"`);

  const needed = new Set(Object.keys(needs));
  for (const type of needed) {
    if (type === name) return badField("dynamic_type.needs", "leads back to the type itself");
    for (const next of Object.keys(fleet.dynamicTypes.get(type)?.lifeCycle.needs ?? {})) {
      needed.add(next);
    }
  }
  return undefined;
}
