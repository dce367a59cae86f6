import { type BudgetUsage, budgetUsage } from "../domain/budgets.ts";
import { explain, statusOf } from "../domain/explaining.ts";
import type { Explanation, NodeStatus } from "../domain/explanation.ts";
import type { FleetIndex } from "../domain/fleet.ts";
import { inquiriesOf } from "../domain/plan.ts";
import { gather } from "./errands.ts";
import { type Sources, worldOf } from "./shift.ts";

const NODES_AT_ONCE = 100;

export interface InspectorSources extends Sources {
  readonly config: Sources["config"] & { readonly error: string | undefined };
  /** Why the fleet index cannot be used yet. */
  problem(): string | undefined;
}

/** Answers questions about nodes on any replica. It changes nothing. */
export class Inspector {
  readonly fleet: FleetIndex;
  readonly config: InspectorSources["config"];
  readonly #sources: InspectorSources;

  constructor(sources: InspectorSources) {
    this.fleet = sources.fleet;
    this.config = sources.config;
    this.#sources = sources;
  }

  /** Why there are no answers yet. */
  get problem(): string | undefined {
    return this.#sources.problem();
  }

  /** Call it inside a read of the store. */
  status(name: string): NodeStatus | undefined {
    const node = this.fleet.get(name);
    return node && statusOf(worldOf(this.#sources), node);
  }

  /** By name, and only as many as are taken. Use it up inside one read of the store. */
  *statuses(after?: string): Generator<NodeStatus> {
    const world = worldOf(this.#sources);
    for (const name of this.fleet.namesAfter(after)) {
      const node = this.fleet.get(name);
      if (node) yield statusOf(world, node);
    }
  }

  /** Call it inside a read of the store. */
  budgets(): BudgetUsage[] {
    return budgetUsage(worldOf(this.#sources));
  }

  /** Runs the node's checks afresh. */
  async explain(name: string, signal: AbortSignal): Promise<Explanation | undefined> {
    const { plugins, store } = this.#sources;
    const node = this.fleet.get(name);
    if (!node) return undefined;
    const facts = await gather(plugins, inquiriesOf(worldOf(this.#sources), node), signal);
    return store.read(() => explain(worldOf(this.#sources), node, facts));
  }

  /** By name. */
  async *explainAll(signal: AbortSignal): AsyncIterable<Explanation> {
    const names = [...this.fleet.namesAfter()];
    for (let start = 0; start < names.length; start += NODES_AT_ONCE) {
      signal.throwIfAborted();
      const some = names.slice(start, start + NODES_AT_ONCE);
      const explained = await Promise.all(some.map((name) => this.explain(name, signal)));
      yield* explained.filter((explanation) => explanation !== undefined);
    }
  }
}
