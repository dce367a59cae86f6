// Brings the cluster's namespaces and quotas into the ledger. Whatever the cluster says, the ledger
// stays a forest, and nobody is freed from a limit by a broken or vanished parent.
import { sameJson } from "@paddock/kube/json";
import { formatQuantity, parseQuantity, ResourceError } from "@paddock/resources";
import { byText } from "@paddock/store/memory";
import type { Quantities, QuotaSpec } from "./hierarchy/objects.ts";
import { type Ledger, termsOf } from "./ledger.ts";
import { type Amounts, type NamespaceRow, objectsOf, quotaKey, type QuotaRow } from "./rows.ts";
import { scopingOf } from "./scopes.ts";
import { deleteQuota } from "./settling.ts";
import type { Transaction } from "./transaction.ts";

export interface NamespaceFacts {
  readonly name: string;
  readonly uid: string;
  /** The one that the cluster names, whether or not it exists. */
  readonly parent?: string | undefined;
  readonly terminating: boolean;
}

export interface QuotaFacts {
  readonly namespace: string;
  readonly name: string;
  readonly spec: QuotaSpec;
  readonly audit: boolean;
}

export interface ClusterChanges {
  readonly namespaces?: readonly NamespaceFacts[];
  readonly goneNamespaces?: readonly string[];
  readonly quotas?: readonly QuotaFacts[];
  readonly goneQuotas?: readonly { readonly namespace: string; readonly name: string }[];
  /** This is everything, so what it does not name is gone. */
  readonly complete?: boolean;
}

const PLACED = { wantedParent: undefined, inherited: undefined };

export function mirror(tx: Transaction, changes: ClusterChanges): void {
  const { ledger } = tx;
  const { namespaces = [], quotas = [], complete } = changes;
  const { goneNamespaces = [], goneQuotas = [] } = complete
    ? missingFrom(ledger, changes)
    : changes;

  const present = new Set(namespaces.map(({ name }) => name));
  for (const name of goneNamespaces) if (!present.has(name)) removeNamespace(tx, name);
  // Rows come before links, since a child may be listed before its parent.
  const created = new Set(namespaces.filter((facts) => putNamespace(tx, facts)).map(nameOf));
  for (const facts of namespaces) placeAsNamed(tx, facts, created);
  retryMisplaced(tx, created);
  for (const namespace of created) {
    const parent = ledger.namespaces.get(namespace)?.parent;
    tx.emit({ entity: "namespace", verb: "created", namespace, parent });
  }

  for (const gone of goneQuotas) removeQuota(tx, quotaKey(gone));
  for (const facts of quotas) putQuota(tx, facts);
  // An orphan may have been held back only by a quota that has just gone.
  if (goneQuotas.length > 0) retryMisplaced(tx, new Set());
}

/** Whether the ledger has a living namespace just where the cluster does. */
export function isMirrored(ledger: Ledger, facts: NamespaceFacts): boolean {
  const row = ledger.namespaces.get(facts.name);
  if (row?.phase !== "active" || row.wantedParent !== undefined || facts.terminating) return false;
  return row.uid === facts.uid && row.parent === facts.parent;
}

export function quotaFrom({ namespace, name, spec, audit }: QuotaFacts): QuotaRow {
  const { scopes, scopeSelector } = scopingOf(spec);
  const hard = readLimits(spec.hard ?? {});
  const state = { counting: false, retained: false, reached: {} };
  return { namespace, name, hard, scopes, scopeSelector, audit, ...state };
}

const nameOf = ({ name }: { name: string }): string => name;

function missingFrom(ledger: Ledger, { namespaces = [], quotas = [] }: ClusterChanges) {
  const names = new Set(namespaces.map(nameOf));
  const keys = new Set(quotas.map(quotaKey));
  return {
    goneNamespaces: Array.from(ledger.namespaces.values(), nameOf).filter((n) => !names.has(n)),
    goneQuotas: [...ledger.quotas.values()].filter((quota) => !keys.has(quotaKey(quota))),
  };
}

/** Returns whether the namespace is new. */
function putNamespace(tx: Transaction, { name, uid, terminating }: NamespaceFacts): boolean {
  const { ledger } = tx;
  const old = ledger.namespaces.get(name);
  const phase = terminating ? "terminating" : "active";
  if (old?.uid === uid && old.phase !== "deleted") {
    update(tx, old, { phase });
    return false;
  }
  if (old && old.uid !== uid) {
    for (const quota of ledger.quotasIn(name)) if (quota.retained) deleteQuota(tx, quota);
    ledger.charges.delete(objectsOf(name).key);
    holdOrphans(tx, old);
    tx.touched.add(name);
  }
  ledger.namespaces.put({ name, uid, parent: old?.parent, phase, counted: false });
  return true;
}

