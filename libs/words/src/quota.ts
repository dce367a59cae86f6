import type { Namespace, Quota, Violation } from "@paddock/api/quota";

const STATES: Partial<Record<Quota["state"], string>> = {
  QUOTA_STATE_COUNTING: "counting",
  QUOTA_STATE_RETAINED: "deleted, but still binds",
};

/** Its name, and whatever keeps it from simply limiting everything. */
export function titleOf({ name, scopes, scopeSelector, audit, state }: Quota): string {
  const selected = scopeSelector.map(({ scopeName, operator, values }) =>
    [scopeName, operator, values.join(",")].join(" ").trim(),
  );
  const remarks = [...scopes, ...selected, audit && "audit", STATES[state]].filter(Boolean);
  return remarks.length === 0 ? name : `${name} (${remarks.join("; ")})`;
}

/** What keeps a namespace from simply being in its tree. */
export function remarkOn({ state, wantedParent }: Namespace): string | undefined {
  if (state === "NAMESPACE_STATE_DELETED") return "deleted";
  if (wantedParent !== "") return `cannot be under ${wantedParent}`;
  return state === "NAMESPACE_STATE_COUNTING" ? "counting" : undefined;
}

export function describeViolation({ excesses, message }: Violation): string {
  const each = excesses.map(
    ({ resource, requested, used, hard }) =>
      `${resource}: ${requested} more, with ${used} of ${hard} used`,
  );
  return each.join("; ") || message;
}
