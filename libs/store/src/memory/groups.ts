const NONE: ReadonlySet<never> = new Set();

/** Tells a group of several from a lone member that happens to be a set. */
class Several<Member> extends Set<Member> {}

/** Sets by key, for indexes. A key goes with its last member. */
export class Groups<Member extends object | string> {
  /** Most keys only ever have one member, and a set for it would take 200 bytes. */
  readonly #groups = new Map<string, Member | Several<Member>>();

  /** It may not show later changes. */
  get(key: string): ReadonlySet<Member> {
    const group = this.#groups.get(key);
    if (group === undefined) return NONE;
    return group instanceof Several ? group : new Set<Member>().add(group);
  }

  keys(): IterableIterator<string> {
    return this.#groups.keys();
  }

  add(key: string, member: Member): void {
    const group = this.#groups.get(key);
    if (group === undefined) this.#groups.set(key, member);
    else if (group instanceof Several) group.add(member);
    else if (group !== member) this.#groups.set(key, new Several([group, member]));
  }

  delete(key: string, member: Member): void {
    const group = this.#groups.get(key);
    const wasLast =
      group instanceof Several ? group.delete(member) && group.size === 0 : group === member;
    if (wasLast) this.#groups.delete(key);
  }
}
