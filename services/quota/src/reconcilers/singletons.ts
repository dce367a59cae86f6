import { Informer, isKubeError } from "@paddock/kube";
import { mergePatch, sameJson } from "@paddock/kube/json";
import { formatAmount } from "@paddock/resources";
import { messageOf } from "@paddock/runtime";
import {
  NO_PROPAGATION_ANNOTATION,
  RESOURCE_QUOTA,
  SINGLETON_LABEL,
  SINGLETON_NAME,
} from "../domain/hierarchy/names.ts";
import type { Quantities, ResourceQuota } from "../domain/hierarchy/objects.ts";
import { sameQuantities } from "../domain/hierarchy/quota-checks.ts";
import { isTerminating } from "../domain/hierarchy/rules.ts";
import type { Ledger } from "../domain/ledger.ts";
import { amountFor, resourceKind } from "../domain/resources.ts";
import type { Amounts } from "../domain/rows.ts";
import { singletonLimits } from "../domain/singleton.ts";
import { splitKey } from "../hierarchy/view.ts";
import { type OwnWrite, Reconciler, type Workshop } from "./reconciler.ts";
import { WriteWarnings } from "./write-warnings.ts";

const MARKS = {
  labels: { [SINGLETON_LABEL]: "true" },
  annotations: { [NO_PROPAGATION_ANNOTATION]: "true" },
};

/** What is kept of a singleton. Usage is left out, since it changes with every pod. */
interface Kept {
  readonly uid: string | undefined;
  readonly hard: Quantities;
  readonly marked: boolean;
  readonly scoped: boolean;
  readonly terminating: boolean;
}

/** Keeps the ResourceQuota through which Kubernetes counts each limited namespace's objects. */
export class Singletons {
  readonly #shop: Workshop;
  readonly #podSingletons: boolean;
  readonly #informer: Informer<ResourceQuota, Kept>;
  readonly #reconciler: Reconciler;
  readonly #failing = new Set<string>();

  constructor(shop: Workshop, podSingletons: boolean) {
    const warnings = new WriteWarnings(shop);
    this.#shop = shop;
    this.#podSingletons = podSingletons;
    this.#reconciler = new Reconciler(shop, {
      what: "a singleton ResourceQuota",
      concurrency: 8,
      work: async (namespace) => {
        await this.#reconcile(namespace);
        this.#failing.delete(namespace);
      },
      onError: (namespace, error) => {
        this.#failing.add(namespace);
        void warnings.raise(namespace, error);
      },
    });
    this.#informer = new Informer(shop.cluster, RESOURCE_QUOTA, {
      fieldSelector: `metadata.name=${SINGLETON_NAME}`,
      trim: keep,
      onChange: (change) => {
        if (change.type === "updated" && sameJson(change.old, change.object)) return;
        this.#reconciler.seen(splitKey(change.key).namespace);
      },
      onError: (error) => shop.log.warn(`cannot follow singletons: ${messageOf(error)}`),
    });
  }

  /** Whether a namespace's singleton is as it should be, or as close as it can be brought. */
  isSettled(ledger: Ledger, namespace: string): boolean {
    if (this.#failing.has(namespace)) return true;
    const hard = singletonLimits(ledger, namespace, this.#podSingletons);
    return !hard || sameQuantities(this.#stored(namespace)?.hard, hard);
  }

  async run(): Promise<void> {
    const { view, store, signal } = this.#shop;
    const reconciler = this.#reconciler;
    signal.addEventListener(
      "abort",
      store.onLimitsChange((name) => reconciler.add(name)),
    );
    for (const name of view.forest.names()) reconciler.add(name);
    const working = this.#informer.untilSynced(signal).then(
      () => reconciler.run(),
      () => {},
    );
    await Promise.all([this.#informer.run(signal), working]);
  }

  #stored(namespace: string): Kept | undefined {
    return this.#informer.get(`${namespace}/${SINGLETON_NAME}`);
  }

  async #reconcile(namespace: string): Promise<void> {
    const { cluster, view, store } = this.#shop;
    const { known, hard } = await store.read((ledger) => ({
      known:
        ledger.synced &&
        (ledger.namespaces.get(namespace) !== undefined || !view.forest.includes(namespace)),
      hard: singletonLimits(ledger, namespace, this.#podSingletons),
    }));
    const object = view.forest.namespace(namespace);
    const stored = this.#stored(namespace);
    if (!known || !object || isTerminating(object)) return;
    const ref = { ...RESOURCE_QUOTA, namespace, name: SINGLETON_NAME };
    const write = (send: (options: OwnWrite) => Promise<unknown>) =>
      this.#reconciler.write(namespace, send);

    // Scopes cannot be edited away, so a singleton that has them is made again.
    if (stored && (!hard || stored.scoped)) {
      if (!stored.terminating)
        await write((options) => cluster.delete(ref, { ...options, uid: stored.uid }));
      return;
    }
    if (!hard || (stored?.marked && sameQuantities(stored.hard, hard))) return;
    await write(async (options) => {
      const metadata = { namespace, name: SINGLETON_NAME, ...MARKS };
      const written = stored
        ? await cluster.patch<ResourceQuota>(
            ref,
            { metadata, spec: { hard: mergePatch(stored.hard, hard) } },
            options,
          )
        : await cluster.create<ResourceQuota>(
            ref,
            { ...RESOURCE_QUOTA, metadata, spec: { hard } },
            options,
          );
      await this.#enforce(namespace, written, hard, options);
    });
  }

  /**
   * A limit does nothing until it is in the status, which the controller manager may take many
   * seconds to write. We know only what pods use. For the rest, the API server refuses to create
   * what has a limit and no usage, which is the safe way to be wrong.
   */
  async #enforce(namespace: string, written: ResourceQuota, hard: Amounts, options: OwnWrite) {
    const { cluster, store } = this.#shop;
    if (sameQuantities(written.status?.hard, hard)) return;
    const pods = await store.read((ledger) => ledger.podUsage(namespace));
    const used = Object.keys(hard).flatMap((resource) => {
      const counted = written.status?.used?.[resource];
      if (counted !== undefined) return [[resource, counted] as const];
      if (resourceKind(resource) !== "pod") return [];
      return [[resource, formatAmount(resource, amountFor(pods, resource))] as const];
    });
    const body = { ...written, status: { hard, used: Object.fromEntries(used) } };
    const ref = { ...RESOURCE_QUOTA, namespace, name: SINGLETON_NAME };
    try {
      await cluster.replace(ref, body, { ...options, subresource: "status" });
    } catch (error) {
      // The controller manager was first.
      if (!isKubeError(error, "Conflict")) throw error;
    }
  }
}

function keep(quota: ResourceQuota): Kept {
  const { metadata, spec } = quota;
  return {
    uid: metadata.uid,
    hard: spec?.hard ?? {},
    marked:
      metadata.labels?.[SINGLETON_LABEL] === "true" &&
      metadata.annotations?.[NO_PROPAGATION_ANNOTATION] === "true",
    scoped: Boolean(spec?.scopes?.length || spec?.scopeSelector),
    terminating: isTerminating(quota),
  };
}
