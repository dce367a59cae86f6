import { Groups } from "@paddock/store/memory";
import type { Anchor, Configuration, ManagedMetadata, Namespace } from "./objects.ts";
import { declaredParent, managerOf, ownerOf, type Rules } from "./rules.ts";

/** Why a namespace's place in a tree cannot be trusted. */
export interface Halt {
  readonly reason: "InCycle" | "ParentMissing" | "IllegalParent";
  readonly message: string;
}

export interface Ancestry {
  /** The namespace, its parent and so on. It ends at the root, or at the first halted one. */
  readonly path: readonly string[];
  /** What halts the last of the path. */
  readonly halt?: Halt;
}

/**
 * The hierarchy as the cluster's objects declare it, cycles and all. Each setter returns the
 * namespaces that the change may concern, at a cost in proportion to their number.
 */
export class Forest {
  readonly rules: Rules;
  readonly #namespaces = new Map<string, Namespace>();
  readonly #configurations = new Map<string, Configuration>();
  readonly #anchors = new Map<string, Anchor>();
  readonly #parents = new Map<string, string>();
  readonly #children = new Groups<string>();
  readonly #anchorsIn = new Groups<string>();
  readonly #anchorsFor = new Groups<string>();

  constructor(rules: Rules) {
    this.rules = rules;
  }

  setNamespace(name: string, namespace: Namespace | undefined): string[] {
    return this.#change(name, () => put(this.#namespaces, name, namespace));
  }

  setConfiguration(name: string, configuration: Configuration | undefined): string[] {
    return this.#change(name, () => put(this.#configurations, name, configuration));
  }

  setAnchor(holder: string, name: string, anchor: Anchor | undefined): string[] {
    const held = this.#anchorsIn.get(holder).has(name);
    const affected = this.#change(name, () => {
      put(this.#anchors, `${holder}/${name}`, anchor);
      this.#anchorsIn[anchor ? "add" : "delete"](holder, name);
      this.#anchorsFor[anchor ? "add" : "delete"](name, holder);
    });
    return held === (anchor !== undefined) ? affected : [...affected, holder];
  }

  names(): Iterable<string> {
    return this.#namespaces.keys();
  }

  namespace(name: string): Namespace | undefined {
    return this.#namespaces.get(name);
  }

  configuration(name: string): Configuration | undefined {
    return this.#configurations.get(name);
  }

  anchor(holder: string, name: string): Anchor | undefined {
    return this.#anchors.get(`${holder}/${name}`);
  }

  anchorKeys(): Iterable<string> {
    return this.#anchors.keys();
  }

  anchorsIn(holder: string): ReadonlySet<string> {
    return this.#anchorsIn.get(holder);
  }

  /** The namespaces that hold an anchor of this name. */
  holdersOf(name: string): ReadonlySet<string> {
    return this.#anchorsFor.get(name);
  }

  /** Whether the namespace exists and can be part of a tree. */
  includes(name: string): boolean {
    return this.#namespaces.has(name) && !this.rules.excluded.has(name);
  }

  parentOf(name: string): string | undefined {
    return this.#parents.get(name);
  }

  childrenOf(name: string): ReadonlySet<string> {
    return this.#children.get(name);
  }

  /** The namespace first, and each parent before its children. */
  subtree(name: string): string[] {
    const found = new Set([name]);
    for (const next of found) for (const child of this.childrenOf(next)) found.add(child);
    return [...found];
  }

  ancestry(name: string): Ancestry {
    const seen = new Set([name]);
    for (let at = this.parentOf(name); at !== undefined; at = this.parentOf(at)) {
      if (!this.includes(at)) return { path: [...seen], halt: this.#lostParent(at) };
      if (seen.has(at)) return enterCycle([...seen], at);
      seen.add(at);
    }
    return { path: [...seen] };
  }

  allowsCascadingDeletion(name: string): boolean {
    const { path } = this.ancestry(name);
    return path.some((each) => this.configuration(each)?.spec?.allowCascadingDeletion);
  }

  /** A subnamespace's anchor speaks for it. */
  managedMetadata(name: string): ManagedMetadata {
    const owner = ownerOf(this.namespace(name));
    const anchor = owner === undefined ? undefined : this.anchor(owner, name);
    const { labels, annotations } = (anchor ?? this.configuration(name))?.spec ?? {};
    return { labels, annotations };
  }

  #lostParent(parent: string): Halt {
    return this.rules.excluded.has(parent)
      ? { reason: "IllegalParent", message: `Parent "${parent}" is an unmanaged namespace` }
      : { reason: "ParentMissing", message: `Parent "${parent}" does not exist` };
  }

  #change(name: string, apply: () => void): string[] {
    const [oldParent, oldLegacy] = [this.parentOf(name), this.#legacy(name)];
    apply();
    const namespace = this.includes(name) ? this.namespace(name) : undefined;
    const spec = this.configuration(name)?.spec;
    const parent = namespace && declaredParent(this.rules, namespace, spec);
    if (parent === oldParent) return this.#legacy(name) === oldLegacy ? [name] : this.subtree(name);
    put(this.#parents, name, parent);
    if (oldParent) this.#children.delete(oldParent, name);
    if (parent) this.#children.add(parent, name);
    return [...this.subtree(name), ...[oldParent, parent].filter((each) => each !== undefined)];
  }

  /** All that descendants take from a namespace, but for its parent. */
  #legacy(name: string): string | undefined {
    const namespace = this.namespace(name);
    if (!namespace) return undefined;
    const { uid, labels, annotations } = namespace.metadata;
    const external = managerOf(namespace) && [labels, annotations];
    return JSON.stringify([uid, this.managedMetadata(name), external]);
  }
}

function enterCycle(walked: readonly string[], entry: string): Ancestry {
  const at = walked.indexOf(entry);
  const cycle = [...walked.slice(at), entry].toReversed().join(" <- ");
  const message = `Namespace is a member of the cycle: ${cycle}`;
  return { path: walked.slice(0, at + 1), halt: { reason: "InCycle", message } };
}

function put<T>(map: Map<string, T>, key: string, value: T | undefined): void {
  if (value === undefined) map.delete(key);
  else map.set(key, value);
}
