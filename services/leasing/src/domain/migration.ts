// Moving in from Boskos and out again, with jobs running.
import { syncConfig } from "./config-sync.ts";
import type { FleetConfig, LifeCycle } from "./config.ts";
import { giveGrace } from "./deadlines.ts";
import { defineType } from "./dynamic-types.ts";
import { releaseNeeds } from "./dynamic.ts";
import { endHold } from "./ending.ts";
import type { Fleet, Migration } from "./fleet.ts";
import { grantByName } from "./granting.ts";
import { type HeldLease, isOwnLease } from "./lease.ts";
import { refuse, type Refused } from "./refusals.ts";
import type { Resource, UserData } from "./resource.ts";
import { sameJson } from "./same-json.ts";
import { STATE } from "./states.ts";
import { abandonSteps } from "./step-results.ts";
import { addResource, changeResource, removeResource } from "./stocking.ts";
import type { Transaction } from "./transaction.ts";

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
}

export interface ImportReport {
  readonly added: number;
  readonly removed: string[];
}

/** Applies `--leasing-standby` at start. Once an import has run, the flag is left-over and ignored. */
export function startUp(tx: Transaction, wantsStandby: boolean): void {
  const { standby, imported } = tx.fleet.migration;
  if (wantsStandby && !imported && !standby) pause(tx, "awaiting-import");
  if (!wantsStandby && standby === "awaiting-import") resume(tx, {});
}

export function pause(tx: Transaction, standby: NonNullable<Migration["standby"]>): void {
  if (!tx.fleet.onStandby) tx.emit({ entity: "fleet", verb: "paused" });
  abandonSteps(tx);
  tx.fleet.migration = { ...tx.fleet.migration, standby };
}

function resume(tx: Transaction, migration: Migration): void {
  if (tx.fleet.onStandby) tx.emit({ entity: "fleet", verb: "resumed" });
  tx.fleet.migration = migration;
  tx.stirred.add(undefined);
  for (const type of tx.fleet.typeNames()) tx.shrunk.add(type);
  giveGrace(tx);
}

/** A resource as Boskos should find it, where Paddock's own leases mean nothing. */
export function exported(fleet: Fleet, resource: Resource): Resource {
  const lease = fleet.leaseOn(resource);
  if (!lease || !isOwnLease(lease)) return resource;
  // Parts rest in a state named after their parent, which is where mason and the cleaner look.
  const state = lease.source.kind === "needs" ? lease.source.parent : lease.state;
  return { ...resource, state, holder: undefined };
}

/** Makes the fleet what Boskos last had. What already agrees is left alone, leases included. */
export function importFleet(
  tx: Transaction,
  incoming: Import,
  config: FleetConfig | undefined,
): ImportReport | Refused {
  const { fleet } = tx;
  abandonSteps(tx);
  const byName = new Map(incoming.resources.map((resource) => [resource.name, resource]));
  const agrees = (resource: Resource): boolean => {
    const { type, state, holder } = exported(fleet, resource);
    const other = byName.get(resource.name);
    if (!other) return resource.origin === "api";
    return other.type === type && other.state === state && other.owner === (holder?.owner ?? "");
  };
  const stale = [...fleet.resources.values()].filter((resource) => !agrees(resource));
  const lost = new Set(stale.flatMap((resource) => fleet.leaseOn(resource) ?? []));
  const [first] = lost;
  if (first && fleet.migration.standby !== "exported") return conflict(first, lost.size);

  // A lease is ended whole, so its other resources are loaded afresh as well.
  const names = [...stale, ...[...lost].flatMap(({ resources }) => resources)].map(
    ({ name }) => name,
  );
  for (const lease of lost) endHold(tx, lease, { reason: "replaced" });
  for (const name of names) {
    const resource = fleet.resources.get(name);
    if (resource && (byName.has(name) || resource.origin !== "api")) removeResource(tx, resource);
  }
  for (const { name } of stale) releaseNeeds(tx, name);

  for (const { name, lifeCycle } of incoming.dynamicTypes) {
    // Boskos marks a life cycle that is being removed by setting both counts to zero.
    const removing = lifeCycle.maxCount === 0 || undefined;
    if (!fleet.dynamicTypes.get(name))
      defineType(tx, { name, origin: "config", lifeCycle, removing });
  }
  const origins = new Map(stale.map(({ name, origin }) => [name, origin]));
  for (const resource of incoming.resources) load(tx, resource, origins.get(resource.name));

  const loaded = new Set(fleet.resourceNames);
  if (config) syncConfig(tx, config);
  resume(tx, { imported: true });
  return {
    added: [...fleet.resourceNames].filter((name) => !loaded.has(name)).length,
    removed: incoming.resources
      .filter(({ name, type }) => {
        const kept = fleet.resources.get(name);
        return kept?.type !== type || kept.leaving !== undefined;
      })
      .map(({ name }) => name),
  };
}

function load(tx: Transaction, from: ImportedResource, was: Resource["origin"] | undefined): void {
  const { name, type, state, owner, userData, expiresAtMs, updatedAtMs = tx.nowMs } = from;
  const kept = tx.fleet.resources.get(name);
  if (kept) {
    if (!sameJson(kept.userData, userData)) changeResource(tx, kept, { userData });
    return;
  }
  const lifeCycle = tx.fleet.dynamicTypes.get(type)?.lifeCycle;
  const origin = was === "api" ? was : lifeCycle ? "dynamic" : "config";
  // Until a config says otherwise, assume that use leaves it dirty.
  const { initialState = STATE.dirty, labels = {} } = lifeCycle ?? {};
  const times = { updatedAtMs, expiresAtMs, initialState };
  const resource = addResource(tx, { name, type, state, origin, labels, userData }, times);
  if (owner === "") return;
  const takenFrom = state === STATE.cleaning ? STATE.dirty : STATE.free;
  const request = {
    source: { kind: "boskos" },
    owner,
    state: takenFrom,
    heldState: state,
  } as const;
  grantByName(tx, resource, request, Math.min(updatedAtMs, tx.nowMs));
}

function conflict({ id, owner }: HeldLease, count: number): Refused {
  return refuse(
    "IMPORT_CONFLICT",
    `the import would end ${count} lease(s) granted here, such as ${id} of "${owner}": release ` +
      "them, or run `paddock lease export --standby` first to allow it",
    { lease: id },
  );
}
