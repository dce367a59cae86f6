// The cluster can say what a backup missed of pods and objects, but only their owners can of claims.
import type { Vector } from "@paddock/resources";
import type { Pending } from "./judging.ts";
import { type Ledger, limitsOf } from "./ledger.ts";
import { amountFor } from "./resources.ts";
import type { QuotaRow } from "./rows.ts";

const WINDOW = "recovery-window";

/** Times the owners' window. It runs only while they can put claims, and starts afresh if not. */
export function hasRecovered(
  { marks, synced }: Ledger,
  { nowMs, afterOutage }: { readonly nowMs: number; readonly afterOutage: boolean },
  windowMs: number,
): boolean {
  if (!synced || afterOutage) marks.delete(WINDOW);
  if (!synced) return false;
  const openedAtMs = marks.get(WINDOW)?.atMs;
  if (openedAtMs === undefined) marks.put({ name: WINDOW, atMs: nowMs });
  if (nowMs < (openedAtMs ?? nowMs) + windowMs) return false;
  marks.delete(WINDOW);
  return true;
}

/** Whether the quota could refuse this growth, were it fuller than the ledger knows. */
export function binds(quota: QuotaRow, growth: Vector): boolean {
  return !quota.audit && [...limitsOf(quota)].some(([name]) => amountFor(growth, name) > 0n);
}

export function awaitingClaims(namespace: string): Pending {
  const message =
    "the quota ledger was restored from a backup, and waits for owners to put their claims again";
  return { reason: "RECOVERING", message, namespace };
}
