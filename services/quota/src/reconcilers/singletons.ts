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

/** How long the controller manager gets to write a first status that no limit depends on. */
const HEAD_START_MS = 250;

interface Singleton {
  readonly uid: string | undefined;
  readonly hard: Quantities;
  readonly marked: boolean;
  readonly scoped: boolean;
  readonly terminating: boolean;
  /** Its status, while that has other limits. At other times it changes with every pod. */
  readonly lagging: (ResourceQuota["status"] & { resourceVersion: string | undefined }) | undefined;
}

/** Keeps the ResourceQuota through which Kubernetes counts each limited namespace's objects. */
export class Singletons {
  readonly #shop: Workshop;
  readonly #podSingletons: boolean;
  readonly #informer: Informer<ResourceQuota, Singleton>;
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
      trim: readSingleton,
      onChange: (change) => {
        if (change.type === "updated" && sameJson(change.old, change.object)) return;
        const delayMs = change.type === "added" && change.object.lagging ? HEAD_START_MS : 0;
        this.#reconciler.seen(splitKey(change.key).namespace, delayMs);
      },
      onError: (error) => shop.log.warn(`cannot follow singletons: ${messageOf(error)}`),
    });
  }

  /** Whether a namespace's singleton is in force, or as close to it as it can be brought. */
  isSettled(ledger: Ledger, namespace: string): boolean {
    if (this.#failing.has(namespace)) return true;
    const hard = singletonLimits(ledger, namespace, this.#podSingletons);
    const stored = this.#stored(namespace);
    if (!hard) return true;
    return sameQuantities(stored?.hard, hard) && !(stored?.lagging && limitsObjects(hard));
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

  #stored(namespace: string): Singleton | undefined {
    return this.#informer.get(`${namespace}/${SINGLETON_NAME}`);
  }

  async #reconcile(namespace: string): Promise<void> {
    const { view, store, way, signal } = this.#shop;
    const { forest } = view;
    const { known, hard } = await store.read((ledger) => ({
      known: ledger.synced && (ledger.namespaces.get(namespace) || !forest.includes(namespace)),
      hard: singletonLimits(ledger, namespace, this.#podSingletons),
    }));
    const object = forest.namespace(namespace);
    if (!known || !object || isTerminating(object)) return;
    // The pod webhook enforces limits on pods, with or without a singleton.
    const urgent = hard !== undefined && limitsObjects(hard);
    if (!urgent && this.#nextWrite(namespace, hard)) await way.give(signal);
    const write = this.#nextWrite(namespace, hard);
    if (write) await this.#reconciler.write(namespace, write, { urgent });
  }

  #nextWrite(
    namespace: string,
    hard: Amounts | undefined,
  ): ((options: OwnWrite) => Promise<unknown>) | undefined {
    const { cluster } = this.#shop;
    const stored = this.#stored(namespace);
    const ref = { ...RESOURCE_QUOTA, namespace, name: SINGLETON_NAME };
    // Scopes cannot be edited away, so a singleton that has them is made again.
    if (stored && (!hard || stored.scoped)) {
      const { uid, terminating } = stored;
      return terminating ? undefined : (options) => cluster.delete(ref, { ...options, uid });
    }
    if (!hard) return undefined;
    if (stored?.marked && sameQuantities(stored.hard, hard)) {
      return stored.lagging && ((options) => this.#putInForce(namespace, stored, options));
    }
    return async (options) => {
      const metadata = { namespace, name: SINGLETON_NAME, ...MARKS };
      const spec = { hard: mergePatch(stored?.hard ?? {}, hard) };
      const body = { ...RESOURCE_QUOTA, metadata, spec };
      const written = await cluster[stored ? "patch" : "create"]<ResourceQuota>(ref, body, options);
      if (limitsObjects(hard)) await this.#putInForce(namespace, readSingleton(written), options);
    };
  }

  /**
   * A limit does nothing until it is in the status, which the controller manager may take many
   * seconds to write. We know only what pods use. For the rest, the API server refuses to create
   * what has a limit and no usage, which is the safe way to be wrong.
   */
  async #putInForce(namespace: string, { hard, lagging }: Singleton, options: OwnWrite) {
    const { cluster, store } = this.#shop;
    if (!lagging) return;
    const pods = await store.read((ledger) => ledger.podUsage(namespace));
    const used = Object.keys(hard)
      .filter((resource) => resourceKind(resource) === "pod" && !lagging.used?.[resource])
      .map((resource) => [resource, formatAmount(resource, amountFor(pods, resource))] as const);
    const patch = {
      metadata: { resourceVersion: lagging.resourceVersion },
      status: { hard: mergePatch(lagging.hard ?? {}, hard), used: Object.fromEntries(used) },
    };
    const ref = { ...RESOURCE_QUOTA, namespace, name: SINGLETON_NAME };
    try {
      await cluster.patch(ref, patch, { ...options, subresource: "status" });
    } catch (error) {
      // The controller manager was first.
      if (!isKubeError(error, "Conflict")) throw error;
    }
  }
}

function limitsObjects(hard: Amounts): boolean {
  return Object.keys(hard).some((resource) => resourceKind(resource) === "object");
}

function readSingleton(quota: ResourceQuota): Singleton {
  const { metadata, spec, status } = quota;
  const { uid, resourceVersion, labels, annotations } = metadata;
  const inForce = sameQuantities(status?.hard, spec?.hard);
  return {
    uid,
    hard: spec?.hard ?? {},
    marked:
      labels?.[SINGLETON_LABEL] === "true" && annotations?.[NO_PROPAGATION_ANNOTATION] === "true",
    scoped: Boolean(spec?.scopes?.length || spec?.scopeSelector),
    terminating: isTerminating(quota),
    lagging: inForce ? undefined : { resourceVersion, ...status },
  };
}
