import { byText, Groups, SortedList } from "@paddock/store/memory";
import type { State } from "./config.ts";
import type { NodeView } from "./node.ts";
import type { PodMark, Workload } from "./pods.ts";

/** The value under which a node is counted, or undefined if it is not. */
export type Classifier = (node: NodeView) => string | undefined;

interface Tally {
  readonly classify: Classifier;
  readonly counts: Map<string, number>;
}

const stateKey = (profile: string, state: State): string => `${state}/${profile}`;

/** The cluster's nodes, and what is asked about all of them. A change costs the same at any size. */
export class FleetIndex {
  readonly #nodes = new Map<string, NodeView>();
  readonly #names = new SortedList(byText);
  readonly #maintained = new Map<string, NodeView>();
  readonly #unavailable = new Map<string, NodeView>();
  readonly #byState = new Groups<string>();
  readonly #waitingUnmarked = new Groups<string>();
  readonly #tallies = new Map<string, Tally>();
  readonly #pods = new Map<string, Map<string, PodMark>>();
  readonly #markedPods = new Groups<string>();
  readonly #paddockPods = new Groups<string>();
  #version = 0;

  get size(): number {
    return this.#nodes.size;
  }

  /** Rises with each change to a node. */
  get version(): number {
    return this.#version;
  }

  get(name: string): NodeView | undefined {
    return this.#nodes.get(name);
  }

  nodes(): IterableIterator<NodeView> {
    return this.#nodes.values();
  }

  /** In order, from the first if `name` is undefined. */
  namesAfter(name?: string): Iterable<string> {
    return this.#names.after(name);
  }

  maintained(): IterableIterator<NodeView> {
    return this.#maintained.values();
  }

  unavailable(): IterableIterator<NodeView> {
    return this.#unavailable.values();
  }

  /** Whether the node counts against budgets already, and so needs no further room. */
  isDown(name: string): boolean {
    return this.#unavailable.has(name);
  }

  /** The nodes whose annotation has the profile in that state. */
  inState(profile: string, state: State): ReadonlySet<string> {
    return this.#byState.get(stateKey(profile, state));
  }

  waitingWithoutMarkedPod(profile: string): string | undefined {
    return this.#waitingUnmarked.get(profile).values().next().value;
  }

  hasMarkedPod(node: string): boolean {
    return this.#markedPods.get(node).size > 0;
  }

  runsPaddock(node: string): boolean {
    return this.#paddockPods.get(node).size > 0;
  }

  paddockNodes(): IterableIterator<string> {
    return this.#paddockPods.keys();
  }

  /** One for each of the node's pods that has a controller. */
  workloadsOn(node: string): Workload[] {
    return [...(this.#pods.get(node)?.values() ?? [])].flatMap(({ workload }) => workload ?? []);
  }

  /** How many nodes have each value. It scans once for each `id`, and is kept current from then. */
  tally(id: string, classify: Classifier): ReadonlyMap<string, number> {
    let tally = this.#tallies.get(id);
    if (!tally) {
      tally = { classify, counts: new Map() };
      for (const node of this.#nodes.values()) count(tally, node, 1);
      this.#tallies.set(id, tally);
    }
    return tally.counts;
  }

  /** For when the config or the budgets change, and other things are asked. */
  forgetTallies(): void {
    this.#tallies.clear();
    this.#version++;
  }

  put(node: NodeView): void {
    this.#unindex(node.name);
    const { name } = node;
    if (!this.#nodes.has(name)) this.#names.add(name);
    this.#nodes.set(name, node);
    if (node.maintained) this.#maintained.set(name, node);
    if (node.unavailable) this.#unavailable.set(name, node);
    for (const [profile, { current }] of node.profiles) {
      this.#byState.add(stateKey(profile, current), name);
    }
    for (const tally of this.#tallies.values()) count(tally, node, 1);
    this.#indexWaiting(name);
  }

  delete(name: string): void {
    this.#unindex(name);
    this.#names.delete(name);
    this.#nodes.delete(name);
  }

  /** `key` is the pod's `namespace/name`. */
  putPod(key: string, pod: PodMark): void {
    const { node } = pod;
    this.#pods.set(node, (this.#pods.get(node) ?? new Map<string, PodMark>()).set(key, pod));
    this.#markedPods[pod.marked ? "add" : "delete"](node, key);
    this.#paddockPods[pod.isPaddock ? "add" : "delete"](node, key);
    this.#indexWaiting(node);
  }

  deletePod(key: string, node: string): void {
    const pods = this.#pods.get(node);
    if (pods?.delete(key) && pods.size === 0) this.#pods.delete(node);
    this.#markedPods.delete(node, key);
    this.#paddockPods.delete(node, key);
    this.#indexWaiting(node);
  }

  #unindex(name: string): void {
    this.#version++;
    const node = this.#nodes.get(name);
    if (!node) return;
    this.#maintained.delete(name);
    this.#unavailable.delete(name);
    for (const [profile, { current }] of node.profiles) {
      this.#byState.delete(stateKey(profile, current), name);
      this.#waitingUnmarked.delete(profile, name);
    }
    for (const tally of this.#tallies.values()) count(tally, node, -1);
  }

  #indexWaiting(name: string): void {
    for (const [profile, { current }] of this.#nodes.get(name)?.profiles ?? []) {
      if (current !== "maintenance-required") continue;
      if (this.hasMarkedPod(name)) this.#waitingUnmarked.delete(profile, name);
      else this.#waitingUnmarked.add(profile, name);
    }
  }
}

function count({ classify, counts }: Tally, node: NodeView, change: 1 | -1): void {
  const value = classify(node);
  if (value === undefined) return;
  const total = (counts.get(value) ?? 0) + change;
  if (total === 0) counts.delete(value);
  else counts.set(value, total);
}
