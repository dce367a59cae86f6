// Resources as the API creates, changes and deletes them.
import { sameJson } from "@paddock/kube/json";
import type { Labels } from "./config.ts";
import { retireResource } from "./dynamic.ts";
import { discard } from "./ending.ts";
import { checkRecovered } from "./recovery.ts";
import { isRefused, refuse, type Refused, resourceNotFound } from "./refusals.ts";
import {
  type DynamicType,
  etagOf,
  isRetiring,
  type NewResource,
  type Resource,
  type UserData,
} from "./resource.ts";
import { checkRoom } from "./room.ts";
import { STATE } from "./states.ts";
import { addResource, changeResource, editBy } from "./stocking.ts";
import type { Transaction } from "./transaction.ts";
import { mergeUserData } from "./user-data.ts";

/** An empty etag matches anything. */
export function checkEtag(current: Resource | DynamicType, etag: string): Refused | undefined {
  if (etag === "" || etag === etagOf(current)) return undefined;
  return refuse("ETAG_MISMATCH", `"${current.name}" has changed since it was read: read it again`);
}

export function managedByConfig(name: string): Refused {
  return refuse("MANAGED_BY_CONFIG", `"${name}" comes from the config file: change it there`);
}

function stillHeld({ name, holder }: Resource): Refused | undefined {
  if (!holder) return undefined;
  const message = `"${name}" is held under lease ${holder.leaseId}: release or revoke that first`;
  return refuse("RESOURCE_HELD", message, { resource: name, lease: holder.leaseId });
}

function findResource(tx: Transaction, name: string, etag: string): Resource | Refused {
  const resource = tx.fleet.resources.get(name);
  return resource ? (checkEtag(resource, etag) ?? resource) : resourceNotFound(name);
}

export function createResource(
  tx: Transaction,
  spec: Omit<NewResource, "origin">,
): Resource | Refused {
  if (tx.fleet.resources.get(spec.name)) {
    return refuse("ALREADY_EXISTS", `a resource "${spec.name}" exists: choose another name`);
  }
  const full = checkRoom("resources", tx.fleet.resources.size + 1);
  if (full) return full;
  const userData = mergeUserData({}, spec.userData ?? {}, "resource.user_data");
  if (isRefused(userData)) return userData;
  return addResource(tx, { ...spec, userData, origin: "api" }, { lastEdit: editBy(tx, "created") });
}

export function updateResource(
  tx: Transaction,
  name: string,
  etag: string,
  wanted: { state?: string; labels?: Labels; userData?: UserData },
): Resource | Refused {
  const resource = findResource(tx, name, etag);
  if (isRefused(resource)) return resource;
  const { state = resource.state, labels = resource.labels } = wanted;
  const userData = mergeUserData({}, wanted.userData ?? resource.userData, "resource.user_data");
  if (isRefused(userData)) return userData;
  if (resource.origin !== "api" && !sameJson(labels, resource.labels)) {
    const message = `the labels of "${name}" come from its type's definition: change them there`;
    return refuse("MANAGED_BY_CONFIG", message);
  }
  const change = { labels, userData, lastEdit: editBy(tx, "updated") };
  if (state === resource.state) return changeResource(tx, resource, change);
  return (
    stillHeld(resource) ?? changeResource(tx, resource, { ...change, state, failure: undefined })
  );
}

/** A dynamic resource is retired instead, so that it is torn down first. */
export function deleteResource(tx: Transaction, name: string, etag: string): Refused | undefined {
  const resource = findResource(tx, name, etag);
  if (isRefused(resource)) return resource;
  if (resource.node) {
    const message = `"${name}" is a node of pool ${resource.node.pool}, and goes when the node does`;
    return refuse("MANAGED_BY_CONFIG", message);
  }
  const refusal =
    resource.origin === "config"
      ? managedByConfig(name)
      : (stillHeld(resource) ?? checkRecovered(tx.fleet));
  if (refusal) return refusal;
  // Deleting one that is already retiring is how an operator gives up on its tear-down.
  if (resource.origin === "dynamic" && !isRetiring(resource))
    retireResource(tx, resource, editBy(tx, "deleted"));
  else discard(tx, resource);
  return undefined;
}

export function liftQuarantine(tx: Transaction, name: string): Resource | Refused {
  const resource = findResource(tx, name, "");
  if (isRefused(resource)) return resource;
  if (resource.state !== STATE.quarantined && !resource.failure) {
    return refuse("NOT_QUARANTINED", `"${name}" is ${resource.state}, so there is nothing to lift`);
  }
  const state = isRetiring(resource) ? STATE.toBeDeleted : STATE.dirty;
  const change = { state, failure: undefined, lastEdit: editBy(tx, "quarantine-lifted") };
  return stillHeld(resource) ?? changeResource(tx, resource, change);
}
