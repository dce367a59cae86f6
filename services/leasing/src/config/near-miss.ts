import { STATE } from "../domain/states.ts";

/**
 * Any word is a state, but nothing would ever clean a resource that is `Dirty` or `drity`. The
 * warning is worded to follow the name of what was checked.
 */
export function stateWarning(state: string): string | undefined {
  const letters = state.normalize("NFKC").replace(/\p{P}/gu, "").toLowerCase();
  const usual = Object.values(STATE).find((each) => withinOneSlip(letters, each.toLowerCase()));
  return usual && usual !== state ? `is a state of its own: did you mean "${usual}"?` : undefined;
}

/** One letter added, dropped, changed or swapped. Two would take `released` for `leased`. */
function withinOneSlip(typed: string, wanted: string): boolean {
  let at = 0;
  while (at < wanted.length && typed[at] === wanted[at]) at++;
  const [a, b] = [typed.slice(at), wanted.slice(at)];
  const swapped = a.charAt(1) + a.charAt(0) + a.slice(2);
  return a.slice(1) === b || a === b.slice(1) || a.slice(1) === b.slice(1) || swapped === b;
}
