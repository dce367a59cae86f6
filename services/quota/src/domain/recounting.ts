// Checks charges against a consistent read of the cluster. That is how a namespace is first counted,
// how a reservation lapses, and how drift is repaired.
import { free, isNewer, observe, record, type Sighting } from "./charging.ts";
import type { Ledger } from "./ledger.ts";
import type { Charge } from "./rows.ts";
import type { Transaction } from "./transaction.ts";

export type Source = "pods" | "singletons";

/** What the ledger held before a read was sent. Only that can be older than the read. */
export interface Baseline {
  readonly charges: ReadonlyMap<string, Charge>;
  /** A write that was admitted by then had been stored or given up before the read was sent. */
  readonly lapsedByMs: number;
}

export interface Repairs {
  /** Reservations whose write never came. */
  lapsed: number;
  /** Charges that the cluster had contradicted. */
  corrected: number;
}

export function sourceOf({ traits }: Charge): Source {
  return traits === undefined ? "singletons" : "pods";
}

export function baselineOf(
  ledger: Ledger,
  source: Source,
  namespaces: Iterable<string>,
  lapsedByMs: number,
): Baseline {
  const charges = new Map<string, Charge>();
  for (const namespace of namespaces) {
    for (const charge of ledger.chargesIn(namespace)) {
      if (sourceOf(charge) === source) charges.set(charge.key, charge);
    }
  }
  return { charges, lapsedByMs };
}

/** `found` is all that the read found in the namespace. */
export function recount(
  tx: Transaction,
  { charges: before, lapsedByMs }: Baseline,
  namespace: string,
  found: readonly Sighting[],
): Repairs {
  const { ledger } = tx;
  const repairs = { lapsed: 0, corrected: 0 };
  const unread = new Map(found.map((sighting) => [sighting.key, sighting]));
  const older = [...ledger.chargesIn(namespace)].filter((each) => before.get(each.key) === each);
  for (const charge of older) {
    const { key, name, seen, reserved } = charge;
    const sighting = unread.get(key);
    unread.delete(key);
    const settled = reserved && sighting && isNewer(sighting.version, reserved.baseVersion);
    const lapsed = reserved && !settled && reserved.atMs <= lapsedByMs;
    const open = settled || lapsed ? undefined : reserved;

    if (sighting) {
      record(tx, sighting, open);
    } else if (sourceOf(charge) === "singletons" && !isDeleted(ledger, namespace)) {
      // The objects outlive the singleton that counted them.
      record(tx, { key, namespace, name, amounts: {}, version: seen?.version ?? "" }, open);
    } else if (seen || !open) {
      free(tx, key);
    }
    if (lapsed) repairs.lapsed++;
    else if (!reserved && ledger.charges.get(key) !== charge) repairs.corrected++;
  }
  for (const sighting of unread.values()) observe(tx, sighting);
  return repairs;
}

export function markCounted({ ledger }: Transaction, namespace: string): void {
  const row = ledger.namespaces.get(namespace);
  if (row && !row.counted) ledger.namespaces.put({ ...row, counted: true });
}

export function finishCounting(tx: Transaction, key: string): void {
  const old = tx.ledger.quotas.get(key);
  if (!old?.counting) return;
  const quota = { ...old, counting: false };
  tx.ledger.quotas.put(quota);
  tx.emit({ entity: "quota", verb: "updated", quota });
}

/** The ledger follows only the namespaces that are under a quota, and writes that are under way. */
export function forgetIfUnlimited(tx: Transaction, namespace: string, lapsedByMs: number): void {
  const { ledger } = tx;
  if (ledger.isLimited(namespace)) return;
  for (const { key, reserved } of ledger.chargesIn(namespace)) {
    if (!reserved || reserved.atMs <= lapsedByMs) free(tx, key);
  }
  const row = ledger.namespaces.get(namespace);
  if (row?.counted) ledger.namespaces.put({ ...row, counted: false });
}

export function isDeleted(ledger: Ledger, namespace: string): boolean {
  return (ledger.namespaces.get(namespace)?.phase ?? "deleted") === "deleted";
}
