import { type Refusal, refusals } from "@paddock/runtime/refusal";
import { NOT_SYNCED } from "./judging.ts";

export type Reason = "NOT_OWNER" | "NAMESPACE_NOT_FOUND" | "NOT_SYNCED" | "QUOTA_NOT_FOUND";

export type Refused = Refusal<Reason>;

export const { refuse } = refusals<Reason>();

export const UNSYNCED = refuse("NOT_SYNCED", `${NOT_SYNCED}: try again in a moment`);

export function namespaceNotFound(namespace: string): Refused {
  const message = `there is no namespace "${namespace}", or it is excluded from quota: \`paddock quota tree\` lists the trees`;
  return refuse("NAMESPACE_NOT_FOUND", message, { namespace });
}

export function quotaNotFound(namespace: string, name: string): Refused {
  const message = `namespace "${namespace}" has no quota "${name}": \`paddock quota describe ${namespace}\` lists its quotas`;
  return refuse("QUOTA_NOT_FOUND", message, { namespace, quota: name });
}
