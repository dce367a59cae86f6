import type { Context } from "@opentelemetry/api";
import { isKubeError, type KubeClient, type KubeObject } from "@paddock/kube";
import type { JsonObject } from "@paddock/kube/json";
import { backoffMs } from "@paddock/runtime";
import type { ClusterId } from "../domain/cluster-id.ts";
import { Expressions } from "../domain/objects.ts";
import type { Ref } from "../domain/ref.ts";
import {
  fieldManager,
  type Outcome,
  type Run,
  type RunOptions,
  type Vertex,
} from "../domain/run.ts";
import { failureOf, mayPass, StepFailed, Stopped } from "./failures.ts";
import { Gate, Waits } from "./waits.ts";
import { Watches } from "./watches.ts";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
/** Whatever a step depends on may just have added its kind, which takes a moment to be served. */
const NEW_KIND_MS = 15_000;

/** One step's way to its vertex. */
export interface Task {
  readonly vertex: Vertex;
  readonly trace: Context | undefined;
  /** Whether it waited for another step to be ready. */
  readonly gated: boolean;
  /** Whether the run still has room for a diff, which is then worth a read. */
  readonly wantsDiff: boolean;
  update(change: Partial<Vertex>): void;
  /** Resolves once the vertex, as it now is, would survive a crash. */
  persist(): Promise<void>;
}

/** What a write found or left. */
export interface Written {
  readonly outcome: Outcome;
  readonly note?: string | undefined;
  readonly uid?: string | undefined;
  readonly resourceVersion?: string | undefined;
  /** Absent if it was not read. After a deletion, present only while it lingers. */
  readonly object?: KubeObject | undefined;
  /** As it was before the write, where that is known. */
  readonly before?: JsonObject | undefined;
}

export function written(outcome: Outcome, object: KubeObject, note?: string): Written {
  const { uid, resourceVersion } = object.metadata;
  return { outcome, object, uid, resourceVersion, note };
}

export type SessionTerms = Pick<
  Run,
  "caller" | "cluster" | "name" | "options" | "resumes" | "startedAtMs"
>;

/** One run's, or one plan's, dealings with the cluster. */
export class Session {
  readonly client: KubeClient;
  readonly caller: Run["caller"];
  readonly clusterId: ClusterId;
  readonly options: RunOptions;
  readonly waits: Waits;
  readonly watches: Watches;
  readonly gate: Gate;
  readonly expressions = new Expressions();
  /** For every request. */
  readonly call: { signal: AbortSignal; fieldManager: string; fieldValidation: "Strict" };
  readonly #terms: SessionTerms;
  readonly #ended = new AbortController();

  constructor(cluster: KubeClient, terms: SessionTerms) {
    const { caller, name, options } = terms;
    this.client = cluster.asCaller(options.runAs ?? caller);
    this.caller = caller;
    this.clusterId = terms.cluster;
    this.options = options;
    this.waits = new Waits(cluster.clock);
    this.watches = new Watches(this.client);
    this.gate = new Gate(options.concurrency);
    const { signal } = this.#ended;
    this.call = { signal, fieldManager: fieldManager(name), fieldValidation: "Strict" };
    this.#terms = terms;
  }

  /** Ends every wait, and every request in flight too. */
  close(): void {
    this.waits.stop();
    this.watches.close();
    this.#ended.abort(new Stopped());
  }

  /** Whether the write may have been stored already, with nobody left to hear the answer. */
  mayRepeat({ vertex }: Task): boolean {
    return this.#terms.resumes > 0 || vertex.attempts > 1;
  }

  /** Whether such a lost write is what created the object. Its time is in whole seconds. */
  createdEarlier(task: Task, { metadata }: KubeObject): boolean {
    const createdAtMs = Date.parse(metadata.creationTimestamp ?? "");
    return this.mayRepeat(task) && createdAtMs + 1000 > (this.#terms.startedAtMs ?? Infinity);
  }

  /** Takes a place among the writes in flight, and repeats the work while its fault may pass. */
  async attempt<T>(task: Task, ref: Ref, work: () => Promise<T>): Promise<T> {
    const { clock } = this.client;
    // In a large run the first turn can be long in coming, and that is not time spent retrying.
    let sinceMs: number | undefined;
    for (let failures = 1; ; failures++) {
      try {
        return await this.gate.pass(() => {
          if (this.waits.stopped) throw new Stopped();
          sinceMs ??= clock.now();
          return work();
        });
      } catch (error) {
        const waitedMs = clock.now() - (sinceMs ?? 0);
        const newKind =
          isKubeError(error, "NotServed") &&
          (failures === 1 ||
            (task.gated && waitedMs < Math.min(NEW_KIND_MS, this.options.timeoutMs)));
        if (!newKind && !mayPass(error)) throw error;
        const { message } = failureOf(error, ref);
        const leftMs = this.options.timeoutMs - waitedMs;
        if (leftMs <= 0 && !newKind)
          throw new StepFailed("TIMEOUT", `gave up retrying: ${message}`);
        task.update({ state: "WAITING", blocker: { reason: "RETRYING", message } });
        const pauseMs = backoffMs(failures, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
        await this.waits.until(Math.min(leftMs, pauseMs * (1 - Math.random() / 2)));
        task.update({ attempts: task.vertex.attempts + 1 });
      }
    }
  }
}
