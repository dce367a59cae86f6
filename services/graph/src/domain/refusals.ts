import { type Refusal, refusals } from "@paddock/runtime/refusal";

export type Reason =
  | "DEPENDENCY_CYCLE"
  | "DUPLICATE_OBJECT"
  | "EMPTY_SET"
  | "REQUEST_TOO_LARGE"
  | "INVALID_OBJECT"
  | "LIMIT_EXCEEDED"
  | "MISSING_DEPENDENCY"
  | "NOT_OWNER"
  | "QUEUE_FULL"
  | "RUN_AS_DENIED"
  | "RUN_NOT_FOUND"
  | "SET_NOT_FOUND"
  | "VERTEX_NOT_FOUND";

export type Refused = Refusal<Reason>;

export const { refuse, isRefused } = refusals<Reason>();

export function runNotFound(id: string): Refused {
  const message = `there is no run "${id}": it may be older than --graph-history keeps`;
  return refuse("RUN_NOT_FOUND", message, { run: id });
}

export function setNotFound(name: string): Refused {
  const message = `there is no set "${name}": \`paddock graph list\` lists them`;
  return refuse("SET_NOT_FOUND", message, { set: name });
}
