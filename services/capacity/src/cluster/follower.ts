import {
  Cluster,
  type ClusterRecord,
  readDaemonSet,
  readNamespace,
  readNode,
  readPod,
} from "@paddock/capacity-model";
import { isNodeAgent } from "@paddock/capacity-model/internal";
import { type Change, Informer, type KubeClient, type KubeObject } from "@paddock/kube";
import { messageOf, type Runtime } from "@paddock/runtime";
import { NODE, POD } from "./nodes.ts";

const KINDS = [
  { type: NODE, read: readNode },
  { type: POD, read: readPod },
  { type: { apiVersion: "apps/v1", kind: "DaemonSet" }, read: readDaemonSet },
  { type: { apiVersion: "v1", kind: "Namespace" }, read: readNamespace },
];

/** Keeps the model in step with the cluster. Its informers and the model share each record. */
export class Follower {
  readonly cluster = new Cluster();
  readonly #informers: Informer<KubeObject, ClusterRecord>[];
  readonly #runtime: Pick<Runtime, "clock" | "log">;
  readonly #busyAtMs = new Map<string, number>();
  readonly #startedAtMs: number;

  /** `onNews` hears of each change, and of each failure to follow. */
  constructor(runtime: Pick<Runtime, "clock" | "log">, client: KubeClient, onNews: () => void) {
    this.#runtime = runtime;
    this.#startedAtMs = runtime.clock.now();
    this.#informers = KINDS.map(({ type, read }) => {
      let logged: string | undefined;
      return new Informer<KubeObject, ClusterRecord>(client, type, {
        trim: read,
        onChange: (change) => {
          logged = undefined;
          this.#apply(change);
          onNews();
        },
        onError: (error) => {
          const message = `cannot follow each ${type.kind}: ${messageOf(error)}`;
          if (message !== logged) runtime.log.warn(message);
          logged = message;
          onNews();
        },
      });
    });
  }

  get synced(): boolean {
    return this.#informers.every(({ synced }) => synced);
  }

  /** Why the model may be behind. */
  get problem(): string | undefined {
    return this.#informers.find(({ problem }) => problem !== undefined)?.problem;
  }

  /** Nothing is known of the time before this process started. */
  busyAtMs(node: string): number {
    return this.#busyAtMs.get(node) ?? this.#startedAtMs;
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.#informers.map((informer) => informer.run(signal)));
  }

  #apply(change: Change<ClusterRecord>): void {
    const { object } = change;
    const old = change.type === "updated" ? change.old : undefined;
    if (change.type === "deleted") this.cluster.remove(object);
    else this.cluster.put(object);

    // A node becomes idle when a pod is changed or deleted, and never when one is added.
    if (change.type !== "added") this.#noteUse(old ?? object);
    if (change.type === "deleted" && object.kind === "Node") this.#busyAtMs.delete(object.name);
    if (object.kind === "Malformed" && change.type !== "deleted" && old?.kind !== "Malformed") {
      const { objectKind, key, message } = object;
      this.#runtime.log.warn(`${objectKind} ${key} is not counted: ${message}`);
    }
  }

  #noteUse(record: ClusterRecord): void {
    if (record.kind !== "Pod" || isNodeAgent(record)) return;
    if (record.phase === "Succeeded" || record.phase === "Failed") return;
    if (!this.cluster.nodes.has(record.nodeName)) return;
    this.#busyAtMs.set(record.nodeName, this.#runtime.clock.now());
  }
}
