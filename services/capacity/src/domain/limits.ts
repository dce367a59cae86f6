/** What the API may store. All of it is held in memory, and read by each sizing. */
export const LIMITS = {
  pools: 1000,
  machineTypes: 5000,
  reservations: 10_000,
  claims: 10_000,
  claimsPerCall: 1000,
  /** Of a pool's size, a reservation and a demand. */
  count: 100_000,
} as const;
