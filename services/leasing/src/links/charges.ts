import type { CallOptions, QuotaClient } from "@paddock/client";
import { claimCalls, ClaimKeeper, type Intent, type Outcome } from "@paddock/links";
import type { Runtime } from "@paddock/runtime";
import { CLAIM_OWNERS } from "@paddock/runtime/names";
import type { Term } from "@paddock/store";
import { chargeOf, noteCharge } from "../domain/charges.ts";
import type { Fleet } from "../domain/fleet.ts";
import { type LiveLease, needsCharge, queueOrder } from "../domain/lease.ts";
import { blockWaiter } from "../domain/offers.ts";
import type { Transaction } from "../domain/transaction.ts";
import type { LeasingStore } from "../store/leasing-store.ts";
import { sparingUnknown } from "./recovery.ts";
import { RefusedCharges } from "./refused-charges.ts";

/** Named after its lease. */
interface Charge {
  readonly name: string;
  readonly namespace: string;
  readonly amounts: Record<string, string>;
  /** Its lease is granted, so a quota that was restored without it must take it as it is. */
  readonly held: boolean;
}

/** Keeps one claim in quota for each live lease that has a namespace, while this replica leads. */
export async function keepCharges(
  { log }: Runtime,
  store: LeasingStore,
  quota: QuotaClient,
  { term, signal }: Term,
): Promise<void> {
  const { fleet } = store;
  const calls = sparingUnknown(
    claimCalls<Charge>(quota, CLAIM_OWNERS.leasing),
    store,
    (known, id) => intentsOf(known, [id]).length > 0,
  );
  const refused = new RefusedCharges(fleet, (id) => keeper.stir(id));

  /** One that was refused is first tried as a dry run, which adds nothing to quota's denials. */
  async function put(charges: readonly Charge[], options: CallOptions) {
    const again = charges.filter(({ name }) => refused.has(name));
    const trial = { owner: CLAIM_OWNERS.leasing, claims: again, validateOnly: true };
    const tried = again.length > 0 ? (await quota.putClaims(trial, options)).results : [];
    const stillRefused = new Map(
      tried.filter((each) => !each.granted).map((each) => [each.claim?.name, each]),
    );
    const hopeful = charges.filter(({ name }) => !stillRefused.has(name));
    const answers = hopeful.length > 0 ? [...(await calls.put(hopeful, options))] : [];
    return charges.map(
      ({ name }) => stillRefused.get(name) ?? answers.shift() ?? { granted: false },
    );
  }

  async function record(outcomes: readonly Outcome<Charge>[]): Promise<void> {
    await store.maintain((tx) => outcomes.forEach((each) => note(tx, each)), { term });
    for (const { claim, granted, answered } of outcomes) {
      if (granted && refused.delete(claim.name)) refused.retry();
      // A request that ended during the call would never be taken out again.
      else if (!granted && answered && fleet.leases.get(claim.name)) refused.add(claim.name);
    }
  }

  const keeper: ClaimKeeper<Charge> = new ClaimKeeper<Charge>({
    neighbour: "quota",
    log,
    calls: { ...calls, put },
    intents: {
      names: () =>
        store.read(() => [...fleet.leases.values()].filter(isCharged).map(({ id }) => id)),
      read: (ids) => store.read(() => intentsOf(fleet, ids)),
      record,
    },
  });

  const unsubscribe = store.onChange(fleet.leases, (id, lease) => {
    if (lease?.phase === "waiting" && needsCharge(lease) && !lease.blocker) keeper.stir(id);
    if (lease?.phase === "held" && isCharged(lease) && !keeper.mayHold(id)) keeper.stir(id);
    if (lease) return;
    refused.delete(id);
    if (!keeper.mayHold(id)) return;
    keeper.stir(id);
    // In the round that releases, so that a newcomer cannot take the room from those who waited.
    refused.retry();
  });
  try {
    await Promise.all([keeper.run(signal), refused.retryOnNews(quota, signal)]);
  } finally {
    unsubscribe();
  }
}

function isCharged(lease: LiveLease | undefined): lease is LiveLease {
  return lease?.namespace !== undefined;
}

function intentsOf(fleet: Fleet, ids: readonly string[]): Intent<Charge>[] {
  const leases = ids.map((id) => fleet.leases.get(id)).filter(isCharged);
  const waiters = leases
    .filter((lease) => lease.phase === "waiting")
    // During a recovery, the room that is left may be a holder's who has yet to reclaim.
    .filter((waiter) => !fleet.recovery || !needsCharge(waiter))
    .toSorted(queueOrder);
  const holders = leases.filter((lease) => lease.phase === "held");
  return [
    ...holders.map((lease) => ({ claim: claimOf(lease), settled: true })),
    ...waiters.map((lease) => ({
      claim: claimOf(lease),
      settled: !needsCharge(lease),
      trace: lease.trace,
    })),
  ];
}

function claimOf(lease: LiveLease): Charge {
  const amounts: Record<string, string> = {};
  for (const [key, count] of chargeOf(lease)) amounts[key] = String(count);
  return {
    name: lease.id,
    namespace: lease.namespace ?? "",
    amounts,
    held: lease.phase === "held",
  };
}

function note(tx: Transaction, { claim, granted, blocker }: Outcome<Charge>): void {
  const lease = tx.fleet.leases.get(claim.name);
  if (lease?.phase !== "waiting" || !needsCharge(lease)) return;
  if (granted) noteCharge(tx, lease);
  else if (blocker) blockWaiter(tx, lease, blocker);
}
