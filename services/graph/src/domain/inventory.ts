import { byText, Groups, type Memory, SortedList, type Table } from "@paddock/store/memory";
import type { ClusterId } from "./cluster-id.ts";
import type { Facts } from "./facts.ts";
import { kindOf, namespaceId, type Ref } from "./ref.ts";
import type { Run } from "./run.ts";
import type { PruneStep, Work } from "./step.ts";

export interface ObjectSet {
  readonly name: string;
  readonly createdAtMs: number;
  /** A copy, which outlives the history. */
  readonly lastRun: Run;
}

/** What the cluster held just after a write. While the version stands, so does all of this. */
export interface Applied {
  readonly uid: string;
  readonly resourceVersion: string;
  /** Of the manifest, and keyed, so that it gives nothing away about a Secret. */
  readonly digest: string;
  readonly ready: boolean;
}

/** An object in a set. It is recorded before it is written, so that a crash cannot orphan it. */
export interface Member {
  readonly set: string;
  readonly id: string;
  readonly ref: Ref;
  readonly facts: Facts;
  readonly applied?: Applied | undefined;
  /** Where it is to be written. Once it is applied, its UID tells clusters apart. */
  readonly cluster?: ClusterId | undefined;
  /** It has left the set, and stays here until it is deleted or let go. */
  readonly leaving?: true | undefined;
}

const LAST_RESTORE = "last";

const keyOf = (set: string, id: string): string => `${set} ${id}`;
/** Every set and its members. */
export class Inventory {
  readonly sets: Table<ObjectSet>;
  readonly #members: Table<Member>;
  readonly #restores: Table<{ readonly atMs: number }>;
  readonly #names = new SortedList(byText);
  readonly #ids = new Map<string, SortedList<string>>();
  /** Members' keys, under the namespace and the kind whose deletion would take them along. */
  readonly #contents = new Groups<string>();
  readonly #setsWith = new Groups<string>();

  constructor(memory: Memory) {
    this.#restores = memory.table("restores", () => LAST_RESTORE);
    this.sets = memory.table<ObjectSet>(
      "sets",
      ({ name }) => name,
      (before, after) => {
        if (before && !after) this.#names.delete(before.name);
        if (after && !before) this.#names.add(after.name);
      },
    );
    this.#members = memory.table<Member>(
      "inventory",
      ({ set, id }) => keyOf(set, id),
      (before, after) => {
        if (before && !after) this.#index(before, "delete");
        if (after && !before) this.#index(after, "add");
      },
    );
  }

  get size(): number {
    return this.#members.size;
  }

  get restoredAtMs(): number | undefined {
    return this.#restores.get(LAST_RESTORE)?.atMs;
  }

  restoredAt(atMs: number): void {
    this.#restores.put({ atMs });
  }

  /** Whether the set, which may be unknown, has not been run since a restore. */
  isBehind(set: string): boolean {
    const { startedAtMs = -Infinity } = this.sets.get(set)?.lastRun ?? {};
    return startedAtMs < (this.restoredAtMs ?? -Infinity);
  }

  *setsAfter(name: string | undefined, wanted: (set: ObjectSet) => boolean): Generator<ObjectSet> {
    for (const next of this.#names.after(name)) {
      const set = this.sets.get(next);
      if (set && wanted(set)) yield set;
    }
  }

  count(set: string): number {
    return this.#ids.get(set)?.size ?? 0;
  }

  get(set: string, id: string): Member | undefined {
    return this.#members.get(keyOf(set, id));
  }

  /** By id. */
  *members(set: string, afterId?: string): Generator<Member> {
    for (const id of this.#ids.get(set)?.after(afterId) ?? []) {
      const member = this.get(set, id);
      if (member) yield member;
    }
  }

  put(member: Member): void {
    this.#members.put(member);
  }

  delete(set: string, id: string): void {
    this.#members.delete(keyOf(set, id));
  }

  /** The same object, in every set that lists it. */
  holders(id: string): Member[] {
    return [...this.#setsWith.get(id)].flatMap((set) => this.get(set, id) ?? []);
  }

  /** What any set has in a namespace, or of a definition's kind. */
  *contents({ id, facts }: Pick<Member, "id" | "facts">): Generator<Member> {
    for (const key of this.#contents.get(facts.defines ?? id)) {
      const member = this.#members.get(key);
      if (member) yield member;
    }
  }

  #index({ set, id, ref }: Member, change: "add" | "delete"): void {
    const ids = this.#ids.get(set) ?? new SortedList(byText);
    ids[change](id);
    if (ids.size > 0) this.#ids.set(set, ids);
    else this.#ids.delete(set);
    this.#setsWith[change](id, set);
    const key = keyOf(set, id);
    if (ref.namespace !== "") this.#contents[change](namespaceId(ref), key);
    this.#contents[change](kindOf(ref), key);
  }
}

/** The members that are not among `kept`, numbered after them. */
export function pruneSteps(
  members: Iterable<Member>,
  kept: readonly { readonly id: string }[],
): PruneStep[] {
  const ids = new Set(kept.map(({ id }) => id));
  return [...members]
    .filter(({ id }) => !ids.has(id))
    .map(({ id, ref, facts, applied }, at) => {
      return { type: "prune", index: kept.length + at, id, ref, facts, uid: applied?.uid };
    });
}

export function warningsAbout(inventory: Inventory, set: string, { kind }: Work): string[] {
  if (kind === "GRAPH" || !inventory.sets.get(set) || !inventory.isBehind(set)) return [];
  return ["the set's inventory is from a backup: objects that joined it later are not deleted"];
}
