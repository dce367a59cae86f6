import { EventEmitter } from "node:events";
import { Informer, type KubeClient, type ObjectMeta, type ObjectType } from "@paddock/kube";
import { messageOf, type Runtime } from "@paddock/runtime";
import { Groups } from "@paddock/store/memory";
import { Forest } from "../domain/hierarchy/forest.ts";
import {
  ANCHOR,
  CONFIGURATION,
  CONFIGURATION_NAME,
  HNC_GROUP,
  HRQ,
  NAMESPACE,
} from "../domain/hierarchy/names.ts";
import type { Anchor, Configuration, Hrq, Namespace } from "../domain/hierarchy/objects.ts";
import type { Rules } from "../domain/hierarchy/rules.ts";

/** The first four say that an object has changed, by its key. */
export interface ViewEvents {
  namespace: [name: string];
  configuration: [namespace: string];
  anchor: [key: string];
  quota: [key: string, before: Hrq | undefined, after: Hrq | undefined];
  /** Something that this namespace's place, marks or conditions depend on has changed. */
  affected: [name: string];
}

type Trimmable = { metadata: ObjectMeta; spec?: unknown; status?: unknown };

/** What this replica knows of the cluster's namespaces, hierarchy objects and quotas. */
export class ClusterView extends EventEmitter<ViewEvents> {
  readonly forest: Forest;
  readonly #quotas = new Map<string, Hrq>();
  readonly #quotaKeys = new Groups<string>();
  readonly #informers: Pick<Informer, "run" | "synced" | "problem" | "untilSynced">[] = [];
  readonly #cluster: KubeClient;
  readonly #log: Runtime["log"];

  constructor(cluster: KubeClient, rules: Rules, log: Runtime["log"]) {
    super();
    this.#cluster = cluster;
    this.#log = log;
    const forest = (this.forest = new Forest(rules));
    this.#follow<Namespace>(NAMESPACE, ({ name }, namespace) => {
      this.#affect(forest.setNamespace(name, namespace));
      this.emit("namespace", name);
    });
    this.#follow<Configuration>(CONFIGURATION, ({ namespace = "", name }, configuration) => {
      if (name !== CONFIGURATION_NAME) return;
      this.#affect(forest.setConfiguration(namespace, configuration));
      this.emit("configuration", namespace);
    });
    this.#follow<Hrq>(HRQ, ({ namespace = "", name }, quota) => {
      if (!rules.excluded.has(namespace)) this.#setQuota(namespace, `${namespace}/${name}`, quota);
    });
    if (rules.besideHnc) return;
    this.#follow<Anchor>(ANCHOR, ({ namespace = "", name }, anchor) => {
      this.#affect(forest.setAnchor(namespace, name, anchor));
      this.emit("anchor", `${namespace}/${name}`);
    });
  }

  get synced(): boolean {
    return this.#informers.every(({ synced }) => synced);
  }

  /** Why the view may be behind the cluster. */
  get problem(): string | undefined {
    return this.#informers.find(({ problem }) => problem)?.problem;
  }

  async untilSynced(signal: AbortSignal): Promise<void> {
    for (const informer of this.#informers) await informer.untilSynced(signal);
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.#informers.map((informer) => informer.run(signal)));
  }

  /** By `namespace/name`. */
  get quotas(): ReadonlyMap<string, Hrq> {
    return this.#quotas;
  }

  quotasIn(namespace: string): Hrq[] {
    return [...this.#quotaKeys.get(namespace)].flatMap((key) => this.#quotas.get(key) ?? []);
  }

  hasQuotaIn(namespace: string): boolean {
    return this.#quotaKeys.get(namespace).size > 0;
  }

  /** Listens until the signal aborts. */
  during<Name extends keyof ViewEvents>(
    signal: AbortSignal,
    name: Name,
    listener: (...args: ViewEvents[Name]) => void,
  ): void {
    if (signal.aborted) return;
    const emitter = this as EventEmitter;
    const untyped = listener as (...args: unknown[]) => void;
    emitter.on(name, untyped);
    signal.addEventListener("abort", () => emitter.off(name, untyped));
  }

  #setQuota(namespace: string, key: string, quota: Hrq | undefined): void {
    const [before, had] = [this.#quotas.get(key), this.hasQuotaIn(namespace)];
    if (quota) this.#quotas.set(key, quota);
    else this.#quotas.delete(key);
    this.#quotaKeys[quota ? "add" : "delete"](namespace, key);
    if (had !== this.hasQuotaIn(namespace)) this.#affect(this.forest.subtree(namespace));
    this.emit("quota", key, before, quota);
  }

  #affect(names: readonly string[]): void {
    for (const name of names) this.emit("affected", name);
  }

  #follow<T extends Trimmable>(
    type: ObjectType,
    set: (metadata: ObjectMeta, object: T | undefined) => void,
  ): void {
    const { manages } = this.forest.rules;
    const matters = (key: string) =>
      key.startsWith(`${HNC_GROUP}/`) || key.startsWith("paddock.dev/") || manages.annotations(key);
    const informer = new Informer<T>(this.#cluster, type, {
      metadataOnly: type === NAMESPACE,
      trim: (object) => trimmed(object, matters),
      onChange: ({ type, object }) => set(object.metadata, type === "deleted" ? undefined : object),
      onError: (error) => this.#log.warn(`cannot follow ${type.kind}s: ${messageOf(error)}`),
    });
    this.#informers.push(informer);
  }
}

export function splitKey(key: string): { namespace: string; name: string } {
  const slash = key.indexOf("/");
  return { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

function trimmed<T extends Trimmable>(object: T, matters: (annotation: string) => boolean): T {
  const { name, namespace, uid, resourceVersion, deletionTimestamp, finalizers, labels } =
    object.metadata;
  const kept = Object.entries(object.metadata.annotations ?? {}).filter(([key]) => matters(key));
  const annotations = kept.length > 0 ? Object.fromEntries(kept) : undefined;
  return {
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      deletionTimestamp,
      finalizers,
      labels,
      annotations,
    },
    spec: object.spec,
    status: object.status,
  } as T;
}
