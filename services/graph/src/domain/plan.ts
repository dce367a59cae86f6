import { findCycle } from "@paddock/dag/order";
import { Faults } from "./faults.ts";
import { LIMITS } from "./limits.ts";
import type { Refused } from "./refusals.ts";
import type { Step } from "./step.ts";

const CYCLE_ENDS_SHOWN = 5;

/** A step, or a barrier: a node that stands for many, so that n after m costs n + m edges. */
export class Node {
  readonly step: Step | undefined;
  /** A step's id, or what a barrier stands for. */
  readonly label: string;
  /** What must have been written first. */
  after: Node[] = [];
  /** What must have finished first. */
  needs: Node[] = [];
  /** Another write depends on its being ready or gone, so even a run that does not wait must. */
  awaited = false;

  constructor(subject: Step | string) {
    this.step = typeof subject === "string" ? undefined : subject;
    this.label = typeof subject === "string" ? subject : subject.id;
  }

  await(other: Node): void {
    this.needs.push(other);
    other.awaited = true;
  }
}

/** Every node of a run. It has no cycle, and its steps come in the order of their indexes. */
export type Plan = readonly Node[];

export function dependenciesOf({ needs, after }: Node): readonly Node[] {
  return after.length === 0 ? needs : needs.concat(after);
}

export function stepsOf(plan: Plan): Step[] {
  return plan.flatMap(({ step }) => step ?? []);
}

/** A plan's shape, as it is stored. Barriers are numbered after the steps. */
export interface Order {
  readonly edges: (readonly [from: number, to: number])[];
  readonly stages: { readonly index: number; readonly label: string }[];
  readonly tooLarge: boolean;
}

export function orderOf(plan: Plan): Order {
  const size = plan.reduce((sum, { needs, after }) => sum + needs.length + after.length, 0);
  if (size > LIMITS.edgesKept) return { edges: [], stages: [], tooLarge: true };
  const barriers = plan.filter(({ step }) => !step);
  const numbers = new Map(barriers.map((node, at) => [node, plan.length - barriers.length + at]));
  const indexOf = (node: Node): number => node.step?.index ?? numbers.get(node) ?? -1;
  return {
    edges: plan.flatMap((node) =>
      Array.from(
        new Set(dependenciesOf(node)),
        (first) => [indexOf(first), indexOf(node)] as const,
      ),
    ),
    stages: barriers.map((node) => ({ index: indexOf(node), label: node.label })),
    tooLarge: false,
  };
}

export function refuseCycle(nodes: readonly Node[]): Refused | undefined {
  const cycle = findCycle(nodes, dependenciesOf);
  if (!cycle) return undefined;
  const labels = cycle.map(({ label }) => label);
  const hidden = labels.length - 2 * CYCLE_ENDS_SHOWN;
  if (hidden > 1) labels.splice(CYCLE_ENDS_SHOWN, hidden, `(${hidden} more)`);
  const faults = new Faults();
  faults.add(
    "DEPENDENCY_CYCLE",
    stepsOf(cycle)[0] ?? { index: 0 },
    `each of these waits for the next, in a cycle: ${labels.join(" -> ")}`,
  );
  return faults.refusal;
}
