// After a restore the store is behind the cluster. The Nodes say who has them out of service now,
// but not what work was done, so whatever is in doubt waits for a person.
import { PADDOCK } from "@paddock/runtime/cause";
import { pendingClearances } from "./gates/clearance.ts";
import { holderFor } from "./holding.ts";
import type { Transaction } from "./ledger.ts";
import { type NodeView, profilesOf } from "./node.ts";
import { observe } from "./records.ts";
import { recordFailure } from "./requests/holds.ts";
import { type Hold, OUT_OF_SERVICE, type Request, RESTORED } from "./requests/request.ts";
import { notStarted } from "./requests/rollout.ts";
import { enter, settle, updateRequest } from "./requests/settle.ts";
import { DEFAULT_DRAIN, submit } from "./requests/submit.ts";
import { type Holder, holderRef, type Slot } from "./rows.ts";
import { joinSlot, release } from "./slots.ts";
import type { World } from "./world.ts";

const REQUEST_REF = /^request\/([\w-]{1,128})$/;

const BACK_IN_SERVICE = {
  reason: RESTORED,
  message: "it was returned after the backup, so how its work ended is not known",
};
const FOUND_CORDONED = {
  reason: RESTORED,
  message: "it was cordoned after the backup, so whether it is drained or worked on is not known",
};

/** The nodes that are cordoned for each request, by its id. */
export function cordonsByRequest({ fleet }: Pick<World, "fleet">): Map<string, NodeView[]> {
  const cordons = new Map<string, NodeView[]>();
  for (const node of fleet.unavailable()) {
    for (const ref of node.cordonedFor) {
      const [, id] = REQUEST_REF.exec(ref) ?? [];
      if (id !== undefined) cordons.set(id, [...(cordons.get(id) ?? []), node]);
    }
  }
  return cordons;
}

/** `ended` has the requests in the history, whose ids cannot be used again. */
export function recover(tx: Transaction, world: World, ended: ReadonlySet<string>): void {
  const { book, slots, clearances } = tx.ledger;
  const cordons = cordonsByRequest(world);
  for (const [id, nodes] of cordons) {
    if (!book.requests.get(id) && !ended.has(id)) standIn(tx, id, nodes);
  }
  for (const request of Array.from(book.requests.values())) pauseInDoubt(tx, request);
  for (const [id, nodes] of cordons) for (const node of nodes) adopt(tx, id, node);
  for (const slot of Array.from(slots.values())) dropStaleHolders(tx, world, slot);
  for (const node of world.fleet.nodes()) {
    if (node.cordonedFor.length + node.progress.size > 0) observe(tx, world, node);
  }

  // What the neighbours granted before the backup, they may have given to someone else since.
  for (const { node } of pendingClearances(world)) clearances.delete(node);
  for (const each of Array.from(clearances.values())) clearances.put({ ...each, lease: undefined });
}

/** A request that was made after the backup is lost, and its cordons need an owner to lift them. */
function standIn(tx: Transaction, id: string, nodes: readonly NodeView[]): void {
  const maxUnavailable = { count: nodes.length };
  submit(tx, {
    id,
    nodes: nodes.map(({ name }) => name),
    owner: PADDOCK.caller.name,
    reason: "found after a restore: the backup is older than this request",
    selector: "",
    fingerprint: id,
    drain: DEFAULT_DRAIN,
    rollout: { maxUnavailable, canary: 0, growth: 1, soakMs: 0, maxFailures: 1, onFailure: "keep" },
    needsApproval: false,
    ...PADDOCK,
  });
}

function pauseInDoubt(tx: Transaction, request: Request): void {
  if (request.cancellation || notStarted(tx.book.progress(request.id)) === 0) return;
  const message = "paused by a restore, since it may have gone on or ended after the backup";
  const pause = { reason: RESTORED, message, caller: PADDOCK.caller, atMs: tx.nowMs } as const;
  updateRequest(tx, "paused", { ...request, pause });
}

function adopt(tx: Transaction, id: string, node: NodeView): void {
  const hold = tx.book.get(id, node.name);
  if (!hold || OUT_OF_SERVICE.includes(hold.phase)) return;
  const { wave, cancellation } = tx.book.requestOf(hold);
  joinSlot(tx, node, { kind: "request", name: id, counted: true }, "adopted");
  const started: Hold = { ...hold, wave: wave.number };
  if (cancellation) enter(tx, started, "returning");
  else recordFailure(tx, started, { failure: FOUND_CORDONED, phase: "quarantined" });
  settle(tx, id);
}

/** A slot lets its node past the budgets, so one that is out of date must go before any pass. */
function dropStaleHolders(tx: Transaction, { fleet, config }: World, slot: Slot): void {
  const node = fleet.get(slot.node);
  if (!node) return;
  const isStale = (holder: Holder): boolean => {
    if (holder.kind === "request") return !node.cordonedFor.includes(holderRef(holder));
    const profile = profilesOf(node, config).find(({ name }) => name === holder.name);
    return !!profile && node.corruption === undefined && !holderFor(node, profile, false);
  };
  const leaving = slot.holders.filter(isStale);
  for (const { kind, name } of leaving) {
    const hold = kind === "request" ? tx.book.get(name, node.name) : undefined;
    if (!hold || hold.phase === "returning") continue;
    recordFailure(tx, hold, { failure: BACK_IN_SERVICE, phase: "returning" });
  }
  if (leaving.length > 0) release(tx, node.name, { leaving, uncounted: [] });
}
