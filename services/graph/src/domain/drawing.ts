import { dependenciesOf, type Node, type Plan } from "./plan.ts";
import { idOf } from "./ref.ts";
import { actionOf } from "./step.ts";

export type DrawingFormat = "dot" | "mermaid";

interface Syntax {
  readonly head: string[];
  readonly tail: string[];
  node(name: string, label: string, isBarrier: boolean): string;
  edge(from: string, to: string, awaits: boolean): string;
}

const SYNTAX: Record<DrawingFormat, Syntax> = {
  dot: {
    head: ["digraph {", "  rankdir=LR;", "  node [shape=box];"],
    tail: ["}"],
    node: (name, label, isBarrier) =>
      `  ${name} [label="${label.replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;")}"${isBarrier ? ", shape=oval" : ""}];`,
    edge: (from, to, awaits) => `  ${from} -> ${to}${awaits ? "" : " [style=dashed]"};`,
  },
  mermaid: {
    head: ["flowchart LR"],
    tail: [],
    node(name, label, isBarrier) {
      const text = label.replace(/["#&<>`%\\]/g, (mark) => `#${mark.charCodeAt(0)};`);
      return isBarrier ? `  ${name}(["${text}"])` : `  ${name}["${text}"]`;
    },
    edge: (from, to, awaits) => `  ${from} ${awaits ? "-->" : "-.->"} ${to}`,
  },
};

function labelOf({ step, label }: Node): string {
  if (!step) return label.replace(/\p{Cc}/gu, " ");
  return step.type === "apply" ? step.id : `${actionOf(step)} ${idOf(step.ref)}`;
}

/** An arrow leads to what runs later. It is dashed where a write is enough, without readiness. */
export function* drawingLines(plan: Plan, format: DrawingFormat): Generator<string> {
  const syntax = SYNTAX[format];
  const names = new Map(plan.map((node, index) => [node, `n${index}`]));
  yield* syntax.head;
  for (const [node, name] of names) yield syntax.node(name, labelOf(node), !node.step);
  for (const [node, name] of names) {
    const needed = new Set(node.needs);
    for (const other of new Set(dependenciesOf(node))) {
      yield syntax.edge(names.get(other) ?? "", name, needed.has(other));
    }
  }
  yield* syntax.tail;
}
