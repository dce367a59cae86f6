import type { KubeClient } from "@paddock/kube";
import { sleep, Wakeup } from "@paddock/runtime";
import type { Term } from "@paddock/store";
import { NAMESPACE } from "../domain/hierarchy/names.ts";
import type { Namespace } from "../domain/hierarchy/objects.ts";
import { isAudited, sameTerms } from "../domain/hierarchy/quota-checks.ts";
import { isTerminating } from "../domain/hierarchy/rules.ts";
import type { Ledger } from "../domain/ledger.ts";
import { isMirrored } from "../domain/mirroring.ts";
import type { QuotaStore } from "../store/quota-store.ts";
import { isBehindLedger } from "./takeover.ts";
import { type ClusterView, splitKey } from "./view.ts";

const CATCH_UP_POLL_MS = 250;
/** Lets namespaces that arrive in a stream share a commit. */
const BETWEEN_REPORTS_MS = 20;

interface Parts {
  readonly cluster: KubeClient;
  readonly view: ClusterView;
  readonly store: QuotaStore;
}

/** Keys of what to tell the ledger about. */
interface News {
  readonly names: Set<string>;
  readonly quotas: Set<string>;
}

/** Copies the tree and the quotas into the ledger: all at first, then only what changes. */
export async function mirrorHierarchy(parts: Parts, term: Term): Promise<void> {
  const { cluster, view } = parts;
  const { signal } = term;
  while (!signal.aborted && (await isBehindLedger(parts, signal))) {
    await sleep(cluster.clock, CATCH_UP_POLL_MS, signal);
  }
  const wakeup = new Wakeup(cluster.clock);
  let news: News = { names: new Set(view.forest.names()), quotas: new Set(view.quotas.keys()) };
  const noteNamespace = (name: string): void => {
    news.names.add(name);
    wakeup.ring();
  };
  view.during(signal, "namespace", noteNamespace);
  view.during(signal, "configuration", noteNamespace);
  view.during(signal, "quota", (key, before, after) => {
    if (before && after && sameTerms(before, after)) return;
    news.quotas.add(key);
    wakeup.ring();
  });
  for (let complete = true; !signal.aborted; complete = false) {
    const batch = news;
    news = { names: new Set(), quotas: new Set() };
    await report(parts, term, batch, complete);
    await sleep(cluster.clock, BETWEEN_REPORTS_MS, signal);
    await wakeup.wait(signal);
  }
}

async function report({ cluster, view, store }: Parts, term: Term, news: News, complete: boolean) {
  // All of it is read at one moment, before anything is awaited.
  const { forest } = view;
  const place = (name: string) => {
    const namespace = forest.includes(name) ? forest.namespace(name) : undefined;
    if (!namespace) return [];
    const { uid = "" } = namespace.metadata;
    return { name, uid, parent: forest.parentOf(name), terminating: isTerminating(namespace) };
  };
  const holders = [...news.quotas].map((key) => splitKey(key).namespace);
  const names = [...new Set([...news.names, ...holders])];
  const namespaces = names.flatMap(place);
  const goneNamespaces = names.filter((name) => !forest.includes(name));
  const quotas = [...news.quotas].flatMap((key) => {
    const quota = view.quotas.get(key);
    return quota ? { ...splitKey(key), spec: quota.spec ?? {}, audit: isAudited(quota) } : [];
  });
  const goneQuotas = [...news.quotas].filter((key) => !view.quotas.has(key)).map(splitKey);

  // A namespace's objects can be seen to go before it is seen to be terminating. Taken for a
  // user's deletions, that would free its children, so the cluster is asked.
  const { losing, known } = await store.read((ledger) => ({
    losing: namespaces.filter((each) => !each.terminating && losesLimits(view, ledger, each)),
    known: namespaces.every((each) => isMirrored(ledger, each)),
  }));
  // Most changes are to labels and statuses, and need not take the lock that admissions take.
  if (known && !complete && goneNamespaces.length + news.quotas.size === 0) return;
  await Promise.all(
    losing.map(async (each) => {
      const ref = { ...NAMESPACE, name: each.name };
      const live = await cluster.find<Namespace>(ref, { signal: term.signal, metadataOnly: true });
      each.terminating = live?.metadata.uid !== each.uid || isTerminating(live);
    }),
  );
  await store.mirror(term, { namespaces, goneNamespaces, quotas, goneQuotas, complete });
}

function losesLimits(
  view: ClusterView,
  ledger: Ledger,
  { name, parent }: { name: string; parent: string | undefined },
): boolean {
  const known = ledger.namespaces.get(name);
  const moves = known?.parent !== undefined && known.parent !== parent;
  if (moves && !view.forest.configuration(name)) return true;
  return ledger.quotasIn(name).some((quota) => !view.quotas.has(`${name}/${quota.name}`));
}
