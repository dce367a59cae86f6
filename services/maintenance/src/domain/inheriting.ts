// A cordon that maintenance-controller set has no annotation of ours, and must still be lifted.
import { dig } from "@paddock/kube/json";
import type { ObjectMeta } from "@paddock/kube/objects";
import { type Profile, STATES } from "./config.ts";
import { holderFor, profileRef } from "./holding.ts";
import { DATA_ANNOTATION, FIELD_MANAGER } from "./keys.ts";
import type { Ledger } from "./ledger.ts";
import type { NodeView } from "./node.ts";
import { isEntering } from "./progress.ts";
import { cordons } from "./triggers/edit.ts";
import type { Trigger } from "./triggers/types.ts";

/** `controller` is this service or maintenance-controller, and `person` is `kubectl cordon`. */
export type CordonSetter = "controller" | "person" | "other";

/** Upstream's field manager is its binary's name, so it is known by the annotation that it writes. */
export function cordonSetter({ managedFields }: ObjectMeta): CordonSetter | undefined {
  const entry = managedFields?.find(({ fieldsV1 }) => dig(fieldsV1, "f:spec", "f:unschedulable"));
  if (!entry) return undefined;
  const writesData = dig(entry.fieldsV1, "f:metadata", "f:annotations", `f:${DATA_ANNOTATION}`);
  if (writesData || entry.manager === FIELD_MANAGER) return "controller";
  return entry.manager === "kubectl" ? "person" : "other";
}

/** The profiles for which the node's cordon was set, if it has one that names no owner. */
export function inheritedCordon(ledger: Ledger, node: NodeView, profiles: Profile[]): string[] {
  const { name, unschedulable, cordonedFor, cordonSetBy } = node;
  const isCertain = cordonSetBy === "controller";
  if (!unschedulable || cordonedFor.length > 0 || (cordonSetBy && !isCertain)) return [];
  // With no managed fields to tell, a cordon on a node that we have known all along is not ours.
  if (!isCertain && ledger.slots.get(name)) return [];
  const recorded = isCertain ? [] : (ledger.records.get(name)?.states ?? []);
  const candidates = profiles
    .filter(evicts)
    .filter((profile) => !recorded.some((seen) => seen.profile === profile.name));
  // Each owner keeps the node cordoned, so only those with the best claim are named.
  for (const owns of isCertain ? [isOut, isDraining, isUnderWay] : [isOut, mayBeDraining]) {
    const owners = candidates.filter((profile) => owns(node, profile));
    if (owners.length > 0) return owners.map((profile) => profileRef(profile.name));
  }
  return [];
}

function evicts({ states }: Profile): boolean {
  const chains = STATES.flatMap((state) => {
    const { enter, transitions } = states[state];
    return [enter, ...transitions.map(({ trigger }) => trigger)];
  });
  return chains.some((chain) => cordons(chain) || has(chain, "uncordon"));
}

function isOut(node: NodeView, profile: Profile): boolean {
  if (holderFor(node, profile, false)) return true;
  if (node.profiles.get(profile.name)?.current !== "maintenance-required") return false;
  const { operational, "maintenance-required": required } = profile.states;
  const waysIn = operational.transitions.filter(({ next }) => next === "maintenance-required");
  return cordons(required.enter) || waysIn.some(({ trigger }) => cordons(trigger));
}

/** Upstream saves the cordon of a transition's drain, and changes the state only once it ends. */
function isDraining(node: NodeView, { name, states }: Profile): boolean {
  const state = node.profiles.get(name)?.current;
  return !!state && states[state].transitions.some(({ trigger }) => has(trigger, "drain"));
}

function mayBeDraining(node: NodeView, profile: Profile): boolean {
  return isDraining(node, profile) && node.profiles.get(profile.name)?.current !== "operational";
}

function isUnderWay(node: NodeView, { name }: Profile): boolean {
  const record = node.profiles.get(name);
  return record !== undefined && (record.current !== "operational" || isEntering(record));
}

function has(chain: readonly Trigger[], kind: "drain" | "uncordon"): boolean {
  return chain.some(({ action }) => action.kind === kind);
}
