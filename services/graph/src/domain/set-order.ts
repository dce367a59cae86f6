// Infers the order of a set's objects. Hard edges are what the cluster or the user demands; soft
// ones only save a pod from a false start, and give way where they would close a cycle.
import { findCycle, topologicalOrder } from "@paddock/dag/order";
import { Groups } from "@paddock/store/memory";
import { dependenciesOf, Node, type Plan, refuseCycle } from "./plan.ts";
import { kindOf, namespaceId } from "./ref.ts";
import { isRefused, type Refused } from "./refusals.ts";
import type { ApplyStep, PruneStep } from "./step.ts";

type SetStep = ApplyStep | PruneStep;

/** Once these exist, requests depend on the workloads behind them. */
const INTERCEPTORS = new Set([
  "APIService.apiregistration.k8s.io",
  "MutatingAdmissionPolicyBinding.admissionregistration.k8s.io",
  "MutatingWebhookConfiguration.admissionregistration.k8s.io",
  "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io",
  "ValidatingWebhookConfiguration.admissionregistration.k8s.io",
]);

/** After this many, all doubtful edges go at once, which keeps planning linear. */
const CYCLES_BROKEN_SINGLY = 16;

interface Entry {
  readonly step: SetStep;
  readonly node: Node;
  wave: number;
}

interface Draft {
  readonly entries: readonly Entry[];
  readonly byId: ReadonlyMap<string, Entry>;
  readonly barriers: Node[];
  readonly soft: Map<Node, Node[]>;
}

export function orderSet(steps: readonly SetStep[]): Plan | Refused {
  const entries = steps.map((step) => ({ step, node: new Node(step), wave: step.facts.wave ?? 0 }));
  const byId = new Map(entries.map((entry) => [entry.step.id, entry]));
  const draft: Draft = { entries, byId, barriers: [], soft: new Map() };
  addHardEdges(draft);
  addWaves(draft);
  addReferences(draft);
  const nodes = [...entries.map(({ node }) => node), ...draft.barriers];
  return refuseCycle(nodes) ?? keepSoftEdges(nodes, draft.soft);
}

/** The reverse of the order of applying, in which each deletion awaits the ones before it. */
export function orderDeletion(steps: readonly PruneStep[]): Plan {
  const forward = orderSet(steps);
  if (isRefused(forward)) {
    // What is left over from several versions of a set can disagree about the order.
    return orderDeletion(
      steps.map(({ facts: { defines, owners }, ...step }) => ({
        ...step,
        facts: { defines, owners },
      })),
    );
  }
  const edges = forward.map((node) => [node, dependenciesOf(node)] as const);
  for (const node of forward) Object.assign(node, { needs: [], after: [], awaited: false });
  for (const [node, dependencies] of edges) for (const each of dependencies) each.await(node);
  return forward;
}

function addHardEdges({ entries, byId }: Draft): void {
  const definitions = new Map(entries.map((entry) => [entry.step.facts.defines, entry]));
  for (const { step, node, wave } of entries) {
    const namespace = byId.get(namespaceId(step.ref));
    const definition = definitions.get(kindOf(step.ref));
    if (namespace) node.after.push(namespace.node);
    if (definition) node.await(definition.node);
    for (const holder of [namespace, definition]) {
      // One with no wave of its own goes as early as its contents need it.
      if (holder && holder.step.facts.wave === undefined) holder.wave = Math.min(holder.wave, wave);
    }
    for (const id of step.facts.dependsOn ?? []) {
      const target = byId.get(id);
      if (target) node.await(target.node);
    }
  }
}

function addWaves({ entries, barriers, soft }: Draft): void {
  const waves = new Groups<Entry>();
  for (const entry of entries) waves.add(`${entry.wave}`, entry);
  const numbers = [...waves.keys()].toSorted((a, b) => Number(a) - Number(b));
  let previous: Node | undefined;
  for (const number of numbers) {
    const first: Node[] = [];
    const last: Node[] = [];
    for (const { node, step } of waves.get(number)) {
      (INTERCEPTORS.has(kindOf(step.ref)) ? last : first).push(node);
      if (previous) node.await(previous);
    }
    if (first.length > 0 && last.length > 0) {
      const rest = new Node(
        numbers.length > 1 ? `the rest of wave ${number}` : "the other objects",
      );
      soft.set(rest, first);
      for (const node of last) node.after.push(rest);
      barriers.push(rest);
    }
    if (number === numbers.at(-1)) break;
    previous = new Node(`sync wave ${number}`);
    for (const node of first.concat(last)) previous.await(node);
    barriers.push(previous);
  }
}

function addReferences({ entries, byId, barriers, soft }: Draft): void {
  const providers = new Groups<Node>();
  for (const { step, node, wave } of entries) {
    for (const group of step.facts.provides ?? []) providers.add(`${wave} ${group}`, node);
  }
  const gates = new Map<ReadonlySet<Node>, Node>();
  const gate = (group: string, members: ReadonlySet<Node>): Node | Node[] => {
    if (members.size <= 1) return [...members];
    let barrier = gates.get(members);
    if (!barrier) {
      gates.set(members, (barrier = new Node(group)));
      soft.set(barrier, [...members]);
      barriers.push(barrier);
    }
    return barrier;
  };
  for (const { step, node, wave } of entries) {
    // Between waves, the waves decide.
    const used = step.facts.uses?.flatMap((id) => {
      const target = byId.get(id);
      if (target) return target.wave === wave ? target.node : [];
      return gate(id, providers.get(`${wave} ${id}`));
    });
    if (used?.length) soft.set(node, used);
  }
}

function keepSoftEdges(nodes: Node[], soft: Map<Node, Node[]>): Plan {
  const all = (node: Node): readonly Node[] => dependenciesOf(node).concat(soft.get(node) ?? []);
  let cycle = soft.size > 0 ? findCycle(nodes, all) : undefined;
  if (cycle) {
    // Soft edges alone form no cycle, so they can break the ties in an order of the hard ones. A
    // soft edge that runs against that order is doubtful, and every cycle has one.
    const preferred = topologicalOrder(nodes, (node) => soft.get(node) ?? []);
    const ranks = new Map(topologicalOrder(preferred, dependenciesOf).map((n, rank) => [n, rank]));
    const doubtful = (from: Node, to: Node): boolean =>
      (ranks.get(to) ?? 0) > (ranks.get(from) ?? 0);
    const drop = (from: Node, goes: (to: Node) => boolean): void =>
      void soft.set(from, soft.get(from)?.filter((to) => !goes(to)) ?? []);

    for (let broken = 0; cycle && broken < CYCLES_BROKEN_SINGLY; broken++) {
      const path = cycle;
      const at = path.findIndex((from, index) => doubtful(from, path[index + 1] ?? from));
      if (path[at]) drop(path[at], (to) => to === path[at + 1]);
      cycle = findCycle(nodes, all);
    }
    if (cycle) for (const from of soft.keys()) drop(from, (to) => doubtful(from, to));
  }
  for (const [node, targets] of soft) node.after = node.after.concat(targets);
  return nodes;
}
