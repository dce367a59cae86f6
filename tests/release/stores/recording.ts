import type { Exchange } from "./answers.ts";
import type { Objects } from "./cluster.ts";

/** What was true when a set of stores was saved. Released ones never change, so it only grows. */
export interface Recording {
  /** The services' clock. */
  readonly atMs: number;
  readonly objects: Objects;
  /** After each service's last event. */
  readonly cursors: Record<string, string>;
  readonly reads: Exchange[];
  readonly replays: Exchange[];
  /** While serving: a watch of each service's events, from the first. None is on NATS yet. */
  readonly events?: Exchange[];
  /** In a recovery: of a lease that the backup lacks, and that has yet to be reclaimed. */
  readonly receipt?: string;
}
