// Each comment becomes a row of docs/reference/limits.md.

export const LIMITS = {
  /** Resources, counting each `max-count` of the config */
  resources: 200_000,
  /** Dynamic types */
  dynamicTypes: 20_000,
  /** Requests that wait */
  waiters: 100_000,
  /** Clauses in a request, or types that a resource needs */
  clausesPerLease: 64,
  /** Resources in a lease, in a resource's needs or in one `/acquirebystate` */
  resourcesPerLease: 1000,
  /** A resource's user data, keys and values together; a dynamic type's `config_content` */
  userDataBytes: 256 * 1024,
  /** Keys in a resource's user data */
  userDataKeys: 10_000,
  /** A lease's receipt, which names its clauses and its resources */
  receiptBytes: 16 * 1024 * 1024,
  /** A priority, above or below zero */
  priority: 1_000_000,
  /** A step's `concurrency` */
  stepConcurrency: 10_000,
  /** A step's `attempts` */
  stepAttempts: 1_000_000,
} as const;
