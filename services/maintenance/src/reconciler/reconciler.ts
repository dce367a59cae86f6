import { setMaxListeners } from "node:events";
import { WorkQueue } from "@paddock/kube";
import { messageOf, Wakeup } from "@paddock/runtime";
import type { Term } from "@paddock/store";
import type { FleetListener } from "../cluster/watcher.ts";
import { massFailureNews, reviewMassFailure } from "../domain/mass-failure.ts";
import type { NodeView } from "../domain/node.ts";
import type { Hold } from "../domain/requests/request.ts";
import type { Slot } from "../domain/rows.ts";
import { isDraining } from "../domain/slots.ts";
import { Gatekeeper } from "./gatekeeper.ts";
import { passOver } from "./node-pass.ts";
import { type Parts, Shift } from "./shift.ts";
import { WaitingLine } from "./waiting-line.ts";

/** Enough to keep the API server busy while some passes wait for the store. */
const WORKERS = 48;
/** With no config, only the nodes that the store knows of are looked over, this often. */
const SWEEP_WITHOUT_CONFIG_MS = 30_000;

export interface ReconcilerParts extends Parts {
  readonly massFailurePercent: number;
  /** Every node has had a pass. */
  swept(tookMs: number): void;
}

/** Decides which node gets a pass, and when. It listens on every replica, and acts on the leader. */
export class Reconciler implements FleetListener {
  readonly #parts: ReconcilerParts;
  readonly #sweepNow: Wakeup;
  readonly #fleetChanged: Wakeup;
  /** For each slot, how much of the budgets it took when it was last seen. */
  readonly #weights = new Map<string, number>();
  #shift: Shift | undefined;
  #line: WaitingLine | undefined;
  #gatekeeper: Gatekeeper | undefined;
  #sweep: { startedAtMs: number; left: Set<string> } | undefined;

