// Claims come before the slot, so budgets alone would let every waiting node take them. A node has
// its turn only if there would still be room once the nodes before it had their slots.
import type { Blocker } from "@paddock/runtime/cause";
import { budgetBlocker, shareDomain } from "../budgets.ts";
import { evaluateChain, mentions } from "../checks/chain.ts";
import type { Admission } from "../admission.ts";
import type { NodeView } from "../node.ts";
import { roomIn } from "../requests/rollout.ts";
import type { Holder } from "../rows.ts";
import { holderIn } from "../slots.ts";
import { FleetForChecks, type World } from "../world.ts";
import { type Clearance, isGrowing, pendingClearances } from "./clearance.ts";

/** `ahead` is on its way to a slot. The others wait for a holder or for room, and let it pass. */
export type Rank = "ahead" | "next" | "queued" | "short";

export interface Contender extends Pick<Holder, "kind" | "name"> {
  /** A profile's. */
  readonly admission?: Admission | undefined;
}

export function rankOf({ approach, lease, short }: Clearance): Rank {
  if (short) return "short";
  if (approach === "try" || lease?.granted) return "ahead";
  return approach === "next" ? "next" : "queued";
}

/** The clearances that come before the node's own, or before the one that it would open. */
export function rivalsOf(world: World, node: string, leased: boolean): Clearance[] {
  const own = world.ledger.clearances.get(node);
  const rank = own ? rankOf(own) : leased ? "next" : "ahead";
  return pendingClearances(world).filter((other) => {
    const theirs = rankOf(other);
    if (theirs === rank) return !own || isOlder(other, own);
    // A notice is not withdrawn for a try that may come to nothing.
    if (rank === "queued") return isGrowing(other);
    return rank === "short" || (rank === "next" && theirs !== "short");
  });
}

/** The world as it would be if the rivals had their slots. */
export function outlook(world: World, rivals: readonly Clearance[]): World {
  if (rivals.length === 0) return world;
  const { ledger, fleet, config, nowMs, links } = world;
  const expected = rivals.flatMap(({ node }) => fleet.get(node) ?? []);
  return { ledger, fleet, config, nowMs, links, expected };
}

export function turnBlocker(
  world: World,
  node: NodeView,
  contender: Contender,
  leased: boolean,
): Blocker | undefined {
  const rivals = rivalsOf(world, node.name, leased);
  const rival = rivals.length > 0 && rivalFor(outlook(world, rivals), node, contender, rivals);
  return rival ? behind(rival) : undefined;
}

/**
 * For a node whose last try came to nothing. Enough of those, trying in turn, would never leave the
 * room unused for long enough that a holder gets notice.
 */
export function noticeBlocker(world: World): Blocker | undefined {
  const next = pendingClearances(world).find((clearance) => rankOf(clearance) === "next");
  return next && behind(next.node);
}

function behind(rival: string): Blocker {
  const message = `other nodes are next for the room that is left, such as ${rival}`;
  return { reason: "TURN", message, ref: `node/${rival}` };
}

function rivalFor(
  world: World,
  node: NodeView,
  contender: Contender,
  rivals: readonly Clearance[],
): string | undefined {
  const { kind, name, admission } = contender;
  const fellows = rivals.filter(({ applicants }) => holderIn(applicants, contender));
  const { book } = world.ledger;
  const request = kind === "request" ? book.requests.get(name) : undefined;
  if (request && fellows.length >= roomIn(book, request)) return fellows[0]?.node;
  const any = (fellows[0] ?? rivals[0])?.node;
  if (admission?.check && mentions(admission.check, "maxMaintenance")) {
    const context = { ...admission.context, fleet: new FleetForChecks(world, node) };
    if (!evaluateChain(admission.check, context).passed) return any;
  }
  if (!budgetBlocker(world, node)) return undefined;
  return world.expected?.find((other) => shareDomain(world, node, other))?.name ?? any;
}

function isOlder(a: Clearance, b: Clearance): boolean {
  return a.openedAtMs === b.openedAtMs ? a.name < b.name : a.openedAtMs < b.openedAtMs;
}
