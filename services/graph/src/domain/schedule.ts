import type { Node, Plan } from "./plan.ts";
import type { Blocker } from "./run.ts";
import type { Step } from "./step.ts";

/** What a schedule decides. It calls these before the call that led to them returns. */
export interface Decisions {
  run(node: Node, step: Step): void;
  /** `cause` is the id of the step that failed. */
  skip(step: Step, cause: string): void;
  /** The step is pending, now for this reason. */
  block(step: Step, blocker: Blocker): void;
}

interface Slot {
  readonly node: Node;
  /** Each dependency, with whether its being written is enough. */
  readonly edges: (readonly [Slot, boolean])[];
  readonly dependants: (readonly [Slot, boolean])[];
  /** The edges before this one are met. It only moves forward, so a run is linear in its edges. */
  cursor: number;
  stage: "pending" | "running" | "written" | "ended";
  /** Set if it failed or was skipped. */
  cause?: string;
}

/** Decides what may run, as steps are written and end. */
export class Schedule {
  readonly #slots = new Map<Node, Slot>();
  readonly #decisions: Decisions;
  readonly #due: Slot[] = [];

  constructor(plan: Plan, decisions: Decisions) {
    this.#decisions = decisions;
    for (const node of plan) {
      this.#slots.set(node, { node, edges: [], dependants: [], cursor: -1, stage: "pending" });
    }
    for (const slot of this.#slots.values()) {
      const link = (node: Node, onWrite: boolean): void => {
        slot.edges.push([this.#slot(node), onWrite]);
        this.#slot(node).dependants.push([slot, onWrite]);
      };
      for (const node of slot.node.needs) link(node, false);
      for (const node of slot.node.after) link(node, true);
    }
  }

  start(): void {
    for (const slot of this.#slots.values()) this.#due.push(slot);
    this.#settle();
  }

  written(node: Node): void {
    const slot = this.#slot(node);
    slot.stage = "written";
    for (const [dependant, onWrite] of slot.dependants) if (onWrite) this.#due.push(dependant);
    this.#settle();
  }

  ended(node: Node, succeeded: boolean): void {
    this.#end(this.#slot(node), succeeded ? undefined : node.label);
    this.#settle();
  }

  #end(slot: Slot, cause: string | undefined): void {
    const wasWritten = slot.stage === "written";
    slot.stage = "ended";
    for (const [dependant, onWrite] of slot.dependants) {
      if (onWrite && wasWritten) continue;
      const { step } = dependant.node;
      const persists = step?.type === "action" && step.runAfterFailure;
      if (cause !== undefined && !persists) dependant.cause ??= cause;
      this.#due.push(dependant);
    }
  }

  /** A loop, since a failure can skip a chain far deeper than the call stack. */
  #settle(): void {
    for (const slot of this.#due) if (slot.stage === "pending") this.#review(slot);
    this.#due.length = 0;
  }

  #review(slot: Slot): void {
    const { node, edges, cause } = slot;
    if (cause !== undefined) {
      if (node.step) this.#decisions.skip(node.step, cause);
      this.#end(slot, cause);
      return;
    }
    for (let at = Math.max(0, slot.cursor), edge = edges[at]; edge; edge = edges[++at]) {
      const [{ stage, node: other }, onWrite] = edge;
      if (stage === "ended" || (onWrite && stage === "written")) continue;
      if (at !== slot.cursor && node.step) this.#decisions.block(node.step, waitingFor(other));
      slot.cursor = at;
      return;
    }
    slot.stage = "running";
    if (node.step) this.#decisions.run(node, node.step);
    else this.#end(slot, undefined);
  }

  #slot(node: Node): Slot {
    const slot = this.#slots.get(node);
    if (!slot) throw new Error(`${node.label} is not in the plan`);
    return slot;
  }
}

function waitingFor({ label, step }: Node): Blocker {
  return { reason: "DEPENDENCY", message: `waits for ${label}`, ref: step && `vertex/${label}` };
}
