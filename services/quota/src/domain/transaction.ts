import type { Caller } from "@paddock/runtime/cause";
import type { Ledger } from "./ledger.ts";
import type { Claim, DenialRecord, Percent, QuotaRow } from "./rows.ts";

export type LedgerEvent =
  | { entity: "quota"; verb: "created" | "updated" | "deleted"; quota: QuotaRow }
  | {
      entity: "threshold";
      verb: "reached" | "cleared";
      quota: QuotaRow;
      resource: string;
      percent: Percent;
    }
  | {
      entity: "namespace";
      verb: "created" | "moved" | "deleted";
      namespace: string;
      parent: string | undefined;
      oldParent?: string | undefined;
    }
  | { entity: "claim"; verb: "granted" | "released" | "expired"; claim: Claim }
  | { entity: "denial"; verb: "enforced" | "audited"; denial: DenialRecord };

/** One decision's view of the world, and all that it may do beyond changing the ledger. */
export interface Transaction {
  readonly ledger: Ledger;
  readonly nowMs: number;
  readonly caller: Caller;
  /** The namespaces whose usage, limits or children the decision changed, for `settle`. */
  readonly touched: Set<string>;
  emit(event: LedgerEvent): void;
}
