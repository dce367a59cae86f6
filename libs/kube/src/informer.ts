import { messageOf } from "@paddock/runtime/errors";
import { backoffMs } from "@paddock/runtime/time";
import { pause, unlessAborted } from "./abort.ts";
import type { KubeClient } from "./client.ts";
import { isKubeError } from "./errors.ts";
import { type KubeObject, nameKey, type ObjectMeta, type ObjectType } from "./objects.ts";
import type { Selection, WatchEvent } from "./options.ts";

/** `key` is `namespace/name`, or the name alone. */
export type Change<Kept> =
  | { readonly type: "added"; readonly key: string; readonly object: Kept }
  | { readonly type: "updated"; readonly key: string; readonly object: Kept; readonly old: Kept }
  | { readonly type: "deleted"; readonly key: string; readonly object: Kept };

export interface InformerOptions<T, Kept> extends Selection {
  /** What to keep of each object. By default, all but `metadata.managedFields`. */
  readonly trim?: (object: T) => Kept;
  /** Called after the cache has changed. An object that was replaced is deleted, then added. */
  readonly onChange?: (change: Change<Kept>) => void;
  /** Hears of each failed list or watch, and of whatever `trim` or `onChange` throws. */
  readonly onError?: (error: unknown) => void;
  readonly pageSize?: number;
  /** How long one watch lasts, which bounds how long a stall goes unnoticed. */
  readonly timeoutSeconds?: number;
}

interface Entry<Kept> {
  readonly uid: string | undefined;
  readonly resourceVersion: string | undefined;
  readonly object: Kept;
}

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
const SHORTEST_HEALTHY_WATCH_MS = 900;

/** A cache of one kind's objects, which lists them and then follows their changes. */
export class Informer<T extends { metadata: ObjectMeta } = KubeObject, Kept = T> {
  readonly #client: KubeClient;
  readonly #type: ObjectType;
  readonly #options: InformerOptions<T, Kept>;
  readonly #selection: Selection;
  readonly #entries = new Map<string, Entry<Kept>>();
  readonly #firstList: Promise<void>;
  #markSynced = (): void => {};
  #synced = false;
  #problem: string | undefined = "not listed yet";
  /** Undefined when a list is due. */
  #resourceVersion: string | undefined;

  constructor(client: KubeClient, type: ObjectType, options: InformerOptions<T, Kept> = {}) {
    const { namespace, labelSelector, fieldSelector, metadataOnly } = options;
    this.#client = client;
    this.#type = type;
    this.#options = options;
    this.#selection = { namespace, labelSelector, fieldSelector, metadataOnly };
    this.#firstList = new Promise((resolve) => (this.#markSynced = resolve));
  }

  /** Whether the first list is in the cache. It stays true through an outage: see `problem`. */
  get synced(): boolean {
    return this.#synced;
  }

  /** Why the cache may be behind, or undefined while it follows the cluster. */
  get problem(): string | undefined {
    return this.#problem && `${this.#type.kind}: ${this.#problem}`;
  }

  get size(): number {
    return this.#entries.size;
  }

  get(key: string): Kept | undefined {
    return this.#entries.get(key)?.object;
  }