  constructor(parts: ReconcilerParts) {
    const { store, clock, fleet } = parts;
    const { book, slots, budgets, switches, clearances, chores } = store.ledger;
    this.#parts = parts;
    this.#sweepNow = new Wakeup(clock);
    this.#fleetChanged = new Wakeup(clock);
    for (const slot of slots.values()) this.#weights.set(slot.node, weightOf(slot));
    store.onChange(slots, (node, slot) => this.#slotChanged(node, slot));
    store.onChange(book.holds, (_, hold) => this.#holdChanged(hold));
    store.onChange(book.requests, (id) => {
      for (const { node } of book.holdsIn(id, "waiting")) this.#wake(node);
    });
    store.onChange(clearances, (node, clearance) => this.#gatekeeper?.changed(node, clearance));
    store.onChange(chores, (key) => this.#wake(key.slice(0, key.indexOf("/"))));
    const review = (): void => this.#gatekeeper?.review();
    store.onChange(slots, review);
    store.onChange(book.requests, review);
    store.onChange(switches, review);
    store.onChange(budgets, review);
    store.onChange(switches, () => this.#line?.roomChanged());
    store.onChange(budgets, () => {
      fleet.forgetTallies();
      this.#line?.roomChanged();
    });
  }

  configChanged(): void {
    this.#parts.fleet.forgetTallies();
    this.#sweepNow.ring();
    this.#fleetChanged.ring();
  }

  nodeChanged(name: string, before: NodeView | undefined, after: NodeView | undefined): void {
    this.#wake(name);
    this.#fleetChanged.ring();
    if (after?.unavailable && !before?.unavailable) this.#gatekeeper?.review();
    const eased =
      (before?.unavailable && !after?.unavailable) ||
      (before?.maintained && !after?.maintained) ||
      (before?.ready === false && after?.ready);
    if (eased) this.#line?.roomChanged();
    else if (!before || !after) this.#wakePaddockNodes();
  }

  podsChanged(node: string): void {
    const notes = this.#parts.fleet.get(node) && this.#shift?.notesOn(node);
    if (!notes) return;
    const draining = isDraining(this.#parts.store.ledger.slots.get(node));
    if (draining || notes.preflights || this.#line?.has(node)) this.#wake(node);
    notes.preflights = undefined;
  }

  /** The fleet index must be complete by now, or budgets would miss nodes. */
  async lead(term: Term): Promise<void> {
    const { clock, log } = this.#parts;
    const { signal } = term;
    // Every call under way listens to it.
    setMaxListeners(0, signal);
    const queue = new WorkQueue<string>({
      clock,
      concurrency: WORKERS,
      work: (node) => this.#pass(shift, line, node),
      onError: (error, node, failures) =>
        log.warn({ node, failures }, `a pass failed: ${messageOf(error)}`),
    });
    const shift = new Shift(this.#parts, term, (node, afterMs = 0) =>
      queue.addAfter(node, afterMs),
    );
    const line = new WaitingLine(shift);
    this.#shift = shift;
    this.#line = line;
    this.#gatekeeper = new Gatekeeper(shift, line);
    try {
      await Promise.all([
        queue.run(signal),
        line.run(),
        this.#gatekeeper.run(),
        this.#keepSweeping(shift),
        this.#watchFleet(shift),
      ]);
    } finally {
      this.#shift = this.#line = this.#gatekeeper = this.#sweep = undefined;
    }
  }

  async #pass(shift: Shift, line: WaitingLine, node: string): Promise<void> {
    try {
      await line.follow(node, () => passOver(shift, node));
    } finally {
      const sweep = this.#sweep;
      if (sweep?.left.delete(node) && sweep.left.size === 0) {
        this.#sweep = undefined;
        this.#parts.swept(this.#parts.clock.now() - sweep.startedAtMs);
      }
    }
  }

  async #keepSweeping(shift: Shift): Promise<void> {
    while (!shift.signal.aborted) {
      const { ledger, fleet, config, nowMs } = shift.glimpse;
      const nodes = new Set<string>();
      for (const { name } of config ? fleet.nodes() : []) nodes.add(name);
      const { slots, records, book, clearances, chores } = ledger;
      for (const rows of [slots, records, book.holds, clearances, chores]) {
        for (const { node } of rows.values()) nodes.add(node);
      }
      for (const node of nodes) shift.wake(node);
      if (nodes.size > 0) this.#sweep ??= { startedAtMs: nowMs, left: nodes };
      await this.#sweepNow.wait(shift.signal, config?.requeueMs ?? SWEEP_WITHOUT_CONFIG_MS);
    }
  }

  async #watchFleet(shift: Shift): Promise<void> {
    const { log, massFailurePercent: percent } = this.#parts;
    while (!shift.signal.aborted) {
      try {
        const change =
          massFailureNews(shift.glimpse, percent) &&
          (await shift.decide((tx, world) => reviewMassFailure(tx, world, percent)));
        if (change?.verb === "failing")
          log.error(change.massFailure, "much of the fleet is failing");
        else if (change) log.info("the fleet has recovered");
      } catch (error) {
        if (!shift.signal.aborted) log.warn(`cannot record an alert: ${messageOf(error)}`);
      }
      await this.#fleetChanged.wait(shift.signal, SWEEP_WITHOUT_CONFIG_MS);
    }
  }

  #slotChanged(node: string, slot: Slot | undefined): void {
    const before = this.#weights.get(node) ?? 0;
    const after = slot ? weightOf(slot) : 0;
    if (slot) this.#weights.set(node, after);
    else this.#weights.delete(node);
    if (after < before) this.#line?.roomChanged();
    else if (after > before) this.#wakePaddockNodes();
  }

  #holdChanged(hold: Hold | undefined): void {
    if (!hold || hold.phase === "queued") return;
    // A blocker is what a pass has just found, so it is no reason for another.
    if (!hold.blocker) this.#wake(hold.node);
    this.#wakePaddockNodes();
  }

  /** They go last, so another node's going ahead may be what they waited for. */
  #wakePaddockNodes(): void {
    for (const node of this.#parts.fleet.paddockNodes()) {
      if (this.#line?.has(node)) this.#wake(node);
    }
  }

  #wake(node: string): void {
    this.#shift?.wake(node);
  }
}

function weightOf({ holders }: Slot): number {
  return 1 + holders.filter(({ counted }) => counted).length;
}
