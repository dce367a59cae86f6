import { sumVectors } from "@paddock/resources";
import { POD_SLOTS } from "../names.ts";
import { counted, describeVector } from "../placement/obstacle.ts";
import type { Account } from "./account.ts";
import type { Supply } from "./supply.ts";
import type { NeedKind, SizingReason } from "./types.ts";

const NEEDS: Record<NeedKind, (count: number) => string> = {
  DRAIN: (count) => `${counted(count, "pod")} from drained nodes`,
  PENDING_PODS: (count) => counted(count, "pending pod"),
  DEMAND: (count) => `${counted(count, "piece")} of demand`,
  RESERVATION: (count) => counted(count, "unused reserved instance"),
  HEADROOM: (count) => `${counted(count, "chunk")} of headroom`,
  MIN_IDLE: (count) => `${counted(count, "shape")} to keep idle`,
};

/** What the pool was asked for, what it had to offer, and what it could not hold. */
export function reasonsOf(account: Account): SizingReason[] {
  const { supply, entries, unmet, ignored } = account;
  const reasons: SizingReason[] = [];
  for (const [kind, { wanted, addedNodes }] of entries) {
    if (wanted === 0) continue;
    const lacking = sumOf(unmet.filter((each) => each.kind === kind));
    const parts = [
      addedNodes > 0 && `add ${counted(addedNodes, "node")}`,
      lacking > 0 && `no room for ${lacking}`,
    ].filter(Boolean);
    const result = parts.join(", and ") || "no further node is needed";
    reasons.push({ reason: kind, message: `${NEEDS[kind](wanted)}: ${result}` });
  }
  for (const [why, pods] of ignored) {
    reasons.push({ reason: "IGNORED_PODS", message: `${counted(pods, "pending pod")} ${why}` });
  }

  const misfits = unmet.filter(({ obstacle }) => obstacle);
  if (misfits[0]) {
    const { ref, message } = misfits[0];
    const example = `${ref || "headroom"} ${message}`;
    const others = sumOf(misfits) > 1 ? `${sumOf(misfits)} cannot be helped by growing; ` : "";
    reasons.push({ reason: "UNPLACEABLE", message: others + example });
    if (!supply.hasShape) {
      reasons.push({
        reason: "NO_SHAPE",
        message: "the pool has no node to go by: declare its shape",
      });
    }
  }
  if (supply.added > 0 || misfits.length > 0) reasons.push(...overheadOf(supply));
  return [...reasons, ...stateOf(supply)];
}

function overheadOf(supply: Supply): SizingReason[] {
  const agents = supply.drafts()[0]?.agents ?? [];
  const overhead = new Map(sumVectors(agents.map(({ request }) => request)));
  overhead.delete(POD_SLOTS);
  if (overhead.size === 0) return [];
  const message = `DaemonSets take ${describeVector(overhead)} of each new node`;
  return [{ reason: "DAEMON_SETS", message }];
}

function stateOf({ snapshot: pool, booting, ordered }: Supply): SizingReason[] {
  const reasons: SizingReason[] = [];
  if (booting.length + ordered > 0) {
    const message = `${counted(booting.length, "node")} booting and ${ordered} on order count as room`;
    reasons.push({ reason: "BOOTING", message });
  }
  const { requestedAtMs = Infinity, bootstrapMs } = pool.pool;
  if (ordered > 0 && pool.snapshot.nowMs - requestedAtMs > bootstrapMs) {
    const message = `${counted(ordered, "node")} should have appeared by now: check the pool's provider`;
    reasons.push({ reason: "OVERDUE", message });
  }
  const [cordoned, broken] = [pool.nodesIn("cordoned").length, pool.nodesIn("broken").length];
  if (cordoned + broken > 0) {
    const message = `${counted(broken, "broken node")} and ${cordoned} cordoned count in the size, but not as room`;
    reasons.push({ reason: "UNUSABLE_NODES", message });
  }
  return reasons;
}

function sumOf(unmet: readonly { count: number }[]): number {
  return unmet.reduce((sum, { count }) => sum + count, 0);
}
