import { whatIf } from "@paddock/capacity-model";
import type { Blocker } from "@paddock/runtime/cause";
import { spokenFor } from "./needs.ts";
import type { Picture } from "./picture.ts";
import { isChosenToGo, pinBlocker, pinnedBlocker } from "./pins.ts";
import { viewStale } from "./refusals.ts";
import type { Drain } from "./rows.ts";
import { whyNotScaled } from "./scaling.ts";
import type { Shortfall, Verdict } from "./verdict.ts";

const MOST_PODS_NAMED = 5;

export function decideDrain(picture: Picture, asked: Drain): Verdict {
  const { registry, snapshot, surroundings } = picture;
  const node = snapshot.cluster.nodes.get(asked.node);
  const subject = { drain: { ...asked, pool: node ? snapshot.poolOf(node).name : "" } };
  // A node that the view lacks may be unreadable, or too new for this replica.
  const pin = registry.exclusivePinOn(node ?? { name: asked.node });
  if (pin) return { kind: "refused", blocker: pinnedBlocker(asked.node, pin) };
  if (node && isChosenToGo(picture, node)) {
    return { kind: "refused", blocker: pinBlocker("NODE_LEAVING", node.name) };
  }
  if (asked.allowPending) return { kind: "granted", subject };
  if (surroundings.staleness) {
    const { reason, message } = viewStale(surroundings.staleness.message);
    return { kind: "refused", blocker: { reason, message, ref: `node/${asked.node}` } };
  }
  if (!node) return { kind: "granted", subject };
  const options = { admitted: spokenFor(picture), excludeUnowned: true, afterPending: true };
  const { unplaced } = whatIf(snapshot, [node.name], options);
  return unplaced.length === 0
    ? { kind: "granted", subject }
    : { kind: "short", subject, unplaced };
}

/** `picture` must count the drain as demand already. */
export function explainShortfall(picture: Picture, { subject, unplaced }: Shortfall): Blocker {
  const { node, pool } = subject.drain;
  const names = unplaced.slice(0, MOST_PODS_NAMED).map(({ pod }) => pod.key);
  const more = unplaced.length - names.length;
  const pods = names.join(", ") + (more > 0 ? ` and ${more} more` : "");
  const problem = `draining node ${node} would leave no room for ${pods}`;
  const homes = new Set(unplaced.map(({ pod }) => pod.nodeName));
  const outlooks = picture.sizing.drains.filter((drain) => homes.has(drain.node));
  const awaits = outlooks.flatMap((outlook) => outlook.awaits);
  const [awaited] = awaits;
  const why =
    outlooks.flatMap((outlook) => outlook.unplaced)[0]?.message ??
    awaits.flatMap((name) => whyNoGrowth(picture, name) ?? [])[0];
  if (why === undefined && awaited !== undefined) {
    const message = `${problem}, so pool "${awaited}" grows first`;
    return { reason: "POOL_GROWING", message, ref: `pool/${awaited}` };
  }
  const message = `${problem}, and the pool cannot grow to hold them (${why ?? unplaced[0]?.message}): make room, or pass --allow-pending`;
  return { reason: "NO_ROOM", message, ref: `pool/${pool}` };
}

/** Nodes that are on their way need no further growth, whoever asked for them. */
function whyNoGrowth(picture: Picture, pool: string): string | undefined {
  const entry = picture.entries.get(pool);
  const adds = picture.sizing.pools.some((each) => each.pool === pool && each.addNodes > 0);
  return entry && adds ? whyNotScaled(picture, entry, true)?.message : undefined;
}
