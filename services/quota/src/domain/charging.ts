// How charges follow the cluster. Growth is taken from any view; nothing is freed on the word of a
// view that may be older than the charge.
import { sameJson } from "@paddock/kube/json";
import { maxOfVectors } from "@paddock/resources";
import { byText } from "@paddock/store/memory";
import type { Ledger } from "./ledger.ts";
import { toAmounts, usageOf } from "./resources.ts";
import type { Amounts, Charge, Holder } from "./rows.ts";
import type { Transaction } from "./transaction.ts";

/** A pod, or a singleton's status, as the cluster stored it at one resourceVersion. */
export interface Sighting extends Holder {
  readonly amounts: Amounts;
  readonly version: string;
}

/** A resourceVersion is a whole number of any length. */
export function isNewer(version: string, than: string): boolean {
  return (version.length - than.length || byText(version, than)) > 0;
}

export function observe(tx: Transaction, sighting: Sighting): void {
  const { seen, reserved } = tx.ledger.charges.get(sighting.key) ?? {};
  if (seen && !isNewer(sighting.version, seen.version)) return;
  const settled = reserved && isNewer(sighting.version, reserved.baseVersion);
  record(tx, sighting, settled ? undefined : reserved);
}

/** Takes a sighting as the truth. One that changes nothing but the version costs no write. */
export function record(tx: Transaction, sighting: Sighting, reserved: Charge["reserved"]): void {
  const { key, namespace, name, traits, version } = sighting;
  const old = tx.ledger.charges.get(key);
  const amounts = traits === undefined ? withUncounted(tx.ledger, sighting) : sighting.amounts;
  if (!reserved && Object.keys(amounts).length === 0) return free(tx, key);
  const same =
    old?.seen &&
    old.reserved === reserved &&
    old.traits === traits &&
    sameJson(old.seen.amounts, amounts) &&
    !isNewer(old.seen.version, version);
  if (!same) put(tx, { key, namespace, name, traits, seen: { amounts, version }, reserved });
}

/** Holds `amounts` for a write that would replace `baseVersion`, beside any other that may land. */
export function reserve(tx: Transaction, holder: Holder, amounts: Amounts, baseVersion: string) {
  const { key, namespace, name, traits } = holder;
  const { seen, reserved: other } = tx.ledger.charges.get(key) ?? {};
  const reserved = {
    amounts: other ? toAmounts(maxOfVectors(usageOf(other.amounts), usageOf(amounts))) : amounts,
    baseVersion: other && isNewer(other.baseVersion, baseVersion) ? other.baseVersion : baseVersion,
    atMs: Math.max(tx.nowMs, other?.atMs ?? 0),
  };
  put(tx, { key, namespace, name, traits, seen, reserved });
}

export function free(tx: Transaction, key: string): void {
  const charge = tx.ledger.charges.get(key);
  if (!charge) return;
  tx.ledger.charges.delete(key);
  tx.touched.add(charge.namespace);
}

function put(tx: Transaction, charge: Charge): void {
  tx.ledger.charges.put(charge);
  tx.touched.add(charge.namespace);
}

/**
 * A singleton that was edited, deleted or has just been made says nothing of some resources. That
 * is not a count of zero, so those that are still limited keep their last count.
 */
function withUncounted(ledger: Ledger, { key, namespace, amounts }: Sighting): Amounts {
  const quotas = ledger.quotasOver(namespace);
  const kept = Object.entries(ledger.charges.get(key)?.seen?.amounts ?? {}).filter(
    ([resource]) =>
      !Object.hasOwn(amounts, resource) && quotas.some(({ hard }) => Object.hasOwn(hard, resource)),
  );
  const all = [...kept, ...Object.entries(amounts)];
  return Object.fromEntries(all.filter(([, amount]) => amount !== "0"));
}
