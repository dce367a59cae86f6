import { type Refusal, refusals } from "@paddock/runtime/refusal";

export type Reason =
  | "ALREADY_EXISTS"
  | "ETAG_MISMATCH"
  | "IMPORT_CONFLICT"
  | "INVALID_FIELD"
  | "LEASE_ENDED"
  | "LEASE_NOT_FOUND"
  | "LEASE_NOT_HELD"
  | "LIMIT_EXCEEDED"
  | "MANAGED_BY_CONFIG"
  | "MANAGED_BY_PADDOCK"
  | "NAMESPACE_REQUIRED"
  | "NOT_OWNER"
  | "NOT_QUARANTINED"
  | "OWNER_MISMATCH"
  | "QUEUE_FULL"
  | "RECLAIM_REFUSED"
  | "RECOVERING"
  | "RESOURCE_HELD"
  | "RESOURCE_NOT_FOUND"
  | "RESOURCES_BUSY"
  | "STANDBY"
  | "STATE_MISMATCH"
  | "TTL_TOO_LONG"
  | "TYPE_NOT_FOUND"
  | "UNSATISFIABLE";

export type Refused = Refusal<Reason>;

export const { refuse, isRefused } = refusals<Reason>();

export function badField(field: string, problem: string): Refused {
  return refuse("INVALID_FIELD", `${field}: ${problem}`, { field });
}

export function typeNotFound(type: string): Refused {
  const message = `there is no resource type "${type}": \`paddock lease status\` lists the types`;
  return refuse("TYPE_NOT_FOUND", message, { type });
}

export function resourceNotFound(name: string): Refused {
  const message = `there is no resource "${name}": \`paddock lease resources\` lists them`;
  return refuse("RESOURCE_NOT_FOUND", message, { resource: name });
}

export function leaseNotFound(id: string): Refused {
  const message = `there is no lease "${id}": \`paddock lease list\` lists the live ones`;
  return refuse("LEASE_NOT_FOUND", message, { lease: id });
}

export function leaseLost(id: string): Refused {
  const message = `there is no lease "${id}" in the backup that leasing was restored from: if it is still held, reclaim it with its receipt`;
  return refuse("LEASE_NOT_FOUND", message, { lease: id });
}

export const ON_STANDBY = refuse(
  "STANDBY",
  "leasing is on standby, and changes nothing until `paddock lease import` has run",
);
