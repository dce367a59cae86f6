import {
  EMPTY_VECTOR,
  maxOfVectors,
  parseVector,
  sumVectors,
  type Vector,
} from "@paddock/resources";
import { byText, Groups, type Memory, SortedList, type Table } from "@paddock/store/memory";
import { amountFor, usageOf } from "./resources.ts";
import {
  type Amounts,
  type Charge,
  type Claim,
  claimKey,
  type Holder,
  type Mark,
  type NamespaceRow,
  quotaKey,
  type QuotaRow,
} from "./rows.ts";
import { inScope, isScoped } from "./scopes.ts";
import { EVERYTHING, type Tallies, Tree } from "./tree.ts";

export const SYNCED: Mark = { name: "synced" };

/** Namespaces whose rows were touched, by any replica. It may name some that ended up unchanged. */
export interface Stirred {
  /** The limits over each one's subtree may differ. */
  readonly limits: Set<string>;
  /** The usage of the quotas over each may differ. */
  readonly usage: Set<string>;
}

const parsedLimits = new WeakMap<Amounts, Vector>();

export function limitsOf({ hard }: QuotaRow): Vector {
  const limits = parsedLimits.get(hard) ?? parseVector(hard, "hard");
  parsedLimits.set(hard, limits);
  return limits;
}

/** All that an admission reads: the tree, its quotas, and what is charged to them. */
export class Ledger {
  readonly namespaces: Table<NamespaceRow>;
  readonly quotas: Table<QuotaRow>;
  readonly charges: Table<Charge>;
  readonly claims: Table<Claim>;
  readonly marks: Table<Mark>;

  readonly stirred: Stirred = { limits: new Set(), usage: new Set() };
  /** The namespaces that have a `wantedParent`. */
  readonly misplaced = new Set<string>();
  readonly countingQuotas = new Set<string>();
  readonly reservedCharges = new Set<Charge>();
  readonly claimKeys = new SortedList(byText);
  readonly claimsByExpiry = new SortedList<Claim>(
    (a, b) => (a.expiresAtMs ?? 0) - (b.expiresAtMs ?? 0) || byText(claimKey(a), claimKey(b)),
  );

  readonly #tree = new Tree();
  readonly #roots = new SortedList(byText);
  readonly #withQuotas = new SortedList(byText);
  readonly #quotasIn = new Map<string, readonly QuotaRow[]>();
  readonly #chargesIn = new Groups<Charge>();
  readonly #namesakes = new Groups<Charge>();
  readonly #claimsIn = new Groups<Claim>();

  constructor(memory: Memory) {
    this.namespaces = memory.table<NamespaceRow>(
      "namespaces",
      ({ name }) => name,
      (before, after) => this.#indexNamespace(before, after),
    );
    this.quotas = memory.table<QuotaRow>("quotas", quotaKey, (before, after) =>
      this.#indexQuota(before, after),
    );
    this.charges = memory.table<Charge>(
      "charges",
      ({ key }) => key,
      (before, after) => {
        if (before) this.#indexCharge(before, "delete");
        if (after) this.#indexCharge(after, "add");
      },
    );
    this.claims = memory.table<Claim>("claims", claimKey, (before, after) => {
      if (before) this.#indexClaim(before, "delete");
      if (after) this.#indexClaim(after, "add");
    });
    this.marks = memory.table<Mark>("marks", ({ name }) => name);
  }

  /** Whether it has been checked against the cluster since the last time that nobody served it. */
  get synced(): boolean {
    return this.marks.get(SYNCED.name) !== undefined;
  }

  /** The namespace and its ancestors, from the namespace up. */
  lineage(namespace: string): string[] {
    return this.#tree.lineage(namespace);
  }

