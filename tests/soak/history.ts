// What clients asked and were told, what the API server showed, and the faults, in one order.
import { appendFileSync } from "node:fs";

/**
 * A watch lags, so its entries are placed by `revision`, etcd's one counter for all objects. Every
 * other entry is placed by its position in the history.
 */
export type Entry =
  | { type: "began"; op: string; plan: unknown }
  | { type: "blocked"; op: string; reason: string; message: string }
  | { type: "finished"; op: string; outcome: string }
  /** With an error that its plan gives no cause for. */
  | { type: "failed"; op: string; error: string }
  | { type: "granted"; op: string; lease: string; namespace: string; resources: Leased[] }
  /** The holder read the cluster's revision. It knows nothing of its lease until it is confirmed. */
  | { type: "mark"; lease: string; revision: number }
  /** A call sent after the lease's last mark found it held. */
  | { type: "confirmed"; lease: string }
  | { type: "noticed"; lease: string }
  | { type: "ended"; lease: string; reason: string }
  /** Until this operation finishes, leases on these nodes may be revoked. */
  | { type: "deadline"; op: string; nodes: string[] }
  /** Whoever asked for the node's maintenance has it now. */
  | { type: "drained"; op: string; node: string }
  | { type: "node"; name: string; revision: number; pool: string; state: NodeState }
  | {
      type: "pod";
      name: string;
      namespace: string;
      revision: number;
      node: string;
      state: PodState;
    }
  | { type: "fault"; name: string }
  | { type: "healed"; name: string }
  /** The last look, once the faults have stopped. */
  | { type: "left"; things: string[] };

export interface Leased {
  readonly name: string;
  readonly type: string;
}

/** `out` is cordoned, or labelled as in maintenance. Only maintenance does either here. */
export type NodeState = "in service" | "out" | "gone";
export type PodState = "live" | "evicted" | "gone";
export type History = readonly Entry[];
export type EntryOf<Type extends Entry["type"]> = Extract<Entry, { type: Type }>;

export function entriesOf<Type extends Entry["type"]>(history: History, type: Type) {
  return history.filter((entry): entry is EntryOf<Type> => entry.type === type);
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
  let open = true;
  return {
    history,
    record(entry) {
      if (!open) return;
      history.push(entry);
      appendFileSync(path, `${JSON.stringify({ time: new Date(), ...entry })}\n`);
    },
    close: () => void (open = false),
  };
}
