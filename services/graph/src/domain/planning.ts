import { orderGraph } from "./graph.ts";
import { Node, type Plan } from "./plan.ts";
import { isRefused, type Refused } from "./refusals.ts";
import { orderDeletion, orderSet } from "./set-order.ts";
import type { PruneStep, Work } from "./step.ts";

/** Takes time in proportion to the objects and their references. */
export function planOf(work: Work, pruning: readonly PruneStep[]): Plan | Refused {
  if (work.kind === "GRAPH") return orderGraph(work.steps, work.root);
  const applying = orderSet(work.kind === "APPLY" ? work.steps : []);
  if (isRefused(applying) || pruning.length === 0) return applying;
  const deleting = orderDeletion(pruning);
  if (applying.length === 0) return deleting;

  // Nothing goes until all that might replace it has succeeded.
  const applied = new Node("the objects that stay in the set");
  applied.needs = applying.filter(({ step }) => step);
  for (const node of deleting) if (node.needs.length === 0) node.needs.push(applied);
  return [...applying, applied, ...deleting];
}
