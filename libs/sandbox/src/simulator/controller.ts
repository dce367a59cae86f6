import {
  Informer,
  isKubeError,
  isTransient,
  WorkQueue,
  type Change,
  type KubeClient,
  type ObjectMeta,
  type ObjectType,
  type Requeue,
  type WriteOptions,
} from "@paddock/kube";
import { messageOf } from "@paddock/runtime/errors";

export interface Context {
  readonly client: KubeClient;
  readonly onProblem: (message: string) => void;
}

export interface Controller<T extends { metadata: ObjectMeta }> {
  readonly informer: Informer<T>;
  readonly queue: WorkQueue;
}

interface ControllerOptions<T> {
  readonly fieldSelector?: string;
  readonly onChange?: (change: Change<T>) => void;
  readonly reconcile: (object: T, options: WriteOptions) => Promise<Requeue | void>;
}

const CONCURRENCY = 8;
const LONGEST_PAUSE_MS = 5000;

/** Reconciles each object of a kind whenever it changes. */
export function controller<T extends { metadata: ObjectMeta }>(
  { client, onProblem }: Context,
  type: ObjectType,
  { fieldSelector, onChange, reconcile }: ControllerOptions<T>,
): Controller<T> {
  // An outage of the API server is reported by whoever runs it.
  const report = (subject: string, error: unknown): void => {
    if (!isTransient(error)) onProblem(`the simulator failed on ${subject}: ${messageOf(error)}`);
  };
  const informer = new Informer<T>(client, type, {
    fieldSelector,
    onChange(change) {
      onChange?.(change);
      queue.add(change.key);
    },
    onError(error) {
      // A server that is starting refuses everyone for a moment.
      if (!isKubeError(error)) report(type.kind, error);
    },
  });
  const queue = new WorkQueue({
    clock: client.clock,
    concurrency: CONCURRENCY,
    longestPauseMs: LONGEST_PAUSE_MS,
    async work(key: string, signal) {
      const object = informer.get(key);
      try {
        return object && (await reconcile(object, { signal, fieldManager: "paddock-simulator" }));
      } catch (error) {
        // The cache is behind, and the change that it has yet to see brings the key back.
        if (isKubeError(error, "Conflict") || isKubeError(error, "NotFound")) return undefined;
        throw error;
      }
    },
    onError(error, key, failures) {
      if (failures === 1) report(`${type.kind} ${key}`, error);
    },
  });
  return { informer, queue };
}