  *values(): IterableIterator<Kept> {
    for (const { object } of this.#entries.values()) yield object;
  }

  untilSynced(signal?: AbortSignal): Promise<void> {
    return unlessAborted(this.#firstList, signal);
  }

  /** Runs until the signal aborts or the client is closed, outlasting every failure. */
  async run(signal: AbortSignal): Promise<void> {
    const { clock, closed } = this.#client;
    let failures = 0;
    while (!signal.aborted && !closed.aborted) {
      let openedAtMs = Infinity;
      try {
        if (this.#resourceVersion === undefined) await this.#list(signal);
        await this.#watch(signal, () => (openedAtMs = clock.now()));
      } catch (error) {
        if (!signal.aborted && !closed.aborted) this.#failed(error);
      }
      // Even a watch that ends cleanly must not be reopened in a tight loop.
      failures = clock.now() - openedAtMs >= SHORTEST_HEALTHY_WATCH_MS ? 0 : failures + 1;
      if (failures === 0) continue;
      const pauseMs = backoffMs(failures, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
      await pause(clock, pauseMs * (1 - Math.random() / 2), [signal, closed]);
    }
    this.#problem = "no longer watched";
  }

  async #list(signal: AbortSignal): Promise<void> {
    const { items, resourceVersion } = await this.#client.list(this.#type, {
      ...this.#selection,
      pageSize: this.#options.pageSize,
      signal,
      trim: (object: T) => {
        const key = nameKey(object.metadata);
        return [key, this.#entryOf(key, object)] as const;
      },
    });
    const listed = new Map(items);
    for (const key of this.#entries.keys()) if (!listed.has(key)) this.#put(key, undefined);
    for (const [key, entry] of listed) this.#put(key, entry);
    this.#resourceVersion = resourceVersion;
    // After a failure, only a watch that opens shows that the trouble is over.
    if (!this.#synced) this.#problem = undefined;
    this.#synced = true;
    this.#markSynced();
  }

  #watch(signal: AbortSignal, opened: () => void): Promise<void> {
    const options = {
      ...this.#selection,
      resourceVersion: this.#resourceVersion,
      timeoutSeconds: this.#options.timeoutSeconds,
      signal,
      onOpen: () => {
        this.#problem = undefined;
        opened();
      },
    };
    return this.#client.watch(this.#type, options, ({ type, object }: WatchEvent<T>) => {
      this.#resourceVersion = object.metadata.resourceVersion;
      if (type === "BOOKMARK") return;
      const key = nameKey(object.metadata);
      const entry = this.#entryOf(key, object);
      if (type === "DELETED") this.#remove(key, entry);
      else this.#put(key, entry);
    });
  }

  #failed(error: unknown): void {
    this.#problem = messageOf(error);
    if (needsList(error)) this.#resourceVersion = undefined;
    // History running out is routine.
    if (!isKubeError(error) || error.status !== 410) this.#options.onError?.(error);
  }

  /** Undefined if `trim` throws: one malformed object must not hide the rest. */
  #entryOf(key: string, object: T): Entry<Kept> | undefined {
    const { uid, resourceVersion } = object.metadata;
    const known = this.#entries.get(key);
    if (known && known.uid === uid && known.resourceVersion === resourceVersion) return known;
    try {
      const { trim = withoutManagedFields<T, Kept> } = this.#options;
      return { uid, resourceVersion, object: trim(object) };
    } catch (error) {
      this.#options.onError?.(error);
      return undefined;
    }
  }

  #put(key: string, entry: Entry<Kept> | undefined): void {
    const known = this.#entries.get(key);
    if (entry === known) return;
    const old = entry && known?.uid === entry.uid ? known : undefined;
    if (!old) this.#remove(key);
    if (!entry) return;
    this.#entries.set(key, entry);
    const { object } = entry;
    this.#report(
      old ? { type: "updated", key, object, old: old.object } : { type: "added", key, object },
    );
  }

  #remove(key: string, last = this.#entries.get(key)): void {
    if (this.#entries.delete(key) && last)
      this.#report({ type: "deleted", key, object: last.object });
  }

  #report(change: Change<Kept>): void {
    try {
      this.#options.onChange?.(change);
    } catch (error) {
      this.#options.onError?.(error);
    }
  }
}

/** A watch can go on after a lost connection or a busy server, but not from a refused version. */
function needsList(error: unknown): boolean {
  if (!isKubeError(error) || !error.transient || error.status === 410) return true;
  // The cluster was restored from a backup, and is now behind us.
  return error.causes.some(({ reason }) => reason === "ResourceVersionTooLarge");
}

function withoutManagedFields<T extends { metadata: ObjectMeta }, Kept>(object: T): Kept {
  const { managedFields, ...metadata } = object.metadata;
  return { ...object, metadata } as Kept;
}
