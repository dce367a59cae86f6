import type { UnplacedPod } from "@paddock/capacity-model";
import type { Blocker } from "@paddock/runtime/cause";
import type { Claim, Drain, Subject } from "./rows.ts";

/** A drain that would strand pods. It is kept as demand. */
export interface Shortfall {
  readonly kind: "short";
  readonly subject: Subject & { readonly drain: Drain };
  readonly unplaced: readonly UnplacedPod[];
}

/** What becomes of one claim. `subject` is what to store. */
export type Verdict =
  | { readonly kind: "granted"; readonly subject: Subject; readonly replaces?: Claim | undefined }
  | { readonly kind: "unconfirmed"; readonly subject: Subject }
  | { readonly kind: "refused"; readonly blocker: Blocker }
  | Shortfall;
