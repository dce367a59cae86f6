import type { Clock, Runtime } from "@paddock/runtime";
import type { Blocker } from "@paddock/runtime/cause";
import type { Cluster } from "../cluster/cluster.ts";
import type { Facts } from "../domain/checks/types.ts";
import type { MaintenanceConfig } from "../domain/config.ts";
import type { FleetIndex } from "../domain/fleet.ts";
import type { Transaction } from "../domain/ledger.ts";
import type { Workload } from "../domain/pods.ts";
import type { World } from "../domain/world.ts";
import type { Neighbours } from "../neighbours.ts";
import type { Plugins } from "../plugins/types.ts";
import type { MaintenanceStore } from "../store/maintenance-store.ts";
import { Chores } from "./chores.ts";
import type { Counters } from "./counters.ts";
import type { Courier } from "./courier.ts";
import { LeasedNodes } from "./leased-nodes.ts";

/** What it takes to see a node as a decision does. */
export interface Sources {
  readonly clock: Clock;
  readonly store: Pick<MaintenanceStore, "ledger" | "decide" | "read" | "onChange">;
  readonly fleet: FleetIndex;
  readonly config: { readonly current: MaintenanceConfig | undefined };
  readonly plugins: Plugins;
  readonly neighbours?: Neighbours | undefined;
}

export interface Parts extends Sources {
  readonly log: Runtime["log"];
  readonly cluster: Cluster;
  readonly courier: Courier;
  readonly counters: Counters;
  readonly deletedGraceMs: number;
}

export function worldOf(sources: Sources, nowMs = sources.clock.now()): World {
  const { store, fleet, config, neighbours } = sources;
  return { ledger: store.ledger, fleet, config: config.current, nowMs, links: neighbours };
}

/** What the leader remembers of a node between passes. Losing it only repeats some work. */
export interface Notes {
  gathering?: boolean;
  facts?: { config: unknown; standing: string; found: ReadonlyMap<string, Facts> } | undefined;
  /** The drains and patches that are done, by `pauseId`. */
  finished?: Set<string> | undefined;
  /** By `pauseId`. `againAtMs` is Infinity while one is under way. */
  patches?: Map<string, { failures: number; againAtMs: number }> | undefined;
  /** Failed pre-flights, by holder. */
  preflights?: Map<string, { blocker: Blocker; againAtMs: number }> | undefined;
  /** Until then it takes no claims. */
  rest?: { blocker: Blocker; untilMs: number } | undefined;
  /** What ran on the node as it was admitted. */
  workloads?: readonly Workload[] | undefined;
  /** The errors that were last reported. */
  errors?: string | undefined;
}

/** One term as the leader. */
export class Shift {
  readonly parts: Parts;
  /** Aborts when the term ends. */
  readonly signal: AbortSignal;
  /** Asks for another pass over the node. */
  readonly wake: (node: string, afterMs?: number) => void;
  readonly leased: LeasedNodes;
  readonly chores: Chores;
  readonly #term: number;
  readonly #notes = new Map<string, Notes>();

  constructor(parts: Parts, term: { term: number; signal: AbortSignal }, wake: Shift["wake"]) {
    this.parts = parts;
    this.signal = term.signal;
    this.wake = wake;
    this.#term = term.term;
    this.leased = new LeasedNodes(this);
    this.chores = new Chores(this);
  }

  /** Good for a hint only: the ledger may hold a batch that is not yet stored. */
  get glimpse(): World {
    return worldOf(this.parts);
  }

  read<T>(look: (world: World) => T): Promise<T> {
    return this.parts.store.read(() => look(worldOf(this.parts)));
  }

  /** It fails if another replica has taken over. */
  decide<T>(decision: (tx: Transaction, world: World) => T): Promise<T> {
    const options = { term: this.#term };
    return this.parts.store.decide((tx) => decision(tx, worldOf(this.parts, tx.nowMs)), options);
  }

  notesOn(node: string): Notes {
    let notes = this.#notes.get(node);
    if (!notes) this.#notes.set(node, (notes = {}));
    return notes;
  }

  forget(node: string): void {
    this.#notes.delete(node);
  }

  /** Runs what may hang without a worker, and asks for a pass when it has ended. */
  inBackground(node: string, errand: () => Promise<void>): void {
    errand().then(
      () => this.wake(node),
      (error: unknown) => {
        if (!this.signal.aborted) this.parts.log.warn({ err: error, node }, "an errand failed");
      },
    );
  }
}
