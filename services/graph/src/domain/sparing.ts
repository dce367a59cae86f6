import type { ObjectMeta } from "@paddock/kube/objects";
import { keepMark, ownerMarks } from "./annotations.ts";
import type { Inventory } from "./inventory.ts";
import { kindOf, namespaceId } from "./ref.ts";
import { fieldManager } from "./run.ts";
import type { ApplyStep, PruneStep } from "./step.ts";

/** Decides which of the objects that left a set must not be deleted. */
export class Sparing {
  readonly #set: string;
  /** A namespace's id, a kind or an object's id, with an object that stays and needs it. */
  readonly #neededBy = new Map<string, string>();
  readonly #appliedAs = new Map<string, string>();

  constructor(set: string, staying: readonly ApplyStep[]) {
    this.#set = set;
    for (const step of staying) this.stays(step);
  }

  /** Tell it of each object that is spared, before asking about what that one depends on. */
  stays({ id, ref, facts }: ApplyStep | PruneStep): void {
    for (const needed of [namespaceId(ref), kindOf(ref), ...(facts.dependsOn ?? [])]) {
      this.#neededBy.set(needed, id);
    }
  }

  /** One object can have two ids, as when its kind moves to another group. */
  applied(id: string, uid: string): void {
    this.#appliedAs.set(uid, id);
  }

  /** Undefined if it may be deleted. */
  reason(
    step: PruneStep,
    live: { metadata: ObjectMeta },
    inventory: Inventory,
  ): string | undefined {
    const { uid = "", managedFields = [] } = live.metadata;
    if (step.uid === undefined) {
      const ours = managedFields.some(({ manager }) => manager === fieldManager(this.#set));
      if (!ours) return "the set never wrote it";
    } else if (step.uid !== uid) {
      return "someone else has replaced it";
    }
    const alias = this.#appliedAs.get(uid);
    if (alias) return `it is still in the set, as ${alias}`;
    const mark = keepMark(live);
    if (mark) return `it is marked ${mark}`;
    const owner = ownerMarks(live).find((each) => !step.facts.owners?.includes(each));
    if (owner) return `it has another owner: ${owner}`;
    const { defines = step.id } = step.facts;
    const user = this.#neededBy.get(step.id) ?? this.#neededBy.get(defines);
    return user ? `${user} still needs it` : this.#otherSet(step, inventory);
  }

  #otherSet(step: PruneStep, inventory: Inventory): string | undefined {
    for (const { set, leaving, applied } of inventory.holders(step.id)) {
      if (set !== this.#set && !leaving && applied) return `it is also in the set ${set}`;
    }
    for (const { set, id, leaving } of inventory.contents(step)) {
      if (set !== this.#set && !leaving) return `${id}, in the set ${set}, still needs it`;
    }
    return undefined;
  }
}
