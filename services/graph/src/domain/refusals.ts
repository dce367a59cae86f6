import { Refusal } from "@paddock/runtime/refusal";

export type Reason =
  | "DEPENDENCY_CYCLE"
  | "DUPLICATE_OBJECT"
  | "EMPTY_SET"
  | "INPUT_TOO_LARGE"
  | "INVALID_OBJECT"
  | "INVENTORY_FULL"
  | "MISSING_DEPENDENCY"
  | "QUEUE_FULL"
  | "RUN_NOT_FOUND"
  | "SET_NOT_FOUND";

export type Refused = Refusal<Reason>;

export function refuse(reason: Reason, message: string, details?: Record<string, string>): Refused {
  return new Refusal(reason, message, details);
}

export function isRefused(outcome: unknown): outcome is Refused {
  return outcome instanceof Refusal;
}

export function runNotFound(id: string): Refused {
  const message = `there is no run "${id}": it may be older than --graph-history keeps`;
  return refuse("RUN_NOT_FOUND", message, { run: id });
}

export function setNotFound(name: string): Refused {
  const message = `there is no set "${name}": \`paddock graph list\` lists them`;
  return refuse("SET_NOT_FOUND", message, { set: name });
}
