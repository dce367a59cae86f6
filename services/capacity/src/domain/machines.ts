import { refuse, type Refused } from "./refusals.ts";
import type { Resize } from "./rows.ts";
import { targetRef } from "./targets.ts";

/** A Cluster API Machine that is not being deleted. */
export interface Machine {
  readonly name: string;
  /** Empty until it has joined. */
  readonly node: string;
  /** The MachineSet. */
  readonly owner: string;
  /** Whether someone else has asked that it go first. */
  readonly namedByOther: boolean;
}

/**
 * The Machines to name, so that the deployment has no choice left when its size falls: those of
 * the resize's nodes and, if they are too few, some that have no node yet.
 */
export function machinesToRemove<M extends Machine>(
  { target, from, to, nodes }: Pick<Resize, "target" | "from" | "to" | "nodes">,
  machines: readonly M[],
): M[] | Refused {
  const cannot = (why: string): Refused =>
    refuse("CANNOT_SHRINK", `${targetRef(target)} might remove a busy node, since ${why}`);
  if (new Set(machines.map(({ owner }) => owner)).size > 1) {
    return cannot("it is in a rollout: wait for that to end");
  }
  if (machines.length > from) return cannot("it has yet to reach its last size: wait for that");

  const chosen: M[] = [];
  for (const { name } of nodes) {
    const machine = machines.find(({ node }) => node === name);
    if (!machine) return cannot(`none of its Machines has node ${name}: check the pool's selector`);
    chosen.push(machine);
  }
  const going = Math.max(0, machines.length - to);
  if (chosen.length > going) return cannot("it has yet to reach its last size: wait for that");
  const unjoined = machines.filter(({ node }) => node === "");
  chosen.push(...unjoined.slice(0, going - chosen.length));
  if (chosen.length < going) return cannot("too few of its nodes are idle");
  const rival = going > 0 && machines.find((each) => each.namedByOther && !chosen.includes(each));
  if (!rival) return chosen;
  return cannot(`its Machine ${rival.name} is annotated to go first: delete it, or the annotation`);
}