  childrenOf(namespace: string): string[] {
    return [...this.#tree.childrenOf(namespace)];
  }

  /** The children of a namespace, or of none the roots, whose names sort after `name`. */
  namesAfter(parent: string | undefined, name: string | undefined): Iterable<string> {
    return parent === undefined ? this.#roots.after(name) : this.#tree.childrenOf(parent, name);
  }

  childCount(namespace: string): number {
    return this.#tree.childCount(namespace);
  }

  /** The namespace and its descendants. */
  subtree(namespace: string): string[] {
    return this.#tree.subtree(namespace);
  }

  /** By name. */
  quotasIn(namespace: string): readonly QuotaRow[] {
    return this.#quotasIn.get(namespace) ?? [];
  }

  /** By namespace and name, from those of this namespace on. */
  *quotasFrom(namespace: string): Generator<QuotaRow> {
    yield* this.quotasIn(namespace);
    for (const later of this.#withQuotas.after(namespace)) yield* this.quotasIn(later);
  }

  /** Every quota that binds a namespace, from the root down. */
  quotasOver(namespace: string): QuotaRow[] {
    return this.lineage(namespace)
      .reverse()
      .flatMap((name) => this.quotasIn(name));
  }

  isLimited(namespace: string): boolean {
    return this.lineage(namespace).some((name) => this.#quotasIn.has(name));
  }

  chargesIn(namespace: string): ReadonlySet<Charge> {
    return this.#chargesIn.get(namespace);
  }

  claimsIn(namespace: string): ReadonlySet<Claim> {
    return this.#claimsIn.get(namespace);
  }

  /** What a quota's subtree holds of each key of its `hard`. */
  usedOf(quota: QuotaRow): Vector {
    const usage = isScoped(quota) ? this.#scopedUsage(quota) : this.subtreeUsage(quota.namespace);
    return new Map(Object.keys(quota.hard).map((name) => [name, amountFor(usage, name)]));
  }

  subtreeUsage(namespace: string): Vector {
    return this.#tree.talliesOf(namespace).get(EVERYTHING) ?? EMPTY_VECTOR;
  }

  /** What the cluster shows a namespace's own pods to hold, as Kubernetes would count it. */
  podUsage(namespace: string): Vector {
    const pods = [...this.chargesIn(namespace)].filter(({ traits }) => traits !== undefined);
    return sumVectors(pods.map(({ seen }) => usageOf(seen?.amounts)));
  }

  /**
   * What is charged to a name. Only one pod of a name can exist at a time, so however many were
   * admitted, they count once, at the largest.
   */
  chargedTo(holder: Holder): Tallies {
    const tallies = new Map<string, Vector>();
    for (const { traits, seen, reserved } of this.#namesakes.get(nameOf(holder))) {
      const usage = maxOfVectors(usageOf(seen?.amounts), usageOf(reserved?.amounts));
      for (const tally of traits === undefined ? [EVERYTHING] : [EVERYTHING, traits]) {
        const others = tallies.get(tally);
        tallies.set(tally, others ? maxOfVectors(others, usage) : usage);
      }
    }
    return tallies;
  }

  #scopedUsage(quota: QuotaRow): Vector {
    return sumVectors(
      [...this.#tree.talliesOf(quota.namespace)]
        .filter(([traits]) => traits !== EVERYTHING && inScope(quota, traits))
        .map(([, usage]) => usage),
    );
  }

  #indexNamespace(before: NamespaceRow | undefined, after: NamespaceRow | undefined): void {
    const name = (after ?? before)?.name ?? "";
    if (after?.wantedParent === undefined) this.misplaced.delete(name);
    else this.misplaced.add(name);
    if (before && before.parent === undefined) this.#roots.delete(name);
    if (after && after.parent === undefined) this.#roots.add(name);
    const moved = before?.parent !== after?.parent;
    if (moved) this.#tree.setParent(name, after?.parent);
    if (moved || before?.uid !== after?.uid || before?.phase !== after?.phase) {
      this.stirred.limits.add(name);
    }
    this.stirred.usage.add(name).add(before?.parent ?? name);
  }

  #indexQuota(before: QuotaRow | undefined, after: QuotaRow | undefined): void {
    const quota = after ?? before;
    if (!quota) return;
    const { namespace, name } = quota;
    const quotas = this.quotasIn(namespace).filter((other) => other.name !== name);
    if (after) quotas.push(after);
    quotas.sort((a, b) => byText(a.name, b.name));
    this.#withQuotas.delete(namespace);
    if (quotas.length > 0) this.#withQuotas.add(namespace);
    if (quotas.length > 0) this.#quotasIn.set(namespace, quotas);
    else this.#quotasIn.delete(namespace);
    this.countingQuotas[after?.counting ? "add" : "delete"](quotaKey(quota));
    if (termsOf(before) !== termsOf(after)) this.stirred.limits.add(namespace);
    this.stirred.usage.add(namespace);
  }

  #indexCharge(charge: Charge, change: "add" | "delete"): void {
    const { namespace } = charge;
    this.#tree.add(namespace, this.chargedTo(charge), -1n);
    this.#namesakes[change](nameOf(charge), charge);
    this.#tree.add(namespace, this.chargedTo(charge), 1n);
    this.#chargesIn[change](namespace, charge);
    if (charge.reserved) this.reservedCharges[change](charge);
    this.stirred.usage.add(namespace);
  }

  #indexClaim(claim: Claim, change: "add" | "delete"): void {
    const tallies = new Map([[EVERYTHING, usageOf(claim.amounts)]]);
    this.#tree.add(claim.namespace, tallies, change === "add" ? 1n : -1n);
    this.#claimsIn[change](claim.namespace, claim);
    this.claimKeys[change](claimKey(claim));
    if (claim.expiresAtMs !== undefined) this.claimsByExpiry[change](claim);
    this.stirred.usage.add(claim.namespace);
  }
}

/** All of a quota that its author chose, as text that can be compared. */
export function termsOf(quota: QuotaRow | undefined): string | undefined {
  return quota && JSON.stringify([quota.hard, quota.scopes, quota.scopeSelector, quota.audit]);
}

function nameOf({ namespace, name }: Holder): string {
  return `${namespace}/${name}`;
}
