// `/update` and `/release`, which name a resource and an owner.
import { isAnonymous, isAuthenticated, type Principal } from "@paddock/runtime";
import type { Cause } from "@paddock/runtime/cause";
import { asHolder, reachOf } from "../access/holders.ts";
import { authorizeCharge } from "../access/requests.ts";
import { type Claimant, reclaimByRelease, reclaimByUpdate } from "../domain/boskos-reclaiming.ts";
import { releaseByName, updateByName } from "../domain/boskos.ts";
import { namespaceOf } from "../domain/charges.ts";
import type { Reach } from "../domain/reach.ts";
import type { Refused } from "../domain/refusals.ts";
import type { UserData } from "../domain/resource.ts";
import type { Transaction } from "../domain/transaction.ts";
import type { LeasingStore } from "../store/leasing-store.ts";
import { BOSKOS_ROUTES } from "./route-table.ts";

export interface Client {
  readonly principal: Principal;
  readonly cause: Cause;
}

export interface Asked {
  readonly name: string;
  readonly owner: string;
  readonly state: string;
}

export function updateResource(
  store: LeasingStore,
  client: Client,
  asked: Asked,
  patch: UserData,
): Promise<Refused | undefined> {
  return onHeld(store, client, asked, {
    act: (tx, reach) => updateByName(tx, asked, patch, reach),
    reclaim: (tx, claimant) => reclaimByUpdate(tx, claimant, asked.state, patch),
  });
}

export function releaseResource(
  store: LeasingStore,
  client: Client,
  asked: Asked,
): Promise<Refused | undefined> {
  return onHeld(store, client, asked, {
    act: (tx, reach) => releaseByName(tx, asked, reach),
    reclaim: (tx, claimant) => reclaimByRelease(tx, claimant, asked.state),
  });
}

interface Action {
  readonly act: (tx: Transaction, reach: Reach) => Refused | undefined;
  /** If that was refused during a recovery. */
  readonly reclaim: (tx: Transaction, claimant: Claimant) => boolean;
}

async function onHeld(
  store: LeasingStore,
  { principal, cause }: Client,
  { name, owner }: Asked,
  { act, reclaim }: Action,
): Promise<Refused | undefined> {
  const own = reachOf(principal.caller);
  // One that was imported, or granted with no credentials, is known by its owner alone.
  const reach: Reach = (lease) =>
    own(lease) || (lease.source.kind === "boskos" && !isAuthenticated(lease.caller));
  const attempt = (within: Reach) => store.decide(cause, (tx) => act(tx, within));
  const refusal = await asHolder(principal, attempt, reach);
  if (!refusal || !store.fleet.recovery || refusal.reason === "INVALID_FIELD") return refusal;

  const found = await store.read((fleet) => {
    const type =
      fleet.resources.get(name)?.type ??
      fleet.typeNames().find((each) => store.seal.isNameOf(each, name));
    return type === undefined ? undefined : { type, namespace: namespaceOf(fleet, type, owner) };
  });
  if (!found) return refusal;
  // It needs all that acquiring the resource did.
  const contends = !isAnonymous(principal.caller);
  await principal.require(BOSKOS_ROUTES["/acquire"].permission);
  if (contends && found.namespace !== undefined) await authorizeCharge(principal, found.namespace);
  const claimant = { name, owner, reach, contends, ...found };
  return (await store.decide(cause, (tx) => reclaim(tx, claimant))) === true ? undefined : refusal;
}
