import type { Context } from "@opentelemetry/api";
import type {
  Clause,
  Lease,
  Notice,
  QueueStatus,
  Resource,
  Revocation,
  Toleration,
} from "@paddock/api/leasing";
import type { CallOptions } from "../options.ts";

/** What to lease. The parts add up, and are granted together or not at all. */
export interface LeaseRequest {
  type?: string;
  /** A Kubernetes label selector, such as `zone=a,gpu in (t4,a10)`. */
  selector?: string;
  /** How many resources of that type and selector. Default: 1. */
  count?: number;
  /** Resources wanted by name. */
  names?: readonly string[];
  /** Further parts, each with its own type, selector and count, or a name. */
  clauses?: readonly Partial<Clause>[];
  /** Default: the type's TTL, or 10 minutes. */
  ttlMs?: number;
  /** How long to wait before `WAIT_TIMED_OUT`. Zero tries once. Default: for ever. */
  timeoutMs?: number;
  /** A label for people. The holder is whoever's credentials ask. Default: that name. */
  owner?: string;
  /** The state that resources must be in. Default: `free`. */
  state?: string;
  /** The state that they are in while held. Default: `busy`. */
  heldState?: string;
  /**
   * The state that they go to if the lease is lost, or is released with none. Default: their type's
   * return state or, in `withLease`, `releaseAs`.
   */
  returnState?: string;
  /** Higher goes first. Above 0 it needs `leases:prioritize`. Default: 0. */
  priority?: number;
  /** Charges the lease to this namespace's quota. Over that quota, the request waits. */
  namespace?: string;
}

export interface AcquireOptions {
  /** Withdraws the request. It has no effect on a lease that has been granted. */
  signal?: AbortSignal;
  /** The parent of the spans of all the lease's calls. */
  context?: Context;
  /** Hears the request's place in the queue, each time it changes. */
  onQueue?: (queue: QueueStatus) => void;
  /** Hears of each failure to reach the service while the request waits. */
  onRetry?: CallOptions["onRetry"];
  /**
   * Keeps the lease until the service says that it has ended, however long the service is out of
   * reach. That suits an outage, after which every lease is extended. But a holder that is merely
   * cut off may then go on using resources that have passed to someone else. Default: false.
   */
  rideOutOutages?: boolean;
}

export interface WithLeaseOptions extends AcquireOptions {
  /** Withdraws the request or, once it is granted, aborts the signal that the work was given. */
  signal?: AbortSignal;
  /** The state to leave the resources in. Default: the request's `returnState`, or `dirty`. */
  releaseAs?: string;
}

/** A granted lease. Until it is released or lost it renews itself, and outlasts a restore. */
export interface HeldLease {
  readonly id: string;
  /** In the order of the request, with their user data. */
  readonly resources: readonly Resource[];
  /** Greater than that of every earlier grant. */
  readonly fencingToken: number;
  /** If it holds nodes that are tainted for it: what its pods must tolerate. */
  readonly toleration: Toleration | undefined;
  /** The whole lease, as the service last described it. */
  readonly latest: Lease;
  /** Aborts, with a `PaddockError`, when the lease is lost. Releasing it does not abort this. */
  readonly signal: AbortSignal;

  /**
   * Listens for a revocation that leaves time to finish, and for a later one that leaves less. One
   * that has already come is delivered too. Returns the function that stops listening.
   */
  onRevocation(listener: (revocation: Revocation) => void): () => void;

  /**
   * The same for maintenance, or anything else that waits for one of the resources. Unless that
   * notice has a `revokeTime`, it only asks the holder to finish.
   */
  onNotice(listener: (notice: Notice) => void): () => void;

  /** Merges into a resource's user data; `""` deletes a key. Name it if the lease has several. */
  update(userData: Readonly<Record<string, string>>, resource?: string): Promise<void>;

  /**
   * Stops renewing and gives the resources back, in `state` or else in their return state.
   * It does nothing more if the lease has been released or has ended.
   */
  release(state?: string): Promise<void>;
}