/** Anyone may take a deleted namespace's name, and must not take its children out of their tree. */
function holdOrphans(tx: Transaction, { name, parent }: NamespaceRow): void {
  const { ledger } = tx;
  if (parent === undefined || !ledger.isLimited(parent)) return;
  for (const child of ledger.childrenOf(name)) {
    const row = ledger.namespaces.get(child);
    if (!row) continue;
    const held = row.wantedParent ? {} : { wantedParent: name, inherited: true as const };
    update(tx, row, { parent, ...held });
  }
}

/** Its charges stay until a fresh read shows that their pods are gone. */
function removeNamespace(tx: Transaction, namespace: string): void {
  const row = tx.ledger.namespaces.get(namespace);
  if (!row || row.phase === "deleted") return;
  update(tx, row, { phase: "deleted", ...PLACED });
  tx.emit({ entity: "namespace", verb: "deleted", namespace, parent: row.parent });
}

function placeAsNamed(tx: Transaction, facts: NamespaceFacts, created: Set<string>): void {
  // A namespace that is being deleted loses its configuration, but has not left its tree: neither
  // for none, nor for one that a label names.
  if (facts.terminating && tx.ledger.namespaces.get(facts.name)?.parent !== undefined) return;
  place(tx, facts.name, facts.parent || undefined, created);
}

/** One move can make room for another, as when a parent and its child change places. */
function retryMisplaced(tx: Transaction, created: Set<string>): void {
  const { misplaced, namespaces } = tx.ledger;
  for (let waiting = Infinity; misplaced.size < waiting;) {
    waiting = misplaced.size;
    for (const name of misplaced) place(tx, name, namespaces.get(name)?.wantedParent, created);
  }
}

function place(tx: Transaction, name: string, parent: string | undefined, created: Set<string>) {
  const { ledger } = tx;
  const row = ledger.namespaces.get(name);
  if (!row) return;
  const inherited = parent === row.wantedParent ? row.inherited : undefined;
  const possible =
    parent === undefined ||
    parent === row.parent ||
    (canAdopt(ledger, parent, row) && !(inherited && escapes(ledger, row, parent)));
  update(tx, row, possible ? { parent, ...PLACED } : { wantedParent: parent, inherited });
  if (!possible || parent === row.parent) return;
  if (row.parent !== undefined) tx.touched.add(row.parent);
  if (created.has(name)) return;
  tx.emit({ entity: "namespace", verb: "moved", namespace: name, parent, oldParent: row.parent });
}

function canAdopt(ledger: Ledger, parent: string, child: NamespaceRow): boolean {
  const phase = ledger.namespaces.get(parent)?.phase;
  // A root gains limits from a deleted parent, but any other namespace would also lose some.
  if (!phase || (phase === "deleted" && child.parent !== undefined)) return false;
  return !ledger.lineage(parent).includes(child.name);
}

function escapes(ledger: Ledger, { name }: NamespaceRow, parent: string): boolean {
  const kept = [name, ...ledger.lineage(parent)];
  return ledger
    .quotasOver(name)
    .some((quota) => !quota.retained && !kept.includes(quota.namespace));
}

function update(tx: Transaction, row: NamespaceRow, change: Partial<NamespaceRow>): void {
  const changed = Object.assign({}, row, change);
  if (sameJson(row, changed)) return;
  tx.ledger.namespaces.put(changed);
  tx.touched.add(row.name);
}

function putQuota(tx: Transaction, facts: QuotaFacts): void {
  const { ledger } = tx;
  const old = ledger.quotas.get(quotaKey(facts));
  const fresh = quotaFrom(facts);
  if (termsOf(old) === termsOf(fresh) && !old?.retained) return;
  const counting = old?.counting ?? ledger.subtree(facts.namespace).some(isUncounted(ledger));
  const quota = { ...fresh, counting, reached: old?.reached ?? {} };
  ledger.quotas.put(quota);
  tx.emit({ entity: "quota", verb: old ? "updated" : "created", quota });
  tx.touched.add(quota.namespace);
}

function removeQuota(tx: Transaction, key: string): void {
  const { ledger } = tx;
  const old = ledger.quotas.get(key);
  if (!old || old.retained) return;
  const phase = ledger.namespaces.get(old.namespace)?.phase;
  if (phase === "active" || ledger.childCount(old.namespace) === 0) return deleteQuota(tx, old);
  const quota = { ...old, retained: true };
  ledger.quotas.put(quota);
  tx.emit({ entity: "quota", verb: "updated", quota });
}

function isUncounted(ledger: Ledger): (name: string) => boolean {
  return (name) => !ledger.namespaces.get(name)?.counted;
}

/** A limit that was stored past the webhook and makes no sense allows nothing. */
function readLimits(hard: Quantities): Amounts {
  const read = (value: unknown): string => {
    try {
      const quantity = parseQuantity(value);
      const text = formatQuantity(quantity);
      return parseQuantity(text).nanos > 0n ? text : "0";
    } catch (error) {
      if (error instanceof ResourceError) return "0";
      throw error;
    }
  };
  const sorted = Object.entries(hard).sort(([a], [b]) => byText(a, b));
  return Object.fromEntries(sorted.map(([resource, value]) => [resource, read(value)]));
}
