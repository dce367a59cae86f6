// Taking over Boskos' state, with jobs running.
import { sameJson } from "@paddock/kube/json";
import type { Caller } from "@paddock/runtime/cause";
import { syncConfig } from "./config-sync.ts";
import type { FleetConfig, LifeCycle } from "./config.ts";
import { defineType } from "./dynamic-types.ts";
import { endHold, releaseNeeds, withdrawOffer } from "./ending.ts";
import type { Fleet } from "./fleet.ts";
import { grantByName } from "./granting.ts";
import type { HeldLease } from "./lease.ts";
import { exported, resume } from "./migration.ts";
import { finishRecovery } from "./recovering.ts";
import { checkRecovered } from "./recovery.ts";
import { isRefused, refuse, type Refused } from "./refusals.ts";
import type { Resource, UserData } from "./resource.ts";
import { checkRoom } from "./room.ts";
import { STATE, takenFromOf } from "./states.ts";
import { abandonSteps } from "./step-results.ts";
import { addResource, changeResource, removeResource } from "./stocking.ts";
import type { Transaction } from "./transaction.ts";
import { mergeUserData } from "./user-data.ts";

export interface ImportedResource {
  readonly name: string;
  readonly type: string;
  readonly state: string;
  /** Empty if nobody holds it. */
  readonly owner: string;
  readonly userData: UserData;
  readonly updatedAtMs?: number;
  readonly expiresAtMs?: number;
}

export interface Import {
  readonly resources: readonly ImportedResource[];
  readonly dynamicTypes: readonly { readonly name: string; readonly lifeCycle: LifeCycle }[];
  /** Who holds its leases. Boskos knew them by their owners alone. */
  readonly holder: Caller;
}

export interface ImportReport {
  readonly added: number;
  readonly removed: string[];
}

type ByName = ReadonlyMap<string, ImportedResource>;

/** Makes the fleet what Boskos last had. What already agrees is left alone, leases included. */
export function importFleet(
  tx: Transaction,
  incoming: Import,
  config: FleetConfig | undefined,
): ImportReport | Refused {
  const { fleet } = tx;
  // A fleet that was restored on standby has granted nothing, and the import has the truth.
  if (fleet.onStandby) finishRecovery(tx, { nothingLost: true });
  const tooSoon = checkRecovered(fleet);
  if (tooSoon) return tooSoon;
  abandonSteps(tx);
  for (const lease of fleet.leases.values())
    if (lease.phase === "waiting") withdrawOffer(tx, lease);
  // Nodes are the cluster's to say, whatever Boskos had under their names.
  const resources = incoming.resources.filter(({ name }) => !fleet.resources.get(name)?.node);
  const theirs = new Map(resources.map((resource) => [resource.name, resource]));
  const ours = new Map(Array.from(fleet.resources.values(), (each) => [each.name, each]));
  // Once the fleet is in service here, what the file lacks was made here since.
  const inService = fleet.migration.imported && !fleet.onStandby;
  const stale = [...ours.values()].filter((each) => {
    const other = theirs.get(each.name);
    return other ? !agrees(fleet, each, other) : !inService && each.origin !== "api" && !each.node;
  });
  const lost = new Set(stale.flatMap((resource) => fleet.leaseOn(resource) ?? []));
  const refusal =
    fleet.migration.standby === "exported" ? undefined : conflict(fleet, lost, theirs);
  if (refusal) return refusal;
  clear(tx, stale, lost, theirs);

  for (const { name, lifeCycle } of incoming.dynamicTypes) {
    // Boskos marks a life cycle that is being removed by setting both counts to zero.
    const removing = lifeCycle.maxCount === 0 || undefined;
    if (!fleet.dynamicTypes.get(name))
      defineType(tx, { name, origin: "config", lifeCycle, removing });
  }
  for (const [index, resource] of incoming.resources.entries()) {
    const userData = mergeUserData({}, resource.userData, `resources[${index}].user_data`);
    if (isRefused(userData)) return userData;
    const kept = fleet.resources.get(resource.name);
    if (kept?.node) continue;
    if (kept) catchUp(tx, kept, { ...resource, userData });
    else load(tx, { ...resource, userData }, ours.get(resource.name), incoming.holder);
  }

  const loaded = new Set(fleet.resourceNames);
  if (config) syncConfig(tx, config);
  // Only now is it known how much of what was here stays beside what came.
  const full =
    checkRoom("resources", fleet.resources.size) ??
    checkRoom("dynamicTypes", fleet.dynamicTypes.size);
  if (full) return full;
  resume(tx, { imported: true });
  return {
    added: [...fleet.resourceNames].filter((name) => !loaded.has(name)).length,
    removed: incoming.resources.filter((each) => isDropped(fleet, each)).map(({ name }) => name),
  };
}

