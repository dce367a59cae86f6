import { QuotaEvent } from "@paddock/api/quota";
import type { NewEvent } from "@paddock/events";
import type { Cause } from "@paddock/runtime/cause";
import type { Ledger } from "../domain/ledger.ts";
import { quotaKey } from "../domain/rows.ts";
import type { LedgerEvent } from "../domain/transaction.ts";
import type { LoggedDenial } from "../store/denials.ts";
import { claimMessage, denialMessage, quotaMessage } from "./messages.ts";

interface Described {
  readonly subject: string;
  readonly fields: Partial<QuotaEvent>;
}

export function describeEvent(
  ledger: Ledger,
  event: Exclude<LedgerEvent, { entity: "denial" }>,
): Described {
  if (event.entity === "claim") {
    const { claim } = event;
    return { subject: `${claim.owner}/${claim.name}`, fields: { claim: claimMessage(claim) } };
  }
  if (event.entity === "edit") {
    const edit = { quota: "", parent: "", ...event.edit };
    return { subject: edit.namespace, fields: { edit } };
  }
  if (event.entity === "namespace") {
    const { namespace, parent = "", oldParent = "" } = event;
    return { subject: namespace, fields: { placement: { namespace, parent, oldParent } } };
  }
  const quota = quotaMessage(ledger, event.quota);
  const threshold =
    event.entity === "threshold" ? { resource: event.resource, percent: event.percent } : undefined;
  return { subject: quotaKey(quota), fields: { quota, threshold } };
}

export function describeDenial(logged: LoggedDenial): Described {
  return { subject: logged.denial.namespace, fields: { denial: denialMessage(logged) } };
}

export function encodeEvent(
  { entity, verb }: LedgerEvent,
  { subject, fields }: Described,
  { caller, trace }: Cause,
): NewEvent {
  const { quota, threshold, placement, claim, denial, edit } = fields;
  const body = { caller, quota, threshold, placement, claim, denial, edit, truncated: false };
  const type = `paddock.quota.v1.${entity}.${verb}`;
  return { type, subject, body: QuotaEvent.toJSON(body), trace };
}
