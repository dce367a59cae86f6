const NONE: ReadonlySet<never> = new Set();

/** Sets by key, for indexes. A key goes with its last member. */
export class Groups<Member> {
  readonly #groups = new Map<string, Set<Member>>();

  get(key: string): ReadonlySet<Member> {
    return this.#groups.get(key) ?? NONE;
  }

  keys(): IterableIterator<string> {
    return this.#groups.keys();
  }

  add(key: string, member: Member): void {
    const group = this.#groups.get(key);
    if (group) group.add(member);
    else this.#groups.set(key, new Set([member]));
  }

  delete(key: string, member: Member): void {
    const group = this.#groups.get(key);
    if (group?.delete(member) && group.size === 0) this.#groups.delete(key);
  }
}
