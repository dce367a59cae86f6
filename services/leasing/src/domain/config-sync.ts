import { sameJson } from "@paddock/kube/json";
import type { FleetConfig, Policy } from "./config.ts";
import { withGrace } from "./deadlines.ts";
import { defineType } from "./dynamic-types.ts";
import { discard } from "./ending.ts";
import { DEFAULT_POLICY, type Fleet } from "./fleet.ts";
import { putNodeType } from "./nodes.ts";
import type { NewResource, Resource } from "./resource.ts";
import { addResource, changeResource } from "./stocking.ts";
import { termsOf } from "./terms.ts";
import type { Transaction } from "./transaction.ts";

export interface SyncReport {
  /** Counts of the config's named resources. One that is held is removed once it is released. */
  readonly added: number;
  readonly removed: number;
  /** Names in the config that were passed over, because a node or the API has that name. */
  readonly skipped: readonly string[];
}

/** Makes the fleet match a config. Running it again changes nothing. */
export function syncConfig(tx: Transaction, config: FleetConfig): SyncReport {
  const before = configured(tx.fleet);
  syncNodeTypes(tx, config);
  const skipped = [...syncDynamicTypes(tx, config), ...syncResources(tx, config)];
  if (syncPolicies(tx, config)) {
    applyTerms(tx);
    tx.stirred.add(undefined);
  }
  const after = configured(tx.fleet);
  const added = [...after].filter((name) => !before.has(name)).length;
  return { added, removed: before.size + added - after.size, skipped };
}

function configured({ resources }: Fleet): Set<string> {
  const names = new Set<string>();
  for (const { name, origin, leaving } of resources.values()) {
    if (origin === "config" && !leaving) names.add(name);
  }
  return names;
}

/** The nodes themselves come from capacity. Those of a pool that is no longer mirrored go. */
function syncNodeTypes(tx: Transaction, { types }: FleetConfig): void {
  const { fleet } = tx;
  for (const { type } of fleet.nodeTypes.values()) {
    if (types.some(({ name, mirror }) => name === type && mirror)) continue;
    fleet.nodeTypes.delete(type);
    tx.shrunk.add(type);
  }
  for (const { name: type, mirror } of types) {
    const old = fleet.nodeTypes.get(type);
    if (mirror) putNodeType(tx, { ...(old?.pool === mirror.pool && old), type, ...mirror });
  }
  for (const { name } of [...fleet.resources.values()].filter(({ node }) => node)) {
    const old = fleet.resources.get(name);
    if (!old?.node) continue;
    if (fleet.nodeTypes.get(old.type)?.pool !== old.node.pool) dismiss(tx, old, undefined);
    else if (old.leaving)
      changeResource(tx, old, { leaving: undefined, updatedAtMs: old.updatedAtMs });
  }
}

function* syncDynamicTypes(tx: Transaction, { types }: FleetConfig): Generator<string> {
  const listed = new Set<string>();
  for (const { name, lifeCycle } of types) {
    if (!lifeCycle) continue;
    listed.add(name);
    if (tx.fleet.dynamicTypes.get(name)?.origin === "api") yield name;
    else defineType(tx, { name, origin: "config", lifeCycle });
  }
  for (const old of tx.fleet.dynamicTypes.values()) {
    if (old.origin === "config" && !listed.has(old.name))
      defineType(tx, { ...old, removing: true });
  }
}

function* syncResources(tx: Transaction, { types }: FleetConfig): Generator<string> {
  const listed = new Set<string>();
  for (const { name: type, resources } of types) {
    for (const { name, state, labels } of resources) {
      listed.add(name);
      const wanted: NewResource = { name, type, state, origin: "config", labels };
      const old = tx.fleet.resources.get(name);
      if (!old) addResource(tx, wanted);
      else if (old.origin === "api" || (old.node && !old.leaving)) yield name;
      else if (old.type !== type || old.node) dismiss(tx, old, wanted);
      else adopt(tx, old, { origin: "config", initialState: state, labels });
    }
  }
  const dropped = [...tx.fleet.resources.values()].filter(
    ({ name, origin, leaving, node }) =>
      (origin === "config" || (leaving && !node)) && !listed.has(name),
  );
  for (const { name } of dropped) dropFromConfig(tx, name);
}

function dropFromConfig(tx: Transaction, name: string): void {
  const old = tx.fleet.resources.get(name);
  if (!old) return;
  const dynamicType = tx.fleet.dynamicTypes.get(old.type);
  if (dynamicType?.origin === "config") {
    // As in Boskos, this is how a static type turns dynamic without losing its resources.
    const { initialState, labels } = dynamicType.lifeCycle;
    adopt(tx, old, { origin: "dynamic", initialState, labels });
  } else {
    dismiss(tx, old, undefined);
  }
}

/** Changes what the config decides, and keeps the state, holder, user data and age. */
function adopt(
  tx: Transaction,
  old: Resource,
  wanted: Pick<Resource, "origin" | "initialState" | "labels">,
): void {
  const { origin, initialState, labels } = old;
  if (!old.leaving && sameJson({ origin, initialState, labels }, wanted)) return;
  changeResource(tx, old, { ...wanted, leaving: undefined, updatedAtMs: old.updatedAtMs });
}

/** Removes a resource now or, if it is or may be held, when it is released. */
function dismiss(tx: Transaction, old: Resource, successor: NewResource | undefined): void {
  if (!old.holder && !tx.fleet.recovery) {
    discard(tx, old);
    if (successor) addResource(tx, successor);
  } else if (!sameJson(old.leaving, { successor })) {
    changeResource(tx, old, { leaving: { successor }, updatedAtMs: old.updatedAtMs });
  }
}

/** Returns whether any changed. */
function syncPolicies(tx: Transaction, { defaults, types }: FleetConfig): boolean {
  const { fleet } = tx;
  const wanted = new Map<string, Policy>(types.map(({ name, policy }) => [name, policy]));
  wanted.set(DEFAULT_POLICY, defaults);
  let changed = false;
  for (const [type, policy] of wanted) {
    if (sameJson(fleet.policies.get(type)?.policy, policy)) continue;
    fleet.policies.put({ type, policy });
    changed = true;
  }
  for (const { type } of fleet.policies.values()) {
    if (wanted.has(type) || isWindingDown(fleet, type)) continue;
    fleet.policies.delete(type);
    changed = true;
  }
  return changed;
}

/** A dropped type keeps its policy for what the config made, which may yet need tearing down. */
function isWindingDown(fleet: Fleet, type: string): boolean {
  if (fleet.dynamicTypes.get(type)?.origin === "config") return true;
  return [...fleet.matching({ type, count: 1 })].some(({ leaving }) => leaving);
}

/** Turning reaping on must reach the holders that are already silent, and turning it off too. */
function applyTerms(tx: Transaction): void {
  for (const lease of tx.fleet.leases.values()) {
    if (lease.phase !== "held" || lease.source.kind !== "boskos") continue;
    const heardAtMs = Math.max(
      ...lease.resources.map(({ name }) => tx.fleet.resource(name).updatedAtMs),
    );
    const { ttlMs, expiresAtMs } = termsOf(tx.fleet, lease, lease, heardAtMs);
    if (ttlMs !== lease.ttlMs) tx.fleet.leases.put(withGrace(tx, { ...lease, ttlMs, expiresAtMs }));
  }
}
