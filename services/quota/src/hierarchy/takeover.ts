// A new leader's watches may be behind those of the last. Were it to mirror what it sees, it would
// undo newer quotas and moves until it had caught up.
import type { KubeClient } from "@paddock/kube";
import { CONFIGURATION, CONFIGURATION_NAME, HRQ, NAMESPACE } from "../domain/hierarchy/names.ts";
import type { Configuration, Hrq, Namespace } from "../domain/hierarchy/objects.ts";
import { isAudited, sameTerms } from "../domain/hierarchy/quota-checks.ts";
import { declaredParent, isTerminating } from "../domain/hierarchy/rules.ts";
import { termsOf } from "../domain/ledger.ts";
import { quotaFrom } from "../domain/mirroring.ts";
import { type NamespaceRow, quotaKey, type QuotaRow } from "../domain/rows.ts";
import type { QuotaStore } from "../store/quota-store.ts";
import type { ClusterView } from "./view.ts";

const READS_AT_ONCE = 16;

interface Parts {
  readonly cluster: Pick<KubeClient, "find">;
  readonly view: Pick<ClusterView, "forest" | "quotas">;
  readonly store: Pick<QuotaStore, "read" | "auditsAll">;
}

/** Asks the cluster about each row that the view contradicts, and says if the view was wrong. */
export async function isBehindLedger(parts: Parts, signal: AbortSignal): Promise<boolean> {
  const { excluded } = parts.view.forest.rules;
  const checks = await parts.store.read(({ namespaces, quotas }) => [
    ...[...namespaces.values()]
      .filter((row) => !excluded.has(row.name) && disputesNamespace(parts, row))
      .map((row) => () => misplaces(parts, row, signal)),
    ...[...quotas.values()]
      .filter((row) => !excluded.has(row.namespace) && disputesQuota(parts, row))
      .map((row) => () => misquotes(parts, row, signal)),
  ]);
  while (checks.length > 0) {
    const wrong = await Promise.all(checks.splice(0, READS_AT_ONCE).map((check) => check()));
    if (wrong.includes(true)) return true;
  }
  return false;
}

function disputesNamespace({ view: { forest } }: Parts, row: NamespaceRow): boolean {
  const namespace = forest.namespace(row.name);
  if (!namespace) return row.phase !== "deleted";
  return (
    namespace.metadata.uid !== row.uid ||
    (row.phase !== "active" && !isTerminating(namespace)) ||
    forest.parentOf(row.name) !== (row.wantedParent ?? row.parent)
  );
}

function disputesQuota({ view, store }: Parts, row: QuotaRow): boolean {
  const quota = view.quotas.get(quotaKey(row));
  if (!quota) return !row.retained;
  const { namespace, name } = row;
  const audit = store.auditsAll || isAudited(quota);
  return termsOf(quotaFrom({ namespace, name, spec: quota.spec ?? {}, audit })) !== termsOf(row);
}

async function misplaces({ cluster, view }: Parts, { name }: NamespaceRow, signal: AbortSignal) {
  const { forest } = view;
  const ref = { ...CONFIGURATION, namespace: name, name: CONFIGURATION_NAME };
  const live = await cluster.find<Namespace>(
    { ...NAMESPACE, name },
    { signal, metadataOnly: true },
  );
  if (!live) return forest.namespace(name) !== undefined;
  const configuration = await cluster.find<Configuration>(ref, { signal });
  const seen = forest.namespace(name);
  return (
    seen?.metadata.uid !== live.metadata.uid ||
    isTerminating(seen) !== isTerminating(live) ||
    forest.parentOf(name) !== declaredParent(forest.rules, live, configuration?.spec)
  );
}

async function misquotes({ cluster, view }: Parts, row: QuotaRow, signal: AbortSignal) {
  const { namespace, name } = row;
  const live = await cluster.find<Hrq>({ ...HRQ, namespace, name }, { signal });
  const seen = view.quotas.get(quotaKey(row));
  return live && seen ? !sameTerms(live, seen) : live !== seen;
}
