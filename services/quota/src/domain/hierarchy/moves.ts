import { conflict, type Denial, forbidden, type Subject } from "./denial.ts";
import type { Forest } from "./forest.ts";
import type { Namespace } from "./objects.ts";
import { declaredParent, type Rules } from "./rules.ts";

export interface Move {
  readonly name: string;
  readonly from: string | undefined;
  readonly to: string | undefined;
}

/** A namespace whose hierarchy the mover must be allowed to change. */
export interface Consent {
  readonly namespace: string;
  /** What it is to the move, for the refusal. */
  readonly role: string;
}

/** Whether the tree can take the move. A new parent that does not exist is the caller's to judge. */
export function checkMove(
  forest: Forest,
  { name, to }: Move,
  subject: Subject,
): Denial | undefined {
  const { path, halt } = forest.ancestry(name);
  // The halted namespace itself may move, since that is how it is mended.
  if (halt && path.length > 1) {
    const why = `ancestor "${path.at(-1)}" of namespace "${name}" is halted, which must be resolved first: ${halt.message}`;
    return forbidden(subject, why);
  }
  if (to === undefined) return undefined;
  if (forest.rules.excluded.has(to)) {
    return forbidden(subject, `namespace "${to}" is not managed, so it cannot be a parent`);
  }
  if (to === name)
    return conflict(subject, `illegal parent: "${name}" cannot be set as its own parent`);
  const above = forest.ancestry(to);
  const at = above.path.indexOf(name);
  if (at !== -1) {
    const ancestry = above.path.slice(0, at + 1).join(" -> ");
    const why = `illegal parent: cycle when making "${to}" the parent of "${name}": current ancestry is ${ancestry}`;
    return conflict(subject, why);
  }
  if (above.halt?.reason === "InCycle") {
    return conflict(subject, `illegal parent: "${to}" is in or under a cycle`);
  }
  return undefined;
}

/**
 * Who must agree to a move. `limiting` are the namespaces whose quotas the ledger holds over the
 * one that moves, from the root down. The forest stops showing them once a namespace in between is
 * being deleted, and without their consent that would be a way out.
 */
export function consentsFor(forest: Forest, move: Move, limiting: readonly string[] = []) {
  const pathOf = (name: string | undefined) =>
    name !== undefined && forest.includes(name) ? forest.ancestry(name).path : [];
  const [before, after] = [pathOf(move.from), pathOf(move.to)];
  const shown = [...forest.ancestry(move.name).path, ...after];
  const left = limiting.find((name) => forest.includes(name) && !shown.includes(name));
  const consents = consentsOfTrees(move, before, after);
  if (left === undefined) return consents;
  return [{ namespace: left, role: "former ancestor whose quota still applies" }, ...consents];
}

function consentsOfTrees(
  { from, to }: Move,
  before: readonly string[],
  after: readonly string[],
): Consent[] {
  const joined = after[0] === undefined ? [] : [{ namespace: after[0], role: "proposed parent" }];
  const common = before.find((name) => after.includes(name));
  if (common !== undefined) {
    const role = `most recent common ancestor of current parent "${from}" and proposed parent "${to}"`;
    return [{ namespace: common, role }];
  }
  const root = before.at(-1);
  return root === undefined
    ? joined
    : [{ namespace: root, role: "current root ancestor" }, ...joined];
}

/**
 * The move that an edit of a namespace's metadata would be if it had no configuration. It is judged
 * too: else this edit and one of the configuration, sent together, could each pass on the strength
 * of the parent that the other removes.
 */
export function moveByMetadata(
  rules: Rules,
  before: Namespace,
  after: Namespace,
): Move | undefined {
  const [from, to] = [before, after].map((each) => declaredParent(rules, each, undefined));
  return from === undefined || from === to ? undefined : { name: after.metadata.name, from, to };
}

export function unauthorized(username: string, { namespace, role }: Consent): Denial {
  const message = `User ${username} is not authorized to modify the subtree of ${namespace}, which is the ${role}`;
  return { code: 401, message };
}
