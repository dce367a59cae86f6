// Whose a run, a set and a name are. What may be written is for the cluster's own RBAC to say.
import type { Caller } from "@paddock/runtime/cause";
import { RESERVED_SET_PREFIX } from "@paddock/runtime/names";
import type { ObjectSet } from "./inventory.ts";
import type { Ledger } from "./ledger.ts";
import { refuse, type Refused } from "./refusals.ts";
import type { Run } from "./run.ts";

/** A caller, with the permissions that reach beyond what it owns. */
export interface Standing {
  readonly caller: Caller;
  /** It has runs:manage. */
  readonly manages: boolean;
  /** It has runs:delegate. */
  readonly delegates?: boolean;
}

const asSubject = ({ name }: Caller): string => `user:${name}`;

export function isAmong(caller: Caller, subjects: readonly string[]): boolean {
  if (subjects.includes(asSubject(caller))) return true;
  return caller.groups.some((group) => subjects.includes(`group:${group}`));
}

export function isReserved(name: string): boolean {
  return name.startsWith(RESERVED_SET_PREFIX);
}

/** Also a set's, by its last run. A manager who sends one does not become an owner. */
export function ownersOf({ options, caller }: Run): string[] {
  return options.owners ?? [asSubject(caller)];
}

/** Everyone who may read the run without managing all. */
export function audienceOf(run: Run): string[] {
  const { runAs = run.caller, readers = [] } = run.options;
  return [...new Set([asSubject(run.caller), asSubject(runAs), ...ownersOf(run), ...readers])];
}

export function mayRead({ caller, manages }: Standing, run: Run): boolean {
  return manages || isAmong(caller, audienceOf(run));
}

export function mayCancel({ caller, manages }: Standing, run: Run): boolean {
  return manages || isAmong(caller, [asSubject(run.caller), ...ownersOf(run)]);
}

/**
 * A diff shows objects, which others may have no right to in the cluster. That goes for a set's
 * owners too, who could otherwise take a name first and read what the next caller writes under it.
 */
export function maySeeDiffs({ caller, manages }: Standing, run: Run): boolean {
  return manages || caller.name === run.caller.name || caller.name === run.options.runAs?.name;
}

export function ownsSet({ caller, manages }: Standing, { lastRun }: ObjectSet): boolean {
  return manages || isAmong(caller, ownersOf(lastRun));
}

/** The owners that a new run of this name would have, if the caller may use the name. */
export function ownersFor(
  ledger: Ledger,
  who: Standing,
  name: string,
  given: readonly string[] = [],
): string[] | Refused {
  const holder = holderOf(ledger, name);
  const current = holder && ownersOf(holder);
  if (isReserved(name)) {
    if (!who.manages && !who.delegates) {
      const message = `names that start with "${RESERVED_SET_PREFIX}" are for Paddock's own services: choose another`;
      return refuse("NOT_OWNER", message, { set: name });
    }
  } else if (current && !who.manages && !isAmong(who.caller, current)) {
    return nameTaken(name);
  }
  return current && given.length === 0 ? current : [...new Set([asSubject(who.caller), ...given])];
}

/** The run whose owners the name has, or will have once its queue has drained. */
function holderOf(ledger: Ledger, name: string): Run | undefined {
  if (name === "") return undefined;
  const queue = ledger.queue().filter((run) => run.name === name);
  const next = queue.findLast(({ kind }) => kind !== "GRAPH");
  return next ?? ledger.inventory.sets.get(name)?.lastRun ?? queue[0];
}

export function nameTaken(name: string): Refused {
  const message = `"${name}" is another caller's: choose another name, or have its owner add you with --owner`;
  return refuse("NOT_OWNER", message, { set: name });
}

export function notYourRun(id: string): Refused {
  const message = `run "${id}" is another caller's: ask its owner, or someone with runs:manage`;
  return refuse("NOT_OWNER", message, { run: id });
}
