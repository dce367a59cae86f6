import {
  type Change,
  Informer,
  type KubeClient,
  type ObjectMeta,
  type ObjectType,
} from "@paddock/kube";
import { Groups } from "@paddock/store/memory";
import type { Sighting } from "../domain/charging.ts";

/** One more request costs the API server and this process about as much as this many objects. */
const OBJECTS_PER_REQUEST = 40;

export interface FeedOptions<T> {
  readonly type: ObjectType;
  readonly fieldSelector?: string;
  readonly sight: (object: T) => Sighting;
  readonly onChange: (change: Change<Sighting>) => void;
  readonly onError: (error: unknown) => void;
}

/** Two ways to see one kind: a watch, which may lag, and a read, which does not. */
export class Feed<T extends { metadata: ObjectMeta }> {
  readonly informer: Informer<T, Sighting>;
  readonly #cluster: KubeClient;
  readonly #options: FeedOptions<T>;

  constructor(cluster: KubeClient, options: FeedOptions<T>) {
    const { type, fieldSelector, sight, onChange, onError } = options;
    this.informer = new Informer(cluster, type, { fieldSelector, trim: sight, onChange, onError });
    this.#cluster = cluster;
    this.#options = options;
  }

  /** What these namespaces hold, as of some moment after the call. */
  async read(namespaces: ReadonlySet<string>, signal: AbortSignal): Promise<Groups<Sighting>> {
    const { type, fieldSelector, sight } = this.#options;
    const trim = (object: T): Sighting | undefined =>
      namespaces.has(object.metadata.namespace ?? "") ? sight(object) : undefined;
    const allAtOnce = (namespaces.size - 1) * OBJECTS_PER_REQUEST > this.informer.size;
    const lists = await Promise.all(
      (allAtOnce ? [undefined] : [...namespaces]).map((namespace) =>
        this.#cluster.list(type, { namespace, fieldSelector, trim, signal }),
      ),
    );
    const found = new Groups<Sighting>();
    for (const { items } of lists)
      for (const item of items) if (item) found.add(item.namespace, item);
    return found;
  }
}
