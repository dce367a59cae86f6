import type { ClusterNode } from "@paddock/capacity-model";
import { isIdle } from "@paddock/capacity-model/internal";
import { type Blocker, PADDOCK } from "@paddock/runtime/cause";
import type { Picture } from "./picture.ts";
import { type Refused, viewStale } from "./refusals.ts";
import { refOfClaim, type Registry } from "./registry.ts";
import { type Claim, isOpen, type Pin, type Texts } from "./rows.ts";
import type { Verdict } from "./verdict.ts";

export const LEASE_TAINT = "paddock.dev/lease";
/** The annotation with the id of the installation that put a node's lease taint. */
export const TAINTED_BY = "paddock.dev/lease-taint-by";

/** The owner of the pins that stand in for those that a backup lacks. No caller has this name. */
export const ADOPTER = PADDOCK.caller.name;

/** How long after a shrink this replica's view may still lack the marks on its nodes. */
const VIEW_LAG_MS = 90_000;

/** `earlier` is the same claim from a call that did not get to confirm it. */
export function decidePin(picture: Picture, pin: Pin, earlier?: Claim): Verdict | Refused {
  const { staleness, cluster } = picture.surroundings;
  if (pin.holder && staleness) return viewStale(staleness.message);
  const node = cluster.nodes.get(pin.node);
  if (!node || ![node.uid, ""].includes(pin.nodeUid)) {
    return { kind: "refused", blocker: pinBlocker("NODE_NOT_FOUND", pin.node) };
  }
  const subject = { pin: { ...pin, nodeUid: node.uid } };
  // Its holder has the node already, and may well run pods on it.
  const held = picture.registry.exclusivePinOn(node);
  const adopted = held?.owner === ADOPTER ? held.pin?.holder : undefined;
  const returning = held ? adopted : foreignHolder(picture.registry, node);
  if (returning === pin.holder) return { kind: "granted", subject, replaces: held };

  const leaving = picture.snapshot.classOf(node) === "leaving" || isChosenToGo(picture, node);
  const blocker = leaving
    ? pinBlocker("NODE_LEAVING", node.name)
    : pin.holder
      ? whyNotExclusive(picture, node, earlier)
      : undefined;
  if (blocker) return { kind: "refused", blocker };
  return { kind: pin.holder ? "unconfirmed" : "granted", subject };
}

const PROBLEMS = {
  NODE_NOT_FOUND: "is unknown, or has been replaced",
  NODE_LEAVING: "is on its way out of the cluster",
  NODE_UNSCHEDULABLE: "is cordoned or not ready",
  NODE_IN_USE: "runs workload pods",
  NODE_PINNED: `has the taint ${LEASE_TAINT} from another installation: remove it if that is gone`,
} as const;

export function pinBlocker(reason: keyof typeof PROBLEMS, node: string): Blocker {
  return { reason, message: `node ${node} ${PROBLEMS[reason]}`, ref: `node/${node}` };
}

export function pinnedBlocker(node: string, pin: Claim): Blocker {
  const ref = refOfClaim(pin);
  return { reason: "NODE_PINNED", message: `node ${node} is held for ${ref}`, ref };
}

export function leaseHolder({ taints }: ClusterNode): string | undefined {
  return taints.find(({ key }) => key === LEASE_TAINT)?.value || undefined;
}

/** Whether another installation put the taint of a node with these annotations. */
export function isForeign(installation: string, annotations: Texts | undefined): boolean {
  return (annotations?.[TAINTED_BY] ?? installation) !== installation;
}

export function foreignHolder({ installation }: Registry, node: ClusterNode): string | undefined {
  return isForeign(installation.id, node.annotations) ? leaseHolder(node) : undefined;
}

/** The nodes whose lease taints, as the view has them, are not those of their exclusive pins. */
export function mistaintedNodes({ registry, snapshot }: Picture): string[] {
  const wrong: string[] = [];
  for (const node of snapshot.cluster.nodes.values()) {
    const wanted = registry.exclusivePinOn(node)?.pin?.holder;
    const foreign = foreignHolder(registry, node);
    // Another's taint is left alone, unless its holder has moved here.
    if (foreign) {
      if (foreign === wanted) wrong.push(node.name);
      continue;
    }
    const taints = node.taints.filter(({ key }) => key === LEASE_TAINT);
    const right = taints.every(({ value, effect }) => value === wanted && effect === "NoSchedule");
    if (!right || (wanted && taints.length === 0)) wrong.push(node.name);
  }
  return wrong;
}

/** Whether a shrink has taken the node. Its pool's definition may have changed since. */
export function isChosenToGo({ registry, nowMs }: Picture, node: ClusterNode): boolean {
  return [...registry.resizes.values()].some(
    (resize) =>
      (isOpen(resize) || (resize.phase === "done" && nowMs - resize.phaseAtMs < VIEW_LAG_MS)) &&
      resize.nodes.some(({ uid }) => uid === node.uid),
  );
}

function whyNotExclusive(
  { registry, snapshot }: Picture,
  node: ClusterNode,
  earlier: Claim | undefined,
): Blocker | undefined {
  const drain = registry.grantedDrainOf(node.name);
  if (drain) {
    const ref = refOfClaim(drain);
    return { reason: "NODE_DRAINING", message: `node ${node.name} is drained for ${ref}`, ref };
  }
  const other = registry.exclusivePinOn(node);
  if (other && other !== earlier) return pinnedBlocker(node.name, other);
  if (foreignHolder(registry, node)) return pinBlocker("NODE_PINNED", node.name);
  if (snapshot.classOf(node) !== "active") return pinBlocker("NODE_UNSCHEDULABLE", node.name);
  return isIdle(node) ? undefined : pinBlocker("NODE_IN_USE", node.name);
}
