const MIB = 1024 * 1024;

export const LIMITS = {
  objectsPerRequest: 100_000,
  dependenciesPerRequest: 1_000_000,
  /** Leaves room for file names within the 64 MiB that the transport accepts. */
  requestBytes: 60 * MIB,
  /** The API server accepts no larger request. */
  objectBytes: 3 * MIB,
  /** With its prefix, a name must fit a field manager's 128 characters. */
  nameLength: 100,
  concurrency: 256,
  unfinishedRuns: 1000,
  unfinishedRunsPerName: 20,
  /** Running runs are held in memory, and so are inventories. */
  runningRuns: 256,
  runningBytes: 128 * MIB,
  inventoryObjects: 500_000,
  edgesKept: 50_000,
  diffsKept: 200,
  diffCharactersKept: MIB,
} as const;

/** The part of those that one caller may take, unless it manages all runs or runs as another. */
export const SHARE = {
  unfinishedRuns: 250,
  runningRuns: 64,
  runningBytes: 32 * MIB,
  inventoryObjects: 200_000,
} as const;

export function mebibytes(bytes: number): string {
  return `${Math.ceil((bytes / MIB) * 10) / 10} MiB`;
}
