import type { Namespace, Quota } from "@paddock/api/quota";
import { amountOf } from "@paddock/resources";
import { vectorOf } from "@paddock/words";

/** What one quota says of one resource. Amounts are in thousandths. */
export interface Limit {
  readonly quota: Quota;
  readonly resource: string;
  readonly used: bigint;
  readonly hard: bigint;
  readonly left: bigint;
}

/** A namespace in a drawn tree. */
export interface Branch {
  readonly namespace: Namespace;
  /** From the top of the drawn tree down to its parent. */
  readonly ancestors: readonly string[];
  readonly own: readonly Limit[];
  /** By resource, the limit at or above it that leaves it least. */
  readonly binding: ReadonlyMap<string, Limit>;
}

export function limitsOf(quota: Quota): Limit[] {
  const [hard, used, left] = [
    vectorOf(quota.hard),
    vectorOf(quota.used),
    vectorOf(quota.remaining),
  ];
  return [...hard.keys()].sort().map((resource) => ({
    quota,
    resource,
    used: amountOf(used, resource),
    hard: amountOf(hard, resource),
    left: amountOf(left, resource),
  }));
}

export function isScoped({ scopes, scopeSelector }: Quota): boolean {
  return scopes.length + scopeSelector.length > 0;
}

/**
 * `namespaces` is a tree, depth first, and `above` the quotas over its top, from the root down.
 * The rule is GetUsage's, which would take a call for each namespace.
 */
export function branchesOf(
  namespaces: readonly Namespace[],
  above: readonly Quota[] = [],
): Branch[] {
  const inherited = tightened(new Map(), above.flatMap(limitsOf));
  const branches = new Map<string, Branch>();
  for (const namespace of namespaces) {
    const parent = branches.get(namespace.parent);
    const own = namespace.quotas.flatMap(limitsOf);
    branches.set(namespace.name, {
      namespace,
      ancestors: parent ? [...parent.ancestors, namespace.parent] : [],
      own,
      binding: tightened(parent?.binding ?? inherited, own),
    });
  }
  return [...branches.values()];
}

function tightened(binding: Branch["binding"], limits: readonly Limit[]): Branch["binding"] {
  const tightest = new Map(binding);
  for (const limit of limits.filter(({ quota }) => !isScoped(quota))) {
    const other = tightest.get(limit.resource);
    const binds =
      !other ||
      (limit.quota.audit === other.quota.audit ? limit.left < other.left : other.quota.audit);
    if (binds) tightest.set(limit.resource, limit);
  }
  return tightest;
}

/** At the thresholds for which the service sends events. */
export function pressureOn({ used, hard }: Limit): "full" | "nearly full" | undefined {
  if (used >= hard) return "full";
  return 100n * used >= 80n * hard ? "nearly full" : undefined;
}

/** The one that is used to the greatest share. */
export function fullest(limits: Iterable<Limit>): Limit | undefined {
  const share = ({ used, hard }: Limit) => (hard === 0n ? 1 : Number(used) / Number(hard));
  return [...limits].sort((a, b) => share(b) - share(a))[0];
}
