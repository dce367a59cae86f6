// Answers to questions about the tree.
import {
  amountOf,
  formatAmount,
  subtractToZero,
  subtractVectors,
  sumVectors,
  type Vector,
  withoutZeros,
} from "@paddock/resources";
import { byText } from "@paddock/store/memory";
import { type Ledger, limitsOf } from "./ledger.ts";
import { type Claim, claimKey, type NamespaceRow, quotaKey, type QuotaRow } from "./rows.ts";
import { isScoped } from "./scopes.ts";

export interface Allowance {
  readonly resource: string;
  readonly quota: QuotaRow;
  readonly used: bigint;
  readonly remaining: bigint;
}

export interface Listed {
  readonly row: NamespaceRow;
  /** Rises from each entry to the next. */
  readonly path: string;
}

export function remainingOf(ledger: Ledger, quota: QuotaRow): Vector {
  return subtractToZero(limitsOf(quota), ledger.usedOf(quota));
}

/** For each resource, the quota with the least left. Of equals it is the one that a denial names. */
export function allowancesOf(ledger: Ledger, namespace: string): Allowance[] {
  const tightest = new Map<string, Allowance>();
  for (const quota of ledger.quotasOver(namespace)) {
    if (isScoped(quota)) continue;
    const used = ledger.usedOf(quota);
    for (const [resource, remaining] of remainingOf(ledger, quota)) {
      const other = tightest.get(resource);
      if (other && !binds({ quota, remaining }, other)) continue;
      tightest.set(resource, { resource, quota, used: amountOf(used, resource), remaining });
    }
  }
  return [...tightest.values()].sort((a, b) => byText(a.resource, b.resource));
}

export function ownUsage(ledger: Ledger, namespace: string): Vector {
  const below = sumVectors(ledger.childrenOf(namespace).map((name) => ledger.subtreeUsage(name)));
  return withoutZeros(subtractVectors(ledger.subtreeUsage(namespace), below));
}

/**
 * One tree or, if `root` is empty, every tree, from the entry after the path `after`. With `all`,
 * also the namespaces that stand alone and hold nothing.
 */
export function* depthFirst(
  ledger: Ledger,
  { root, all }: { root: string; all: boolean },
  after = "",
): Generator<Listed> {
  const stack: { above: string; names: Iterator<string> }[] = [];
  const descend = (above: string, names: Iterable<string>): void =>
    void stack.push({ above, names: names[Symbol.iterator]() });

  // Each level of the path goes on after its name, so a page costs nothing for those before it.
  const passed = after.split(" ").slice(0, -1);
  if (!root) descend("", ledger.namesAfter(undefined, passed[0]));
  else if (passed.length === 0) descend("", [root]);
  for (const [depth, name] of passed.entries()) {
    const inPlace =
      root && depth === 0
        ? name === root
        : ledger.namespaces.get(name)?.parent === passed[depth - 1];
    if (!inPlace) break;
    descend(`${stack.at(-1)?.above ?? ""}${name} `, ledger.namesAfter(name, passed[depth + 1]));
  }

  for (let level = stack.at(-1); level; level = stack.at(-1)) {
    const next = level.names.next();
    if (next.done) stack.pop();
    const row = next.done ? undefined : ledger.namespaces.get(next.value);
    if (!row || !(all || root || row.parent !== undefined || matters(ledger, row))) continue;
    // A space sorts before anything in a name, so a child comes before its parent's next sibling.
    const path = `${level.above}${row.name} `;
    yield { row, path };
    descend(path, ledger.namesAfter(row.name, undefined));
  }
}

function matters(ledger: Ledger, { name, wantedParent }: NamespaceRow): boolean {
  const held = ledger.childCount(name) + ledger.quotasIn(name).length + ledger.claimsIn(name).size;
  return wantedParent !== undefined || held > 0;
}

/** A space sorts before anything in a name. */
export const placeOf = ({ namespace, name }: QuotaRow): string => `${namespace} ${name}`;

/** By {@link placeOf}. An empty namespace stands for any. */
export function* quotasAfter(ledger: Ledger, namespace: string, after = ""): Generator<QuotaRow> {
  const [reached = ""] = after.split(" ");
  for (const quota of namespace ? ledger.quotasIn(namespace) : ledger.quotasFrom(reached)) {
    if (placeOf(quota) > after) yield quota;
  }
}

/** By owner and name. An empty owner or namespace stands for any. */
export function* claimsAfter(
  ledger: Ledger,
  { owner, namespace }: { owner: string; namespace: string },
  after: string | undefined,
): Generator<Claim> {
  for (const key of ledger.claimKeys.after(after ?? claimKey({ owner, name: "" }))) {
    const claim = ledger.claims.get(key);
    if (!claim || (owner && claim.owner !== owner)) return;
    if (!namespace || claim.namespace === namespace) yield claim;
  }
}

/** A warning for each limit that a subtree helps to exceed under `parent`, moved there yet or not. */
export function overrunsAfterMove(ledger: Ledger, name: string, parent: string): string[] {
  const alreadyUnder = new Set(ledger.lineage(name));
  return ledger.quotasOver(parent).flatMap((quota) => {
    const moving = ledger.usedOf({ ...quota, namespace: name });
    const arriving = alreadyUnder.has(quota.namespace) ? [] : [moving];
    const used = sumVectors([ledger.usedOf(quota), ...arriving]);
    return [...limitsOf(quota)]
      .filter(
        ([resource, hard]) => amountOf(moving, resource) > 0n && amountOf(used, resource) > hard,
      )
      .map(([resource]) => {
        const amounts = `${formatAmount(resource, amountOf(used, resource))} of ${quota.hard[resource]}`;
        return `quota ${quotaKey(quota)} is over its limit on ${resource}, with ${amounts}: nothing is evicted, and growth is denied`;
      });
  });
}

/** A quota that only audits binds nobody, so it counts only where no other limits the resource. */
function binds(one: Pick<Allowance, "quota" | "remaining">, other: Allowance): boolean {
  return one.quota.audit === other.quota.audit
    ? one.remaining < other.remaining
    : other.quota.audit;
}
