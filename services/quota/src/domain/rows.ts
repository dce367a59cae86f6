// The ledger's rows. They are stored as they stand, so renaming a field changes the stored format.
import type { Caller } from "@paddock/runtime/cause";
import type { ScopeExpression } from "./hierarchy/objects.ts";

/** On a HierarchicalResourceQuota, "true" makes it record what it would deny, and allow it. */
export const AUDIT_ANNOTATION = "paddock.dev/audit";

/** Quantities by resource name. */
export type Amounts = Readonly<Record<string, string>>;

export interface NamespaceRow {
  readonly name: string;
  readonly uid: string;
  /** Always has a row, and never makes a cycle. */
  readonly parent?: string | undefined;
  /** What the cluster names as its parent, while the ledger cannot take that. */
  readonly wantedParent?: string | undefined;
  /** `wantedParent` only took the name of its deleted parent, so nobody has agreed to the move. */
  readonly inherited?: true | undefined;
  readonly phase: "active" | "terminating" | "deleted";
  /** Its pods were listed, and have been followed since. */
  readonly counted: boolean;
}

export interface Scoping {
  readonly scopes: readonly string[];
  readonly scopeSelector: readonly ScopeExpression[];
}

export type Percent = 80 | 100;

export interface QuotaRow extends Scoping {
  readonly namespace: string;
  readonly name: string;
  readonly hard: Amounts;
  readonly audit: boolean;
  /** Some of the namespaces that were under it when it was made have not been counted yet. */
  readonly counting: boolean;
  /** It went with its namespace, and stays for that namespace's children. */
  readonly retained: boolean;
  /** The highest threshold that each resource stands at, as last announced. */
  readonly reached: Readonly<Record<string, Percent>>;
}

/** What one pod holds, or all of one namespace's other objects: the larger of its two parts. */
export interface Charge extends Holder {
  /** What the cluster last showed. */
  readonly seen?: { readonly amounts: Amounts; readonly version: string } | undefined;
  /** What was admitted, and may yet be stored. */
  readonly reserved?: Reservation | undefined;
}

export interface Holder {
  /** A pod's UID, or `objects/NAMESPACE`. */
  readonly key: string;
  readonly namespace: string;
  /** A pod's name. Empty for a namespace's other objects. */
  readonly name: string;
  /** What scopes look at, as in `BestEffort,PriorityClass=high`. Only a pod has them. */
  readonly traits?: string | undefined;
}

export interface Reservation {
  readonly amounts: Amounts;
  /** The resourceVersion that the write replaces; empty for a create. Any later one settles it. */
  readonly baseVersion: string;
  readonly atMs: number;
}

export interface Claim {
  readonly owner: string;
  readonly name: string;
  readonly namespace: string;
  readonly amounts: Amounts;
  readonly caller: Caller;
  readonly createdAtMs: number;
  readonly expiresAtMs?: number | undefined;
}

/** A fact about the whole ledger. */
export interface Mark {
  readonly name: string;
  readonly atMs?: number;
}

export interface Excess {
  readonly resource: string;
  readonly requested: string;
  readonly used: string;
  readonly hard: string;
}

/** What one quota has against a request. */
export interface Violation {
  readonly reason: "QUOTA_EXCEEDED" | "RESOURCES_UNDECLARED";
  readonly message: string;
  readonly quotaNamespace: string;
  readonly quotaName: string;
  readonly excesses: Excess[];
  readonly enforced: boolean;
}

export interface DenialRecord {
  readonly namespace: string;
  readonly subject: string;
  readonly user: string;
  readonly violation: Violation;
}

export function quotaKey({ namespace, name }: Pick<QuotaRow, "namespace" | "name">): string {
  return `${namespace}/${name}`;
}

/** Neither part holds a control character, so keys sort by owner and then by name. */
export function claimKey({ owner, name }: Pick<Claim, "owner" | "name">): string {
  return `${owner}\t${name}`;
}

export function objectsOf(namespace: string): Holder {
  return { key: `objects/${namespace}`, namespace, name: "" };
}
