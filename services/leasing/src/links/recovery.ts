import type { ClaimCalls } from "@paddock/links";
import { Scope } from "@paddock/runtime/scope";
import type { Term } from "@paddock/store";
import type { Fleet } from "../domain/fleet.ts";
import type { LeasingStore } from "../store/leasing-store.ts";

/**
 * Keeps a keeper from finding, and so from releasing, the claims that it has no intent for while
 * their leases may yet be reclaimed.
 */
export function sparingUnknown<Claim extends { readonly name: string }>(
  calls: ClaimCalls<Claim>,
  store: LeasingStore,
  isKnown: (fleet: Fleet, name: string) => boolean,
): ClaimCalls<Claim> {
  return {
    ...calls,
    async *list(options) {
      const listed: { name: string }[] = [];
      for await (const { name } of calls.list(options)) listed.push({ name });
      yield* await store.read((fleet) =>
        fleet.recovery ? listed.filter(({ name }) => isKnown(fleet, name)) : listed,
      );
    },
  };
}

/** Starts a keeper afresh when a recovery ends, so that it settles up at once. */
export async function againOnceRecovered(
  store: LeasingStore,
  { term, signal }: Term,
  keep: (term: Term) => Promise<void>,
): Promise<void> {
  const recovered = new Scope(signal);
  const unsubscribe = store.onChange(
    store.fleet.recoveryTable,
    (_, row) => row ?? recovered.abort(),
  );
  try {
    if (!signal.aborted) await keep({ term, signal: recovered.signal });
  } finally {
    unsubscribe();
    recovered.detach();
  }
  if (!signal.aborted) await keep({ term, signal });
}
