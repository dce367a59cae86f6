import type { Blocker } from "@paddock/api/common";
import { codeOf, messageOf } from "@paddock/runtime/errors";

const MOST_DEPTH = 12;
/** The rest are counted: a budget may be held by hundreds of nodes. */
const MOST_BLOCKERS = 3;

/** What a service says of one of its objects. */
export interface Finding {
  /** Follows the object's ref, as in "is held by ann". */
  readonly summary: string;
  readonly blockers: readonly Blocker[];
}

/** Undefined for an object that no service knows more about. */
export type Look = (ref: string) => Promise<Finding | undefined>;

export interface Explanation {
  readonly ref: string;
  readonly summary: string;
  readonly blockers: readonly (Blocker & { readonly because?: Explanation })[];
  /** How many further blockers it has. */
  readonly omitted: number;
}

/** Each object is explained once, which also ends any circle. */
export async function explain(ref: string, finding: Finding, look: Look): Promise<Explanation> {
  const seen = new Set([ref]);

  async function expand(
    subject: string,
    { summary, blockers }: Finding,
    depth: number,
  ): Promise<Explanation> {
    const shown = [];
    for (const blocker of blockers.slice(0, MOST_BLOCKERS)) {
      const isNew = blocker.ref !== "" && !seen.has(blocker.ref) && depth < MOST_DEPTH;
      seen.add(blocker.ref);
      const next = isNew ? await look(blocker.ref).catch(unknown) : undefined;
      shown.push(
        next ? { ...blocker, because: await expand(blocker.ref, next, depth + 1) } : blocker,
      );
    }
    return { ref: subject, summary, blockers: shown, omitted: blockers.length - shown.length };
  }
  return expand(ref, finding, 1);
}

/** A service that is down, or that refuses this user, must not hide what the others know. */
function unknown(error: unknown): Finding {
  return { summary: describeMiss(error), blockers: [] };
}

function describeMiss(error: unknown): string {
  const what = isDenial(error) ? "is not yours to see" : "could not be looked up";
  return `${what}: ${messageOf(error)}`;
}

export function isDenial(error: unknown): boolean {
  return codeOf(error) === "PERMISSION_DENIED";
}

/** The blockers that take a further call to find. If that fails, it is told in their place. */
export async function orMiss(what: string, blockers: Promise<Blocker[]>): Promise<Blocker[]> {
  try {
    return await blockers;
  } catch (error) {
    const reason = isDenial(error) ? "PERMISSION_DENIED" : "UNKNOWN";
    return [{ reason, message: `${what} ${describeMiss(error)}`, ref: "" }];
  }
}
