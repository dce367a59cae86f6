import type { ObjectTarget } from "../checks/types.ts";
import type { JsonTemplate } from "../template/json.ts";

export interface Trigger {
  readonly name: string;
  readonly type: string;
  readonly action: Action;
}

export type Action = NodeEdit | Eviction | ObjectPatch;

/** A change to the Node's metadata. An undefined value removes the key. */
export type NodeEdit =
  | {
      readonly kind: "label" | "annotation";
      readonly key: string;
      readonly value: string | undefined;
    }
  | { readonly kind: "finalizer"; readonly key: string; readonly remove: boolean };

export type Eviction =
  | { readonly kind: "cordon" }
  | { readonly kind: "uncordon" }
  /** `force` deletes pods that are still terminating after their grace. */
  | { readonly kind: "drain"; readonly force: boolean };

/** A patch to any object. It may be sent more than once. */
export interface ObjectPatch {
  readonly kind: "patch";
  readonly target: ObjectTarget;
  readonly subresource?: string | undefined;
  readonly patchType: "merge" | "strategic" | "json";
  readonly body: JsonTemplate;
}
