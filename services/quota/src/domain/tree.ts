import type { Vector } from "@paddock/resources";
import { byText, SortedList } from "@paddock/store/memory";

/** The tally of everything. Each other tally holds the pods that have one set of traits. */
export const EVERYTHING = "*";

export type Tallies = ReadonlyMap<string, Vector>;

interface Node {
  readonly name: string;
  parent: Node | undefined;
  children: SortedList<string> | undefined;
  /** For the node and all below it. It holds no zero and no empty tally. */
  tallies: Map<string, Map<string, bigint>> | undefined;
}

const NO_TALLIES: Tallies = new Map();

/**
 * Namespaces by parent, with the sum of each subtree, so that reading one is a look-up and changing
 * one costs the tree's depth. A replica installs a commit's rows in any order, so a name may be used
 * before it is placed, and a link may seem to close a cycle until another has arrived.
 */
export class Tree {
  readonly #nodes = new Map<string, Node>();
  readonly #unlinked = new Map<string, string>();

  /** The name and its ancestors, from the name up. */
  lineage(name: string): string[] {
    const names = [name];
    for (let at = this.#nodes.get(name)?.parent; at; at = at.parent) names.push(at.name);
    return names;
  }

  /** In order, and only those after `after`. */
  childrenOf(name: string, after?: string): Iterable<string> {
    return this.#nodes.get(name)?.children?.after(after) ?? [];
  }

  childCount(name: string): number {
    return this.#nodes.get(name)?.children?.size ?? 0;
  }

  /** The name and its descendants, each after its parent. */
  subtree(name: string): string[] {
    const names = [name];
    for (const each of names) for (const child of this.childrenOf(each)) names.push(child);
    return names;
  }

  talliesOf(name: string): Tallies {
    return this.#nodes.get(name)?.tallies ?? NO_TALLIES;
  }

  add(name: string, tallies: Tallies, sign: 1n | -1n): void {
    const node = this.#node(name);
    addUpwards(node, tallies, sign);
    this.#dropIfBare(node);
  }

  setParent(name: string, parent: string | undefined): void {
    const node = this.#node(name);
    const old = node.parent;
    if (old) {
      addUpwards(old, node.tallies ?? NO_TALLIES, -1n);
      old.children?.delete(name);
      node.parent = undefined;
      this.#dropIfBare(old);
    }
    this.#dropIfBare(node);
    if (parent === undefined) this.#unlinked.delete(name);
    else this.#unlinked.set(name, parent);
    for (const [child, wanted] of this.#unlinked) {
      if (!this.lineage(wanted).includes(child)) this.#link(this.#node(child), this.#node(wanted));
    }
  }

  #link(node: Node, parent: Node): void {
    this.#unlinked.delete(node.name);
    node.parent = parent;
    (parent.children ??= new SortedList(byText)).add(node.name);
    addUpwards(parent, node.tallies ?? NO_TALLIES, 1n);
  }

  #node(name: string): Node {
    const node = this.#nodes.get(name);
    if (node) return node;
    const fresh = { name, parent: undefined, children: undefined, tallies: undefined };
    this.#nodes.set(name, fresh);
    return fresh;
  }

  #dropIfBare({ name, parent, children, tallies }: Node): void {
    if (!parent && !children?.size && !tallies?.size) this.#nodes.delete(name);
  }
}

function addUpwards(from: Node, tallies: Tallies, sign: bigint): void {
  for (const [traits, vector] of tallies) {
    for (let node: Node | undefined = from; node; node = node.parent) {
      const own = (node.tallies ??= new Map<string, Map<string, bigint>>());
      const tally = own.get(traits) ?? new Map<string, bigint>();
      for (const [resource, milli] of vector) {
        const sum = (tally.get(resource) ?? 0n) + sign * milli;
        if (sum === 0n) tally.delete(resource);
        else tally.set(resource, sum);
      }
      if (tally.size > 0) own.set(traits, tally);
      else own.delete(traits);
    }
  }
}
