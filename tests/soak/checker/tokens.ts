import { type Grant, type History, outboxOf } from "../history.ts";

export function* fallingTokens(history: History): Iterable<string> {
  /** For each operation, the greatest grant that anyone had heard of when it began. */
  const floors = new Map<string, Grant | undefined>();
  const heard = new Map<number, Grant>();
  let greatest: Grant | undefined;
  for (const entry of history) {
    if (entry.type === "began") floors.set(entry.op, greatest);
    if (entry.type !== "granted") continue;
    const rival = heard.get(entry.token) ?? floors.get(entry.op);
    if (rival && rival.token >= entry.token) yield fell(rival, entry);
    heard.set(entry.token, entry);
    if (!greatest || entry.token > greatest.token) greatest = entry;
  }

  const told = new Map([...heard.values()].map(({ lease, token }) => [lease, token]));
  let previous: Grant | undefined;
  for (const { grant } of outboxOf(history, "leasing")) {
    if (!grant) continue;
    const { lease, token } = grant;
    if (previous && previous.token >= token) yield fell(previous, grant);
    if ((told.get(lease) ?? token) !== token) {
      yield `${lease} has the token ${token} in its event, and its holder has ${told.get(lease)}`;
    }
    previous = grant;
  }
}

function fell(earlier: Grant, later: Grant): string {
  return `${later.lease} got the token ${later.token} after ${earlier.lease} got ${earlier.token}`;
}