function agrees(fleet: Fleet, ours: Resource, theirs: ImportedResource): boolean {
  const { type, state, holder } = exported(fleet, ours);
  return theirs.type === type && theirs.state === state && theirs.owner === (holder?.owner ?? "");
}

/** A fleet that is in service here is not to be set back by a file that is out of date. */
function conflict(fleet: Fleet, lost: Set<HeldLease>, theirs: ByName): Refused | undefined {
  const allow = "run `paddock lease export --standby` first to allow it";
  const [first] = lost;
  if (first) {
    const ended = `${lost.size} lease(s) granted here, such as ${first.id} of "${first.owner}"`;
    const message = `the import would end ${ended}: release them, or ${allow}`;
    return refuse("IMPORT_CONFLICT", message, { lease: first.id });
  }
  if (!fleet.migration.imported) return undefined;
  for (const other of theirs.values()) {
    const ours = fleet.resources.get(other.name);
    if (ours && ours.updatedAtMs <= (other.updatedAtMs ?? Infinity)) continue;
    if (ours && agrees(fleet, ours, other) && sameJson(ours.userData, other.userData)) continue;
    const message = `the import would undo a later change here to "${other.name}": ${allow}`;
    return refuse("IMPORT_CONFLICT", message, { resource: other.name });
  }
  return undefined;
}

/** Removes what is to be loaded afresh: a lease is ended whole, so its other resources too. */
function clear(tx: Transaction, stale: Resource[], lost: Set<HeldLease>, theirs: ByName): void {
  const { fleet } = tx;
  // The end of one lease can end another: that on the parts of a resource that was leaving.
  for (const lease of lost)
    if (fleet.leases.get(lease.id)) endHold(tx, lease, { reason: "replaced" });
  for (const { name } of [...stale, ...[...lost].flatMap(({ resources }) => resources)]) {
    const resource = fleet.resources.get(name);
    if (!resource || resource.node || (resource.origin === "api" && !theirs.has(name))) continue;
    removeResource(tx, resource);
    // One that comes back keeps the parts that it is built of.
    const returns = theirs.get(name)?.type === resource.type;
    if (!returns || fleet.needsOf(name)?.phase === "waiting") releaseNeeds(tx, name);
  }
}

/** Takes what Boskos has heard about a resource whose state and owner are as we had them. */
function catchUp(tx: Transaction, kept: Resource, from: ImportedResource): void {
  const { userData, expiresAtMs } = from;
  const updatedAtMs = Math.min(from.updatedAtMs ?? 0, tx.nowMs);
  if (updatedAtMs <= kept.updatedAtMs) {
    if (!sameJson(kept.userData, userData)) changeResource(tx, kept, { userData });
    return;
  }
  changeResource(tx, kept, { userData, updatedAtMs, expiresAtMs });
  const lease = tx.fleet.leaseOn(kept);
  if (lease?.ttlMs === undefined || updatedAtMs + lease.ttlMs <= (lease.expiresAtMs ?? 0)) return;
  tx.fleet.leases.put({ ...lease, expiresAtMs: updatedAtMs + lease.ttlMs });
}

/** `was` is what had this name here before, and knows what Boskos has no place for. */
function load(
  tx: Transaction,
  from: ImportedResource,
  was: Resource | undefined,
  caller: Caller,
): void {
  const { name, type, state, owner, userData, expiresAtMs, updatedAtMs = tx.nowMs } = from;
  const lifeCycle = tx.fleet.dynamicTypes.get(type)?.lifeCycle;
  const same = was?.type === type ? was : undefined;
  const origin = was?.origin === "api" ? "api" : lifeCycle ? "dynamic" : "config";
  // Until a config says otherwise, assume that use leaves it dirty.
  const { initialState = STATE.dirty, labels = {} } =
    (origin === "dynamic" ? lifeCycle : same) ?? {};
  const rest = { updatedAtMs, expiresAtMs, initialState, setUp: same?.setUp };
  const resource = addResource(tx, { name, type, state, origin, labels, userData }, rest);
  if (owner === "") return;
  const request = {
    source: { kind: "boskos" },
    owner,
    caller,
    state: takenFromOf(state),
    heldState: state,
  } as const;
  grantByName(tx, resource, request, { atMs: Math.min(updatedAtMs, tx.nowMs) });
}

function isDropped(fleet: Fleet, { name, type }: ImportedResource): boolean {
  const kept = fleet.resources.get(name);
  if (kept?.type !== type || kept.leaving) return true;
  return kept.origin === "dynamic" && fleet.dynamicTypes.get(type)?.removing === true;
}
