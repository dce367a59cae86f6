import { conflict, type Denial, forbidden, type Subject } from "./denial.ts";
import type { Forest } from "./forest.ts";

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
 * Who must agree to a move. `heldBy` is the highest living namespace whose quota still limits a
 * halted one: without its consent, deleting a parent would be a way out.
 */
export function consentsFor(forest: Forest, { from, to }: Move, heldBy?: string): Consent[] {
  const pathOf = (name: string | undefined) =>
    name !== undefined && forest.includes(name) ? forest.ancestry(name).path : [];
  const [before, after] = [pathOf(from), pathOf(to)];
  const joined = after[0] === undefined ? [] : [{ namespace: after[0], role: "proposed parent" }];
  if (heldBy !== undefined && !after.includes(heldBy)) {
    return [{ namespace: heldBy, role: "former ancestor whose quota still applies" }, ...joined];
  }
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

export function unauthorized(username: string, { namespace, role }: Consent): Denial {
  const message = `User ${username} is not authorized to modify the subtree of ${namespace}, which is the ${role}`;
  return { code: 401, message };
}
