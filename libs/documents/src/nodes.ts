/** A value and the line that it starts on. An alias shares the node of its anchor. */
export type Node = ScalarNode | ListNode | MapNode;

export type Scalar = string | number | boolean | null;

export interface ScalarNode {
  readonly kind: "scalar";
  readonly line: number;
  readonly value: Scalar;
  /** As written, less its quotes: `007` where the value is 7. */
  readonly text: string;
  /** A `|` block, whose lines are the file's own. */
  readonly literal: boolean;
}

export interface ListNode {
  readonly kind: "list";
  readonly line: number;
  readonly items: readonly Node[];
}

export interface MapNode {
  readonly kind: "map";
  readonly line: number;
  /** Merge keys are expanded, and no key repeats. */
  readonly entries: readonly Entry[];
}

export interface Entry {
  readonly key: ScalarNode;
  readonly value: Node;
}

export type Json = Scalar | Json[] | { [key: string]: Json };

/** JSON has only text keys, so kubectl turns `on` into "true" and `0x10` into "16". */
export function nameOf(entry: Entry): string {
  return String(entry.key.value);
}

export function toJson(node: Node): Json {
  if (node.kind === "scalar") return node.value;
  if (node.kind === "list") return node.items.map(toJson);
  return Object.fromEntries(node.entries.map((entry) => [nameOf(entry), toJson(entry.value)]));
}
