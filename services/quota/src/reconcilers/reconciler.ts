import { isKubeError, type KubeClient, type Requeue, WorkQueue } from "@paddock/kube";
import { messageOf, type Runtime } from "@paddock/runtime";
import { FIELD_MANAGER } from "../domain/hierarchy/names.ts";
import type { ClusterView } from "../hierarchy/view.ts";
import type { QuotaStore } from "../store/quota-store.ts";
import type { RightOfWay } from "./right-of-way.ts";

/** The longest that a key waits for a watch to show our own write. */
const ECHO_MS = 5000;

/** What the reconcilers of one term share. */
export interface Workshop {
  readonly cluster: KubeClient;
  readonly view: ClusterView;
  readonly store: QuotaStore;
  readonly way: RightOfWay;
  readonly log: Runtime["log"];
  /** Aborts when the term ends. */
  readonly signal: AbortSignal;
}

export interface OwnWrite {
  readonly signal: AbortSignal;
  readonly fieldManager: string;
}

interface Options {
  /** Completes "cannot write". */
  readonly what: string;
  readonly concurrency: number;
  readonly work: (key: string) => Promise<Requeue | void>;
  readonly onError?: (key: string, error: unknown) => void;
}

/**
 * A work queue that does not act twice on one sight of an object: after a write, its key rests
 * until the watch has shown a change.
 */
export class Reconciler {
  readonly #shop: Workshop;
  readonly #queue: WorkQueue;
  readonly #restingUntilMs = new Map<string, number>();

  constructor(shop: Workshop, { what, concurrency, work, onError }: Options) {
    const { clock } = shop.cluster;
    this.#shop = shop;
    this.#queue = new WorkQueue({
      clock,
      concurrency,
      longestPauseMs: 30_000,
      work: (key) => {
        const requeueAfterMs = (this.#restingUntilMs.get(key) ?? 0) - clock.now();
        if (requeueAfterMs > 0) return { requeueAfterMs };
        this.#restingUntilMs.delete(key);
        return work(key);
      },
      onError: (error, key, failures) => {
        if (isRace(error) && failures < 5) return;
        shop.log.warn({ key, failures }, `cannot write ${what}: ${messageOf(error)}`);
        onError?.(key, error);
      },
    });
  }

  add(key: string, delayMs = 0): void {
    this.#queue.addAfter(key, delayMs);
  }

  /** The watch has shown a change to the object that this key writes. */
  seen(key: string, delayMs = 0): void {
    this.#restingUntilMs.delete(key);
    this.add(key, delayMs);
  }

  /** A write is urgent if some limit is not enforced until it is made. */
  async write<T>(
    key: string,
    send: (options: OwnWrite) => Promise<T>,
    { urgent = false } = {},
  ): Promise<T> {
    const { cluster, way, signal } = this.#shop;
    this.#restingUntilMs.set(key, cluster.clock.now() + ECHO_MS);
    try {
      const options = { signal, fieldManager: FIELD_MANAGER };
      return await (urgent ? way.take(() => send(options)) : send(options));
    } catch (error) {
      this.#restingUntilMs.delete(key);
      throw error;
    }
  }

  run(): Promise<void> {
    return this.#queue.run(this.#shop.signal);
  }
}

/** Someone else changed the object first, and a watch is about to say so. */
export function isRace(error: unknown): boolean {
  if (!isKubeError(error)) return false;
  if (error.causes.some(({ reason }) => reason === "NamespaceTerminating")) return true;
  return ["Conflict", "AlreadyExists", "NotFound"].includes(error.reason);
}
