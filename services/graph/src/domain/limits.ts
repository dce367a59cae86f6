// Each comment becomes a row of docs/reference/limits.md.

const MIB = 1024 * 1024;

export const LIMITS = {
  /** Dependencies in a graph */
  dependenciesPerRequest: 1_000_000,
  /** Characters in the name of a set or a run, which with a prefix is its field manager */
  nameLength: 100,
  /** Writes in flight, for one run and for all */
  concurrency: 256,
  /** Unfinished runs */
  unfinishedRuns: 1000,
  /** Unfinished runs with one name */
  unfinishedRunsPerName: 20,
  /** Runs that are running. The rest queue. */
  runningRuns: 256,
  /** Their stored input together */
  runningBytes: 128 * MIB,
  /** Objects in all inventories */
  inventoryObjects: 500_000,
  /** Edges that `GetRunGraph` returns */
  edgesKept: 50_000,
  /** Diffs that a run keeps */
  diffsKept: 200,
  /** Characters in those diffs together */
  diffCharactersKept: MIB,
} as const;

// The part of those that one caller may take, unless it manages all runs or runs as another.
export const SHARE = {
  /** One caller's unfinished runs */
  unfinishedRuns: 250,
  /** One caller's running runs */
  runningRuns: 64,
  /** The stored input of one caller's running runs */
  runningBytes: 32 * MIB,
  /** Objects in the inventories of one caller's sets */
  inventoryObjects: 200_000,
} as const;
