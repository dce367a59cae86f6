import type { PluginNode } from "../checks/types.ts";
import type { State } from "../config.ts";

/** Where a node stands in one profile: what checks, triggers and messages are run for. */
export interface Subject {
  readonly node: PluginNode;
  readonly profile: string;
  readonly state: State;
  /** When the profile came into that state. */
  readonly transitionMs: number;
  /** Whether any of the node's profiles is `in-maintenance`. */
  readonly inMaintenance: boolean;
}

export interface Template {
  /** Whether it may read more of the Node than its name, labels and annotations. */
  readonly readsWholeNode: boolean;
  /** `wholeNode` is the Node's JSON, for those other fields. Throws a `TemplateError`. */
  render(subject: Subject, wholeNode?: object): string;
}
