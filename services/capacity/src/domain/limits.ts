// What the API may store. All of it is held in memory, and read by each sizing.
// Each comment becomes a row of docs/reference/limits.md.

export const LIMITS = {
  /** Pools made through the API */
  pools: 1000,
  /** Machine types made through the API */
  machineTypes: 5000,
  /** Reservations made through the API */
  reservations: 10_000,
} as const;
