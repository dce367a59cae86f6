// The fleet is configured from these, and the checker holds the history to them.
export interface Limits {
  readonly teams: readonly Team[];
  readonly budgets: readonly Budget[];
}

export interface Team {
  readonly name: string;
  readonly parent?: string;
  /** By type, for it and its descendants together. */
  readonly leases: Readonly<Record<string, number>>;
  readonly pods?: number;
}

export interface Budget {
  readonly name: string;
  /** Unset: every node. */
  readonly pool?: string;
  readonly max: number;
}

/** Tight enough to bind often, yet any one request fits. Parents come before their children. */
export const LIMITS: Limits = {
  teams: [
    { name: "org", leases: { "gpu-node": 3, rig: 3 }, pods: 6 },
    { name: "vision", parent: "org", leases: { "gpu-node": 2, rig: 2 }, pods: 4 },
    { name: "speech", parent: "org", leases: { "cpu-node": 2 } },
  ],
  budgets: [
    { name: "fleet", max: 2 },
    { name: "gpus", pool: "gpu", max: 1 },
  ],
};

export const POOLS = ["gpu", "cpu"] as const;
export const POOL_SIZE = { minSize: 3, maxSize: 5 };
