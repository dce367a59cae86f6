import { type Refusal, refusals } from "@paddock/runtime/refusal";

export type Reason =
  | "AMBIGUOUS_REQUEST"
  | "ASSIGNMENT_LOST"
  | "BUDGET_NOT_FOUND"
  | "ETAG_MISMATCH"
  | "HOLD_NOT_FOUND"
  | "INVALID_BUNDLE"
  | "LIMIT_EXCEEDED"
  | "MANAGED_BY_CONFIG"
  | "NODE_NOT_DRAINED"
  | "NODE_NOT_FOUND"
  | "NOT_OWNER"
  | "NO_NODES_SELECTED"
  | "NO_ROOM_LEFT"
  | "REQUEST_ENDED"
  | "REQUEST_NOT_FOUND"
  | "SELF_APPROVAL"
  | "WORK_UNDER_WAY";

export type Refused = Refusal<Reason>;

export const { refuse, isRefused } = refusals<Reason>();

export function requestNotFound(id: string): Refused {
  const message = `there is no request "${id}": \`paddock maintenance list\` lists them`;
  return refuse("REQUEST_NOT_FOUND", message, { request: id });
}

export function requestEnded(id: string, how: string): Refused {
  return refuse("REQUEST_ENDED", `request ${id} ${how}: make a new one`, { request: id });
}

export function nodeNotFound([node = "", ...others]: readonly string[]): Refused {
  const more = others.length > 0 ? `, nor ${others.length} more of those named` : "";
  const message = `the cluster has no node "${node}"${more}: \`kubectl get nodes\` lists them`;
  return refuse("NODE_NOT_FOUND", message, { node });
}
