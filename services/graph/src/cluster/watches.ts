import { Informer, isKubeError, type KubeClient, type KubeObject } from "@paddock/kube";
import { Groups } from "@paddock/store/memory";
import type { Ref } from "../domain/ref.ts";
import { failureOf } from "./failures.ts";

const TICK_MS = 2000;

export interface Observer {
  readonly ref: Ref;
  /** The version that it already knows of. It is told of nothing older. */
  readonly resourceVersion: string;
  /** Gets undefined if there is no such object. It may get one version many times. */
  see(object: KubeObject | undefined): void;
  /** The object cannot be read for now. */
  trouble(message: string): void;
}

/** An object that nobody waited for when it arrived keeps only its version. */
interface Seen {
  readonly resourceVersion: string;
  readonly object: KubeObject | undefined;
}

function isOlder(version: string, than: string): boolean {
  const comparable = /^\d+$/.test(version) && /^\d+$/.test(than);
  return comparable && BigInt(version) < BigInt(than);
}

/** One watch, shared by all who wait for objects of one kind in one namespace. */
class Feed {
  readonly #client: KubeClient;
  readonly #informer: Informer<KubeObject, Seen>;
  readonly #observers = new Groups<Observer>();
  readonly #reading = new Set<Observer>();
  readonly #ended = new AbortController();
  readonly #onIdle: () => void;
  #cancelTick: () => void;
  #error: unknown;

  constructor(client: KubeClient, { apiVersion, kind, namespace }: Ref, onIdle: () => void) {
    this.#client = client;
    this.#onIdle = onIdle;
    this.#informer = new Informer<KubeObject, Seen>(
      client,
      { apiVersion, kind },
      {
        namespace,
        trim: (object) => ({
          resourceVersion: object.metadata.resourceVersion ?? "",
          object: this.#observers.get(object.metadata.name).size > 0 ? object : undefined,
        }),
        onChange: ({ key }) => {
          const name = key.slice(key.indexOf("/") + 1);
          for (const observer of this.#observers.get(name)) this.#check(observer);
        },
        onError: (error) => (this.#error = error),
      },
    );
    const { signal } = this.#ended;
    void this.#informer.run(signal);
    this.#informer.untilSynced(signal).then(
      () => this.#checkAll(),
      () => undefined,
    );
    this.#cancelTick = client.clock.after(TICK_MS, () => this.#tick());
  }

  add(observer: Observer): () => void {
    this.#observers.add(observer.ref.name, observer);
    if (this.#informer.synced) this.#check(observer);
    return () => this.#observers.delete(observer.ref.name, observer);
  }

  close(): void {
    this.#cancelTick();
    this.#ended.abort();
  }

  /** Repeats failed readings, and lets verdicts that depend on the time change. */
  #tick(): void {
    if (this.#observers.keys().next().done) return this.#onIdle();
    this.#cancelTick = this.#client.clock.after(TICK_MS, () => this.#tick());
    this.#checkAll();
  }

  #checkAll(): void {
    const error = this.#informer.problem === undefined ? undefined : this.#error;
    for (const name of this.#observers.keys()) {
      for (const observer of this.#observers.get(name)) {
        if (error === undefined) this.#check(observer);
        // A caller may be allowed to read an object, yet not to list or watch its kind.
        else if (isKubeError(error) && !error.transient) void this.#read(observer);
        else observer.trouble(failureOf(error, observer.ref).message);
      }
    }
  }

  #check(observer: Observer): void {
    const { namespace, name } = observer.ref;
    const seen = this.#informer.get(`${namespace}/${name}`) ?? this.#informer.get(name);
    if (seen && isOlder(seen.resourceVersion, observer.resourceVersion)) return;
    if (seen?.object) observer.see(seen.object);
    // The watch may be behind, so only the server can say that an object is gone.
    else if (seen || this.#informer.synced) void this.#read(observer, seen);
  }

  async #read(observer: Observer, seen?: Seen): Promise<void> {
    if (this.#reading.has(observer)) return;
    this.#reading.add(observer);
    try {
      const object = await this.#client.find(observer.ref, { signal: this.#ended.signal });
      if (seen) Object.assign(seen, { object });
      observer.see(object);
    } catch (error) {
      if (isKubeError(error, "NotServed")) observer.see(undefined);
      else observer.trouble(failureOf(error, observer.ref).message);
    } finally {
      this.#reading.delete(observer);
    }
  }
}

/** Follows objects for one run, with its caller's permissions. */
export class Watches {
  readonly #client: KubeClient;
  readonly #feeds = new Map<string, Feed>();

  constructor(client: KubeClient) {
    this.#client = client;
  }

  /** Returns the function that ends the observation. */
  observe(observer: Observer): () => void {
    const { apiVersion, kind, namespace } = observer.ref;
    const key = `${apiVersion} ${kind} ${namespace}`;
    const feed =
      this.#feeds.get(key) ??
      new Feed(this.#client, observer.ref, () => {
        this.#feeds.get(key)?.close();
        this.#feeds.delete(key);
      });
    this.#feeds.set(key, feed);
    return feed.add(observer);
  }

  close(): void {
    for (const feed of this.#feeds.values()) feed.close();
    this.#feeds.clear();
  }
}
