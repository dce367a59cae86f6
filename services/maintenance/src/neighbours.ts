// What maintenance asks of the other services.
import { applyBundle, type BundleRun, deleteBundle, type RunWatch } from "@paddock/bundles";
import type { BundleManifest } from "@paddock/bundles/fill";
import {
  type GraphClient,
  type LeasingClient,
  PaddockError,
  pages,
  RunError,
} from "@paddock/client";
import { type ClaimCalls, claimCalls, connectNeighbour } from "@paddock/links";
import type { LinkSettings } from "@paddock/links/settings";
import type { Runtime } from "@paddock/runtime";
import type { Blocker } from "@paddock/runtime/cause";
import { CLAIM_OWNERS } from "@paddock/runtime/names";
import type { DrainClaim, LeaseClaim } from "./domain/gates/claims.ts";

const FINAL_CODES = new Set(["INVALID_ARGUMENT", "FAILED_PRECONDITION", "PERMISSION_DENIED"]);

/** Undefined where there is no link. */
export interface Neighbours {
  readonly leasing?: Leasing | undefined;
  readonly capacity?: { readonly claims: ClaimCalls<DrainClaim> } | undefined;
  readonly graph?: Graph | undefined;
}

export interface Leasing {
  readonly claims: ClaimCalls<LeaseClaim>;
  /** The resources that others hold, each with the blocker that a claim on it would get. */
  held(signal: AbortSignal): Promise<Map<string, Blocker>>;
}

export interface FilledRun extends BundleRun {
  readonly manifests: readonly BundleManifest[];
  readonly namespace: string | undefined;
}

/** Each resolves with why the run failed, if it did. One that rejects is worth repeating. */
export interface Graph {
  apply(run: FilledRun, watch: RunWatch): Promise<string | undefined>;
  delete(run: BundleRun, watch: RunWatch): Promise<string | undefined>;
}

export function connectNeighbours(runtime: Runtime, settings: LinkSettings): Neighbours {
  const leasing = connectNeighbour(runtime, "leasing", settings);
  const capacity = connectNeighbour(runtime, "capacity", settings);
  const graph = connectNeighbour(runtime, "graph", settings);
  return {
    leasing: leasing && {
      claims: leaseClaimCalls(leasing),
      held: (signal) => heldByOthers(leasing, signal),
    },
    capacity: capacity && { claims: claimCalls<DrainClaim>(capacity, CLAIM_OWNERS.maintenance) },
    graph: graph && {
      apply: (run, watch) => failureOf(applyBundle(applyingOnce(graph), run, watch)),
      delete: (run, watch) => failureOf(deleteBundle(graph, run, watch)),
    },
  };
}

function leaseClaimCalls(leasing: LeasingClient): ClaimCalls<LeaseClaim> {
  const calls = claimCalls<Omit<LeaseClaim, "revokeAfterMs">>(leasing, CLAIM_OWNERS.maintenance);
  return {
    ...calls,
    put: (claims, options) =>
      calls.put(
        claims.map(({ revokeAfterMs: _, ...claim }) => claim),
        options,
      ),
  };
}

/** With a set's name as the call's id, a new leader follows the same run, and a late call starts none. */
function applyingOnce(graph: GraphClient): GraphClient {
  return {
    ...graph,
    apply: (set, options) => graph.apply({ ...set, requestId: set.name }, options),
  };
}

async function heldByOthers(leasing: LeasingClient, signal: AbortSignal) {
  const held = new Map<string, Blocker>();
  const filter = { phases: ["LEASE_PHASE_HELD"], pageSize: 1000 } as const;
  for await (const { leases } of pages(leasing.listLeases, filter, { signal })) {
    for (const { id, owner, resources } of leases) {
      for (const { name } of owner === CLAIM_OWNERS.maintenance ? [] : resources) {
        const message = `${name} is leased to ${owner}`;
        held.set(name, { reason: "RESOURCE_HELD", message, ref: `lease/${id}` });
      }
    }
  }
  return held;
}

async function failureOf(run: Promise<void>): Promise<string | undefined> {
  try {
    await run;
    return undefined;
  } catch (error) {
    if (!(error instanceof PaddockError)) throw error;
    // It is this service that lacks a role, and an operator can mend that.
    if (error.reason === "PERMISSION_DENIED") throw error;
    if (error instanceof RunError || FINAL_CODES.has(error.code)) return error.message;
    throw error;
  }
}
