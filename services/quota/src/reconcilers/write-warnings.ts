import { messageOf } from "@paddock/runtime";
import { FIELD_MANAGER, HRQ } from "../domain/hierarchy/names.ts";
import { quotaKey } from "../domain/rows.ts";
import type { Workshop } from "./reconciler.ts";

const EVENT = { apiVersion: "v1", kind: "Event" };
const QUIET_MS = 60_000;
const LONGEST_MESSAGE = 1000;

/** Tells the quotas over a namespace, in `kubectl describe`, that its singleton cannot be written. */
export class WriteWarnings {
  readonly #shop: Workshop;
  /** A whole subtree tends to fail at once, so each quota gets one Event a minute. */
  readonly #warned = new Set<string>();
  #sinceMs = -Infinity;

  constructor(shop: Workshop) {
    this.#shop = shop;
  }

  /** Never rejects: the failure that it reports has been logged already. */
  async raise(namespace: string, cause: unknown): Promise<void> {
    const { cluster, view, store, log, signal } = this.#shop;
    const nowMs = cluster.clock.now();
    if (nowMs - this.#sinceMs >= QUIET_MS) {
      this.#sinceMs = nowMs;
      this.#warned.clear();
    }
    const message = `cannot write the singleton in namespace "${namespace}": ${messageOf(cause)}`;
    try {
      for (const key of await store.read((ledger) => ledger.quotasOver(namespace).map(quotaKey))) {
        const quota = view.quotas.get(key)?.metadata;
        if (!quota || this.#warned.has(key)) continue;
        this.#warned.add(key);
        const time = new Date(nowMs).toISOString();
        const event = {
          ...EVENT,
          metadata: { generateName: `${quota.name}-` },
          involvedObject: { ...HRQ, namespace: quota.namespace, name: quota.name, uid: quota.uid },
          type: "Warning",
          reason: "CannotWriteResourceQuota",
          message: message.slice(0, LONGEST_MESSAGE),
          source: { component: FIELD_MANAGER },
          firstTimestamp: time,
          lastTimestamp: time,
          count: 1,
        };
        await cluster.create({ ...EVENT, namespace: quota.namespace }, event, { signal });
      }
    } catch (error) {
      if (!signal.aborted) log.warn(`cannot write an Event: ${messageOf(error)}`);
    }
  }
}
