import type { KubeObject, ObjectMeta } from "@paddock/kube/objects";
import type { Caller } from "@paddock/runtime/cause";
import { keepMark, ownerMarks } from "./annotations.ts";
import { type ClusterId, sameCluster } from "./cluster-id.ts";
import type { Inventory, Member } from "./inventory.ts";
import { ownsSet } from "./ownership.ts";
import { possibleHolders } from "./recovery.ts";
import { kindOf, namespaceId } from "./ref.ts";
import { fieldManager } from "./run.ts";
import type { ApplyStep, PruneStep } from "./step.ts";

/** The cluster makes these itself, and refuses to delete most of them. */
const SYSTEM_NAMESPACE = /^Namespace\/(default|kube-system|kube-public|kube-node-lease)$/;
const DEPLOYING_MANAGER = /^(kubectl|helm|paddock)\b/;

/** An object that has left its set, as the cluster has it. */
export interface Found {
  readonly metadata: ObjectMeta;
  /** For a namespace or a definition: the ids of its contents for which {@link isClaimed} holds. */
  readonly claimed?: readonly string[] | undefined;
}

/**
 * Whether somebody would miss an object that went along with its holder. Controllers fill every
 * namespace with things of their own, so there it takes a sign that a person or a tool put it in.
 */
export function isClaimed(object: KubeObject, holder: "namespace" | "definition"): boolean {
  const { deletionTimestamp, ownerReferences, managedFields = [] } = object.metadata;
  // Endpoints carry their Service's labels, but do not name it as their owner.
  if (deletionTimestamp || ownerReferences?.length || kindOf(object) === "Endpoints") return false;
  if (holder === "definition" || keepMark(object) || ownerMarks(object).length > 0) return true;
  return managedFields.some(
    ({ manager = "", operation }) => operation === "Apply" || DEPLOYING_MANAGER.test(manager),
  );
}

function isWrittenBy(set: string, { metadata }: Found): boolean {
  return metadata.managedFields?.some(({ manager }) => manager === fieldManager(set)) ?? false;
}

/** The manager that has applied the object in the set's place, leaving the set no field. */
function usurper(set: string, live: Found): string | undefined {
  if (isWrittenBy(set, live)) return undefined;
  return live.metadata.managedFields?.find(
    // The inventories speak for other sets, whose entries outlast their interest.
    ({ manager = "", operation, subresource }) =>
      operation === "Apply" && !subresource && !manager.startsWith("paddock/"),
  )?.manager;
}

/** Decides which of the objects that left a set must not be deleted. */
export class Sparing {
  readonly #set: string;
  readonly #cluster: ClusterId;
  readonly #caller: Caller;
  /** A namespace's id, a kind or an object's id, with an object that stays and needs it. */
  readonly #neededBy = new Map<string, string>();
  readonly #appliedAs = new Map<string, string>();

  constructor(set: string, staying: readonly ApplyStep[], cluster: ClusterId, caller: Caller) {
    this.#caller = caller;
    this.#set = set;
    this.#cluster = cluster;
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
  reason(step: PruneStep, live: Found, inventory: Inventory): string | undefined {
    const { uid = "" } = live.metadata;
    if (SYSTEM_NAMESPACE.test(step.id)) return "it belongs to the cluster";
    if (step.uid === undefined) {
      if (!isWrittenBy(this.#set, live)) return "the set never wrote it";
      // A set of the same name, in another store, has the same field manager.
      const meant = inventory.get(this.#set, step.id)?.cluster;
      if (meant && !sameCluster(meant, this.#cluster)) return "it was recorded for another cluster";
    } else if (step.uid !== uid) {
      return "someone else has replaced it";
    }
    const alias = this.#appliedAs.get(uid);
    if (alias) return `it is still in the set, as ${alias}`;
    const mark = keepMark(live);
    if (mark) return `it is marked ${mark}`;
    const owner = ownerMarks(live).find((each) => !step.facts.owners?.includes(each));
    if (owner) return `it has another owner: ${owner}`;
    const manager = usurper(this.#set, live);
    if (manager) return `it has another owner: the field manager ${manager}`;
    const { defines = step.id } = step.facts;
    const user = this.#neededBy.get(step.id) ?? this.#neededBy.get(defines);
    return user ? `${user} still needs it` : this.#others(step, live, inventory);
  }

  #others(step: PruneStep, live: Found, inventory: Inventory): string | undefined {
    const isOwn = (name: string): boolean => {
      const set = inventory.sets.get(name);
      return set !== undefined && ownsSet({ caller: this.#caller, manages: false }, set);
    };
    // Anyone can list any object in a set. Only a write shows that they have a right to it.
    const counts = ({ set, applied }: Member): boolean => applied !== undefined || isOwn(set);

    for (const { set, leaving, applied } of inventory.holders(step.id)) {
      if (set === this.#set || leaving) continue;
      // A write reaches the inventory a moment after it reaches the cluster.
      if (!applied && !isWrittenBy(set, live)) continue;
      return `it is also in ${isOwn(set) ? `the set ${set}` : "another caller's set"}`;
    }
    const unsure = possibleHolders(inventory, live.metadata).find((set) => set !== this.#set);
    if (unsure) return `the set ${unsure} has applied it, and may have had it since the backup`;
    for (const member of inventory.contents(step)) {
      const { set, id, leaving } = member;
      if (set === this.#set || leaving || !counts(member)) continue;
      return `${isOwn(set) ? `${id}, in the set ${set},` : "another caller's set"} still needs it`;
    }
    const stranger = live.claimed?.find(
      (id) => !inventory.holders(id).some((member) => member.set === this.#set || counts(member)),
    );
    return stranger && `${stranger}, which is in no set, would go with it`;
  }
}
