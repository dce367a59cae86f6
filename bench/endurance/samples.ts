// What the run in tests/endurance writes, one line of JSON a sample, and this benchmark reads.

export type Measure =
  | "live heap"
  | "resident"
  | "descriptors"
  | "series"
  | "store"
  | "write-ahead log"
  | "rows"
  | "stream"
  | "stream's slack"
  | "objects"
  // These are only reported.
  | "table"
  | "log"
  | "CPU"
  | "calls"
  | "events";

export interface Reading {
  /** A process, a store's table, a stream or a kind of object. */
  readonly of: string;
  readonly measure: Measure;
  /** In bytes, seconds or things. */
  readonly value: number;
}

export interface Sample {
  readonly atMs: number;
  readonly readings: readonly Reading[];
  /** How many each kind of client has finished so far. */
  readonly operations: Readonly<Record<string, number>>;
}

export interface RunOptions {
  readonly durationMs: number;
  readonly postgres: boolean;
  /** Gets the samples, and each process's log. */
  readonly dir: string;
}

export const SAMPLES_FILE = "samples.jsonl";

/** The defaults keep these for days. Nothing else is shortened. */
export const SHORTENED = {
  PADDOCK_EVENT_RETENTION: "5m",
  PADDOCK_LEASING_HISTORY: "5m",
  PADDOCK_MAINTENANCE_HISTORY: "5m",
  PADDOCK_GRAPH_HISTORY: "5m",
  PADDOCK_QUOTA_HISTORY: "5m",
};
