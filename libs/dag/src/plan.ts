import { Graph } from "./graph.ts";
import { PrematureStop, Requeue } from "./signals.ts";
import { rethrow, sequence, thrownBy, type Transformer } from "./transformers.ts";

/** What a chain of transformers made, as far as it got. */
export interface Plan {
  readonly graph: Graph;
  /** What transformers threw, other than signals, in the order in which they are listed. */
  readonly errors: readonly unknown[];
  /** When to reconcile again: the first delayed requeue, unless one that ended the chain is sooner. */
  readonly requeue: Requeue | undefined;

  /**
   * Hands the graph to `executor`, even if errors left it partial, but not if it is empty. Rejects
   * with the executor's error, or else with the transformers': an AggregateError if several.
   */
  execute(executor: (graph: Graph) => unknown): Promise<void>;
}

/** Runs transformers in order on a new graph. It never rejects: the plan holds what they threw. */
export async function buildPlan<Context>(
  context: Context,
  transformers: readonly Transformer<Context>[],
): Promise<Plan> {
  const graph = new Graph();
  const thrown = await thrownBy(sequence(...transformers), context, graph);
  const errors = thrown.filter(
    (value) => !(value instanceof Requeue || value instanceof PrematureStop),
  );
  const requeues = thrown.filter((value) => value instanceof Requeue);
  const firstDelayed = requeues.find(({ delayed }) => delayed);
  const [requeue] = requeues
    .filter((candidate) => !candidate.delayed || candidate === firstDelayed)
    .sort((a, b) => a.afterMs - b.afterMs);
  return {
    graph,
    errors,
    requeue,
    async execute(executor) {
      if (graph.dag.size > 0) await executor(graph);
      rethrow(errors);
    },
  };
}
