import type { Quota } from "@paddock/api/quota";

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
