import { ApiError, type StatusName } from "./errors.ts";
import { Refusal } from "./refusal.ts";

/** Makes a service's one function from a decision's outcome to a result, or a thrown ApiError. */
export function refusalMapper<Reason extends string>(
  statuses: Readonly<Record<Reason, StatusName>>,
): <T>(outcome: T | Refusal<Reason>) => T {
  const isRefusal = (outcome: unknown): outcome is Refusal<Reason> => outcome instanceof Refusal;
  return (outcome) => {
    if (!isRefusal(outcome)) return outcome;
    const { reason, message, details } = outcome;
    throw new ApiError(statuses[reason], reason, message, details);
  };
}
