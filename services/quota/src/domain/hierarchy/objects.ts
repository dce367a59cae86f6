import type { ObjectMeta } from "@paddock/kube/objects";

/** Quantities by resource, as they are written in an object. */
export type Quantities = Readonly<Record<string, string | number>>;

export interface ScopeExpression {
  readonly scopeName: string;
  readonly operator: string;
  readonly values?: readonly string[];
}

export interface QuotaSpec {
  readonly hard?: Quantities;
  readonly scopes?: readonly string[];
  readonly scopeSelector?: { readonly matchExpressions?: readonly ScopeExpression[] };
}

export interface HrqStatus {
  readonly hard?: Quantities;
  readonly used?: Quantities;
  readonly requestsSummary?: string;
  readonly limitsSummary?: string;
}

export interface Hrq {
  readonly metadata: ObjectMeta;
  readonly spec?: QuotaSpec;
  readonly status?: HrqStatus;
}

export interface ResourceQuota {
  readonly metadata: ObjectMeta;
  readonly spec?: QuotaSpec;
  readonly status?: { readonly hard?: Quantities; readonly used?: Quantities };
}

export interface KeyValue {
  readonly key: string;
  readonly value: string;
}

/** What a namespace passes down to itself and its descendants. */
export interface ManagedMetadata {
  readonly labels?: readonly KeyValue[] | undefined;
  readonly annotations?: readonly KeyValue[] | undefined;
}

export interface HierarchyCondition {
  readonly type: "ActivitiesHalted" | "BadConfiguration";
  readonly status: "True";
  readonly reason: string;
  readonly message: string;
  readonly lastTransitionTime?: string;
}

export interface ConfigurationSpec extends ManagedMetadata {
  readonly parent?: string | undefined;
  readonly allowCascadingDeletion?: boolean | undefined;
}

export interface Configuration {
  readonly metadata: ObjectMeta;
  readonly spec?: ConfigurationSpec;
  readonly status?: {
    readonly children?: readonly string[];
    readonly conditions?: readonly HierarchyCondition[];
  };
}

export type AnchorState = "Missing" | "Ok" | "Conflict" | "Forbidden";

export interface Anchor {
  readonly metadata: ObjectMeta;
  readonly spec?: ManagedMetadata;
  readonly status?: { readonly status?: AnchorState };
}

export interface Namespace {
  readonly metadata: ObjectMeta;
}
