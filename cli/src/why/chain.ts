import type { Blocker } from "@paddock/client";
import { messageOf } from "@paddock/runtime/errors";
import { printable } from "../shared/output.ts";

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

/** One service that is down must not hide what the others know. */
function unknown(error: unknown): Finding {
  return { summary: `could not be looked up: ${messageOf(error)}`, blockers: [] };
}

export function draw({ ref, summary, blockers, omitted }: Explanation): string[] {
  const branches = blockers.map(({ reason, message, ref: named, because }) => {
    const mention = !because && named !== "" && named !== ref ? `, ${named}` : "";
    return [printable(`${message} [${reason}${mention}]`), ...(because ? draw(because) : [])];
  });
  if (omitted > 0) branches.push([`and ${omitted} more`]);
  const lines = branches.flatMap((branch, at) => {
    const [first, rest] = at === branches.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
    return branch.map((line, index) => (index === 0 ? first : rest) + line);
  });
  return [printable(`${ref} ${summary}`), ...lines];
}
