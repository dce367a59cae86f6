import { messageOf } from "@paddock/runtime/errors";
import { forks, type Graph } from "./graph.ts";
import { Requeue } from "./signals.ts";

/** Edits the graph. It may throw a `Requeue`, a `PrematureStop` or any error. */
export type Transformer<Context> = (context: Context, graph: Graph) => void | Promise<void>;

/** Carries all that several transformers threw, each with its own type, out of their group. */
class Thrown extends AggregateError {}

/** Runs transformers in order, until one throws anything but a delayed requeue. */
export function sequence<Context>(...transformers: Transformer<Context>[]): Transformer<Context> {
  return async (context, graph) => {
    const thrown: unknown[] = [];
    for (const transformer of transformers) {
      const latest = await thrownBy(transformer, context, graph);
      thrown.push(...latest);
      if (!latest.every((value) => value instanceof Requeue && value.delayed)) break;
    }
    rethrow(thrown);
  };
}

/**
 * Runs transformers at once on one graph, and waits for them all. Their writes, signals and errors
 * are combined in the order of the list, whichever finishes first.
 */
export function parallel<Context>(...transformers: Transformer<Context>[]): Transformer<Context> {
  return async (context, graph) => {
    const fork = graph[forks]();
    const runs = transformers.map((transformer) => thrownBy(transformer, context, fork()));
    rethrow((await Promise.all(runs)).flat());
  };
}

export async function thrownBy<Context>(
  transformer: Transformer<Context>,
  context: Context,
  graph: Graph,
): Promise<unknown[]> {
  try {
    await transformer(context, graph);
    return [];
  } catch (error) {
    return error instanceof Thrown ? (error.errors as unknown[]) : [error];
  }
}

/** Throws one value as it is, and several as an AggregateError. */
export function rethrow(thrown: readonly unknown[]): void {
  if (thrown.length > 1) throw new Thrown(thrown, thrown.map(messageOf).join("; "));
  if (thrown.length === 1) throw thrown[0];
}
