// A backup knows of no later grant, so after a restore the fleet stands still while holders speak up.
import type { Blocker, Cause } from "@paddock/runtime/cause";
import type { Fleet } from "./fleet.ts";
import { type HeldLease, isOwnLease } from "./lease.ts";
import { refuse, type Refused } from "./refusals.ts";
import type { UserData } from "./resource.ts";
import type { Transaction } from "./transaction.ts";

export interface Recovery {
  readonly backupAtMs: number;
  /** Each grant that the backup knows of has this fencing token or a lower one. */
  readonly lastToken: number;
  readonly restoredAtMs: number;
  /** Holders have been able to call since then. */
  readonly servingSinceMs: number;
  readonly endsAtMs: number;
}

/** What has been heard about one resource since the restore. */
export interface Reclaim {
  readonly resource: string;
  /** The latest grant whose holder has renewed, reclaimed or released it. */
  readonly confirmed?: { readonly token: number; readonly owner: string };
  /** The token of the latest grant that a receipt has shown. Only a later receipt outranks it. */
  readonly provenToken?: number;
  /** A Boskos client that gets it unless the holder whom the backup remembers speaks up. */
  readonly contender?: Hearsay;
}

/** A Boskos client's word that it holds a resource, which is all that such a client can offer. */
export interface Hearsay {
  readonly owner: string;
  readonly state: string;
  readonly namespace: string | undefined;
  /** A patch, as its updates would have made. */
  readonly userData: UserData;
  readonly cause: Cause;
}

export function recoveryBlocker({ endsAtMs }: Recovery): Blocker {
  const until = `${new Date(endsAtMs).toISOString().slice(0, -5)}Z`;
  const message = `leasing was restored from a backup, and holders have until ${until} to reclaim`;
  return { reason: "RECOVERING", message, ref: "" };
}

export function recovering(recovery: Recovery): Refused {
  const { message } = recoveryBlocker(recovery);
  return refuse("RECOVERING", `${message}: wait, or run \`paddock lease finish-recovery\``);
}

export function checkRecovered({ recovery }: Fleet): Refused | undefined {
  return recovery && recovering(recovery);
}

/** Notes that a lease's holder has been heard from. Outside a recovery that is no news. */
export function confirm({ fleet }: Transaction, lease: HeldLease): void {
  if (!fleet.recovery || isOwnLease(lease) || isConfirmed(fleet, lease)) return;
  const confirmed = { token: lease.token, owner: lease.owner };
  for (const { name } of lease.resources) {
    const provenToken = fleet.reclaims.get(name)?.provenToken;
    fleet.reclaims.put({ resource: name, confirmed, provenToken });
  }
}

export function isConfirmed(fleet: Fleet, { source, resources, token }: HeldLease): boolean {
  if (source.kind !== "needs") {
    return resources.every(({ name }) => fleet.reclaims.get(name)?.confirmed?.token === token);
  }
  const onParent = fleet.leaseOn(fleet.resource(source.parent));
  return onParent !== undefined && isConfirmed(fleet, onParent);
}
