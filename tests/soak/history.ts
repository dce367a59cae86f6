// What clients asked and were told, what the API server showed, and the faults, in one order.
import { appendFileSync, closeSync, openSync } from "node:fs";
import type { ServiceName } from "../support/fleet/index.ts";

/**
 * A watch lags, so the cluster's entries are placed by `revision`, etcd's one counter for all
 * objects, and events by `sequence`. Every other entry is placed by its position in the history.
 */
export type Entry =
  OperationEntry | LeaseEntry | RegisterEntry | EventEntry | ClusterEntry | RunEntry;

type OperationEntry =
  | { type: "began"; op: string; plan: unknown }
  | { type: "blocked"; op: string; reason: string; message: string }
  | { type: "finished"; op: string; outcome: string }
  /** With an error that its plan gives no cause for. */
  | { type: "failed"; op: string; error: string }
  | { type: "requested"; op: string; request: string }
  /** Until this operation finishes, leases on these nodes may be revoked. */
  | { type: "deadline"; op: string; nodes: string[] }
  /** Whoever asked for the node's maintenance has it now. */
  | { type: "drained"; op: string; node: string };

type LeaseEntry =
  | ({ type: "granted"; op: string } & Grant)
  /** The holder read the cluster's revision. It knows nothing of its lease until it is confirmed. */
  | { type: "mark"; lease: string; revision: number }
  /** A call sent after the lease's last mark found it held. */
  | { type: "confirmed"; lease: string }
  | { type: "noticed"; lease: string }
  /** `leftMs` is the least that remained of its TTL, by the holder's clock, when it heard. */
  | { type: "ended"; lease: string; reason: string; leftMs: number };

type RegisterEntry =
  /** Until it is `written`, it may take effect at any later time, or never. */
  | ({ type: "write"; op: string; service: ServiceName } & Note)
  | { type: "written"; op: string }
  /** `sequence` is that of the list's cursor. */
  | ({ type: "read"; op: string; service: ServiceName; sequence: number } & Note);

type EventEntry =
  /** A Watch is to begin with the event after this one. */
  | { type: "watching"; reader: string; service: ServiceName; after: number }
  | {
      type: "event";
      /** One of `READERS`, or an operation. */
      reader: string;
      service: ServiceName;
      sequence: number;
      /** Such as `lease.granted ID`. */
      name: string;
      /** Of its body. */
      digest: string;
      wrote?: Note | undefined;
      grant?: Grant | undefined;
    }
  /** The reader was told that it may have missed events. */
  | { type: "gap"; reader: string; service: ServiceName; reason: string }
  /** The last event at the end, which every one of `READERS` has had time to reach. */
  | { type: "head"; service: ServiceName; sequence: number };

type ClusterEntry =
  | { type: "node"; name: string; revision: number; pool: string; state: NodeState }
  | {
      type: "pod";
      name: string;
      namespace: string;
      revision: number;
      node: string;
      state: PodState;
    };

type RunEntry =
  | { type: "fault"; id: number; kind: string; target: string; step?: ClockStep | undefined }
  | { type: "healed"; id: number; kind: string }
  /** No fault is under way, and none comes until work has gone on or patience has run out. */
  | { type: "calm" }
  | { type: "calm over" }
  /** The last look, once the faults have stopped. */
  | { type: "left"; things: string[] };

export const READERS = {
  /** The SDK's `watch`, from start to end. */
  watch: "the watch",
  /** The SDK's durable subscriber, from start to end. */
  subscriber: "the subscriber",
  /** JetStream's messages, as they stand at the end. */
  stream: "the stream",
  /** A new Watch at the end, to which the others are held. */
  outbox: "the outbox",
} as const;

export interface Grant {
  readonly lease: string;
  readonly token: number;
  readonly namespace: string;
  readonly resources: readonly { readonly name: string; readonly type: string }[];
}

/** No value is written twice, and a register starts with "". */
export interface Note {
  readonly register: string;
  readonly value: string;
}

/** One replica's clock is off by this much until the fault is healed. */
export interface ClockStep {
  readonly service: ServiceName;
  readonly ms: number;
}

/** `out` is cordoned, or labelled as in maintenance. Only maintenance does either here. */
export type NodeState = "in service" | "out" | "gone" | "unseen";
export type PodState = "live" | "evicted" | "gone";
export type History = readonly Entry[];
export type EntryOf<Type extends Entry["type"]> = Extract<Entry, { type: Type }>;

export function entriesOf<Type extends Entry["type"]>(history: History, type: Type) {
  return history.filter((entry): entry is EntryOf<Type> => entry.type === type);
}

/** A service's events, as its store had them at the end. */
export function outboxOf(history: History, service: ServiceName): EntryOf<"event">[] {
  return entriesOf(history, "event").filter(
    (event) => event.reader === READERS.outbox && event.service === service,
  );
}

/** For a `catch`. */
export function failureOf(op: string, record: (entry: Entry) => void) {
  return (error: unknown): void => record({ type: "failed", op, error: String(error) });
}

export interface Recorder {
  readonly history: History;
  record(this: void, entry: Entry): void;
  /** Later entries are dropped. */
  close(this: void): void;
}

/** Also writes each entry to a file at once, with the time, to be read beside the services' logs. */
export function startRecorder(path: string): Recorder {
  const history: Entry[] = [];
  const file = openSync(path, "w");
  let open = true;
  return {
    history,
    record(entry) {
      if (!open) return;
      history.push(entry);
      appendFileSync(file, `${JSON.stringify({ time: new Date(), ...entry })}\n`);
    },
    close() {
      open = false;
      closeSync(file);
    },
  };
}
