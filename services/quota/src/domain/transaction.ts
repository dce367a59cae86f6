import type { Caller } from "@paddock/runtime/cause";
import type { Ledger } from "./ledger.ts";
import type { Claim, DenialRecord, Percent, QuotaRow } from "./rows.ts";

/** A call's write to the cluster. The ledger hears of the change itself only as Paddock's. */
export interface Edit {
  readonly method: string;
  readonly namespace: string;
  readonly quota?: string;
  readonly parent?: string;
}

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
  | { entity: "edit"; verb: "written"; edit: Edit }
  | { entity: "denial"; verb: "enforced" | "audited"; denial: DenialRecord };

/** One decision's view of the world, and all that it may do beyond changing the ledger. */
export interface Transaction {
  readonly ledger: Ledger;
  readonly nowMs: number;
  readonly caller: Caller;
  /** The ledger came from a backup, and may lack claims that their owners hold. */
  readonly recovering?: boolean;
  /** The namespaces whose usage, limits or children the decision changed, for `settle`. */
  readonly touched: Set<string>;
  emit(event: LedgerEvent): void;
}
