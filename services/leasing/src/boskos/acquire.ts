import { randomUUID } from "node:crypto";
import { isAuthenticated, systemClock, Wakeup } from "@paddock/runtime";
import { authorizeRequest } from "../access/requests.ts";
import { needsNeighbour, poll } from "../domain/boskos.ts";
import { namespaceOf } from "../domain/charges.ts";
import type { Fleet } from "../domain/fleet.ts";
import { release } from "../domain/holding.ts";
import { ANSWER_WAIT_MS, awaitsAnswer, type HeldLease, type LiveLease } from "../domain/lease.ts";
import { isRefused, refuse, type Refused } from "../domain/refusals.ts";
import type { Resource } from "../domain/resource.ts";
import type { LeasingStore } from "../store/leasing-store.ts";
import type { Client } from "./holding.ts";

type Asking = Parameters<typeof poll>[1];

export interface Granted {
  readonly lease: HeldLease;
  readonly resource: Resource;
  /** False for a repeated request, which gets its earlier grant. */
  readonly isNew: boolean;
}

/**
 * One `/acquire`. Undefined if nothing is free. A charge or a pin takes a call to a neighbour, which
 * it waits for, since a client that sends no request id never comes back for its place.
 */
export async function acquireOnce(
  store: LeasingStore,
  asking: Asking,
  { principal, cause }: Client,
): Promise<Granted | Refused | undefined> {
  // Anyone can give any owner, so the config's map is a permission only for those who can have none.
  const chargedIn = (fleet: Fleet): string | undefined =>
    isAuthenticated(cause.caller) ? namespaceOf(fleet, asking.type, asking.owner) : undefined;
  const namespace = chargedIn(store.fleet);
  await authorizeRequest(principal, store, { state: asking.state, priority: 0, namespace });

  let { requestId } = asking;
  let firstNewToken = 0;
  let deadlineMs: number | undefined;
  for (;;) {
    const outcome = await store.decideAndRead(
      cause,
      (tx) => {
        if (chargedIn(tx.fleet) !== namespace)
          return refuse("RESOURCES_BUSY", "the config changed");
        firstNewToken = tx.nextNumber();
        if (!requestId && needsNeighbour(tx.fleet, asking.type, asking.owner))
          requestId = randomUUID();
        return poll(tx, requestId === asking.requestId ? asking : { ...asking, requestId });
      },
      (lease, fleet) => {
        const [held] = lease.phase === "held" ? lease.resources : [];
        if (lease.phase === "waiting" || !held) return lease;
        return { lease, resource: fleet.resource(held.name), isNew: lease.token >= firstNewToken };
      },
    );
    if (isRefused(outcome) || "resource" in outcome) return outcome;

    deadlineMs ??= systemClock.now() + ANSWER_WAIT_MS;
    const pending = isUnanswered(outcome) && !store.fleet.recovery;
    if (pending && (await untilAnswered(store, outcome.id, deadlineMs))) continue;
    if (!asking.requestId) await store.decide(cause, (tx) => release(tx, outcome.id));
    return undefined;
  }
}

function isUnanswered(lease: LiveLease | undefined): boolean {
  return lease?.phase === "waiting" && awaitsAnswer(lease);
}

/** False if the time ran out, or the request has ended. */
async function untilAnswered(
  store: LeasingStore,
  id: string,
  deadlineMs: number,
): Promise<boolean> {
  const { fleet } = store;
  const over = AbortSignal.timeout(Math.max(0, deadlineMs - systemClock.now()));
  const changed = new Wakeup(systemClock);
  const unsubscribe = store.onChange(fleet.leases, (each) => each === id && changed.ring());
  try {
    while (!over.aborted) {
      const lease = await store.read(() => fleet.leases.get(id));
      if (!isUnanswered(lease)) return lease !== undefined && systemClock.now() < deadlineMs;
      await changed.wait(over);
    }
    return false;
  } finally {
    unsubscribe();
  }
}
