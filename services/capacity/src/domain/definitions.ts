// The API's changes to pools, machine types and reservations.
import type { CapacityGroup, MachineType } from "@paddock/capacity-model";
import { sameJson } from "@paddock/kube/json";
import { groupOfRow, machineTypeOfRow } from "./catalog.ts";
import { LIMITS } from "./limits.ts";
import { recordPool } from "./recording.ts";
import {
  etagMismatch,
  limitExceeded,
  managedElsewhere,
  poolNotDefined,
  poolNotFound,
  refuse,
  type Refused,
} from "./refusals.ts";
import { pairKey } from "./registry.ts";
import type { MachineTypeRow, PoolSpec, ReservationRow } from "./rows.ts";
import { targetKey, targetRef } from "./targets.ts";
import type { Transaction } from "./transaction.ts";

export function createPool(tx: Transaction, name: string, spec: PoolSpec): Refused | undefined {
  const { origin } = tx.picture().catalog.pools.get(name) ?? {};
  if (origin === "api") {
    return refuse("ALREADY_EXISTS", `pool "${name}" is already defined: update it`, { pool: name });
  }
  if (tx.registry.pools.size >= LIMITS.pools) return limitExceeded("pools", LIMITS.pools);
  return managedElsewhere(`pool "${name}"`, origin) ?? storePool(tx, name, spec);
}

/** `change` has a key for each field that it replaces, undefined or not. */
export function updatePool(
  tx: Transaction,
  { name, etag }: { name: string; etag: string },
  change: PoolSpec,
): Refused | undefined {
  const entry = tx.picture().entries.get(name);
  const row = tx.registry.pools.get(name);
  if (!entry) return poolNotFound(name);
  const elsewhere = managedElsewhere(`pool "${name}"`, entry.origin);
  if (elsewhere || !row) return elsewhere ?? poolNotDefined(name);
  const mismatch = etagMismatch(`pool "${name}"`, etag, entry.pool.version);
  if (mismatch) return mismatch;
  const spec = { ...row.spec, ...change };
  return sameJson(spec, row.spec) ? undefined : storePool(tx, name, spec);
}

/** A definition that the config file hides can be deleted too. */
export function deletePool(tx: Transaction, name: string, etag: string): Refused | undefined {
  const entry = tx.picture().entries.get(name);
  if (!entry) return poolNotFound(name);
  if (!tx.registry.pools.get(name)) {
    return managedElsewhere(`pool "${name}"`, entry.origin) ?? poolNotDefined(name);
  }
  const mismatch = etagMismatch(`pool "${name}"`, etag, entry.pool.version);
  if (mismatch) return mismatch;
  tx.registry.pools.delete(name);
  recordPool(tx, tx.picture(), name);
  return undefined;
}

function storePool(tx: Transaction, name: string, spec: PoolSpec): Refused | undefined {
  const { target } = spec;
  const other = tx.picture().catalog.poolWithTarget(targetKey(target)) ?? name;
  if (target && other !== name) {
    const message = `pool "${other}" already has the target ${targetRef(target)}: choose another`;
    return refuse("TARGET_IN_USE", message, { pool: other });
  }
  tx.registry.pools.put({ name, version: tx.nextVersion(), spec });
  recordPool(tx, tx.picture(), name);
  return undefined;
}

export function putMachineType(
  tx: Transaction,
  row: MachineTypeRow,
  etag: string,
): MachineType | Refused {
  const { machineTypes } = tx.registry;
  const { catalog, surroundings } = tx.picture();
  const { definition, origin } = catalog.machineTypes.get(row.name) ?? {};
  const what = `machine type "${row.name}"`;
  const machineType = machineTypeOfRow(row);
  const current = definition && surroundings.etagOf(definition);
  const refused = managedElsewhere(what, origin) ?? etagMismatch(what, etag, current);
  if (refused || current === surroundings.etagOf(machineType)) return refused ?? machineType;
  if (!definition && machineTypes.size >= LIMITS.machineTypes) {
    return limitExceeded("machine types", LIMITS.machineTypes);
  }
  machineTypes.put(row);
  tx.emit({ type: definition ? "machine_type.updated" : "machine_type.created", machineType });
  return machineType;
}

export function deleteMachineType(
  tx: Transaction,
  name: string,
  etag: string,
): Refused | undefined {
  const { catalog, surroundings } = tx.picture();
  const what = `machine type "${name}"`;
  const row = tx.registry.machineTypes.get(name);
  if (!row) {
    const elsewhere = managedElsewhere(what, catalog.machineTypes.get(name)?.origin);
    return elsewhere ?? refuse("MACHINE_TYPE_NOT_FOUND", `there is no ${what}: list them`);
  }
  const machineType = machineTypeOfRow(row);
  const mismatch = etagMismatch(what, etag, surroundings.etagOf(machineType));
  if (mismatch) return mismatch;
  tx.registry.machineTypes.delete(name);
  tx.emit({ type: "machine_type.deleted", machineType });
  return undefined;
}

export function putReservation(
  tx: Transaction,
  row: ReservationRow,
  etag: string,
): CapacityGroup | Refused {
  const { reservations } = tx.registry;
  const { catalog, entries, surroundings } = tx.picture();
  const { definition, origin } = catalog.groups.get(pairKey(row.pool, row.name))?.[0] ?? {};
  const what = reservationTitle(row);
  const group = groupOfRow(row);
  if (!entries.has(row.pool)) return poolNotFound(row.pool);
  const current = definition && surroundings.etagOf(definition);
  const refused = managedElsewhere(what, origin) ?? etagMismatch(what, etag, current);
  if (refused || current === surroundings.etagOf(group)) return refused ?? group;
  if (!definition && reservations.size >= LIMITS.reservations) {
    return limitExceeded("reservations", LIMITS.reservations);
  }
  reservations.put(row);
  tx.emit({ type: definition ? "reservation.updated" : "reservation.created", group });
  return group;
}

export function deleteReservation(
  tx: Transaction,
  wanted: { pool: string; name: string; etag: string },
): Refused | undefined {
  const { catalog, surroundings } = tx.picture();
  const key = pairKey(wanted.pool, wanted.name);
  const what = reservationTitle(wanted);
  const row = tx.registry.reservations.get(key);
  if (!row) {
    const elsewhere = managedElsewhere(what, catalog.groups.get(key)?.[0]?.origin);
    const message = `there is no ${what}: \`paddock capacity reservations\` lists them`;
    return elsewhere ?? refuse("RESERVATION_NOT_FOUND", message);
  }
  const group = groupOfRow(row);
  const mismatch = etagMismatch(what, wanted.etag, surroundings.etagOf(group));
  if (mismatch) return mismatch;
  tx.registry.reservations.delete(key);
  tx.emit({ type: "reservation.deleted", group });
  return undefined;
}

function reservationTitle({ pool, name }: { pool: string; name: string }): string {
  return `reservation "${name}" of pool "${pool}"`;
}
