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
  /** For each resource, the limit at or above it that leaves it least. */
  readonly binding: readonly Limit[];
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

/** `namespaces` is a tree, depth first, and `above` the quotas over its top. */
export function branchesOf(
  namespaces: readonly Namespace[],
  above: readonly Quota[] = [],
): Branch[] {
  const limits = new Map<string, Limit>();
  const remember = (limit: Limit) =>
    limits.set(`${limit.quota.namespace}/${limit.quota.name}/${limit.resource}`, limit);
  above.flatMap(limitsOf).forEach(remember);
  const branches = new Map<string, Branch>();
  for (const namespace of namespaces) {
    const parent = branches.get(namespace.parent);
    const own = namespace.quotas.flatMap(limitsOf);
    own.forEach(remember);
    const binding = namespace.allowances.flatMap(
      ({ quotaNamespace, quotaName, resource }) =>
        limits.get(`${quotaNamespace}/${quotaName}/${resource}`) ?? [],
    );
    const ancestors = parent ? [...parent.ancestors, namespace.parent] : [];
    branches.set(namespace.name, { namespace, ancestors, own, binding });
  }
  return [...branches.values()];
}

/** At the thresholds for which the service sends events. */
export function pressureOn({ used, hard }: Limit): "full" | "nearly full" | undefined {
  if (used >= hard) return "full";
  return 100n * used >= 80n * hard ? "nearly full" : undefined;
}

/** The one that is used to the greatest share. */
export function fullest(limits: readonly Limit[]): Limit | undefined {
  const share = ({ used, hard }: Limit) => (hard === 0n ? 1 : Number(used) / Number(hard));
  return limits.toSorted((a, b) => share(b) - share(a))[0];
}
