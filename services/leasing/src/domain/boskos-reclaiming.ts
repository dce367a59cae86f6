// A Boskos client keeps no receipt, so during a recovery its heartbeat or release stands for one.
import { releaseOne } from "./ending.ts";
import { newRequest } from "./granting.ts";
import type { HeldLease } from "./lease.ts";
import type { Reach } from "./reach.ts";
import { canMakeAgain, regrant, setAside } from "./reclaiming.ts";
import { type Hearsay, isConfirmed } from "./recovery.ts";
import { isRefused } from "./refusals.ts";
import type { UserData } from "./resource.ts";
import { STATE, takenFromOf } from "./states.ts";
import type { Transaction } from "./transaction.ts";
import { mergeUserData, patchUserData } from "./user-data.ts";

export interface Claimant {
  readonly name: string;
  /** Known from the name even if the resource was made after the backup. */
  readonly type: string;
  readonly owner: string;
  readonly namespace: string | undefined;
  /** The holders that it displaces at once. */
  readonly reach: Reach;
  /** Whether it displaces any other who stays silent until the recovery ends. */
  readonly contends: boolean;
}

/** Whether the heartbeat was accepted. */
export function reclaimByUpdate(
  tx: Transaction,
  claimant: Claimant,
  state: string,
  patch: UserData,
): boolean {
  const { name, type, owner, namespace } = claimant;
  const standing = standingOf(tx, claimant);
  const earlier = tx.fleet.reclaims.get(name);
  const userData = { ...(standing === "contends" && earlier?.contender?.userData), ...patch };
  if (!standing || isRefused(mergeUserData({}, userData))) return false;
  const hearsay = { owner, state, namespace, userData, cause: tx.cause };
  if (standing === "takes") takeOnWord(tx, name, hearsay, type);
  else tx.fleet.reclaims.put({ ...earlier, resource: name, contender: hearsay });
  return true;
}

/** Whether the release was accepted. */
export function reclaimByRelease(tx: Transaction, claimant: Claimant, dest: string): boolean {
  const { name, type, owner, namespace } = claimant;
  const standing = standingOf(tx, claimant);
  if (standing === "takes") {
    const hearsay = { owner, state: STATE.busy, namespace, userData: {}, cause: tx.cause };
    releaseOne(tx, takeOnWord(tx, name, hearsay, type), name, dest);
  } else if (standing === "contends") {
    // The resource goes to its return state when the silent holder's lease ends.
    tx.fleet.reclaims.put({ ...tx.fleet.reclaims.get(name), resource: name, contender: undefined });
  }
  return standing !== undefined;
}

/** The lease has a new id and token, which a Boskos client never sees. */
export function takeOnWord(
  tx: Transaction,
  name: string,
  { owner, state, namespace, userData, cause }: Hearsay,
  type = tx.fleet.resource(name).type,
): HeldLease {
  const asked = newRequest(tx, {
    source: { kind: "boskos" },
    owner,
    clauses: [{ type, name, count: 1 }],
    state: takenFromOf(state),
    heldState: state,
    priority: 0,
    namespace,
  });
  const request = { ...asked, caller: cause.caller };
  const lease = regrant(tx, request, [setAside(tx, request, { name, type })], { cause });
  // What would be too large is left as the backup had it.
  patchUserData(tx, tx.fleet.resource(name), userData);
  return lease;
}

function standingOf(
  { fleet, cause }: Transaction,
  { name, type, owner, namespace, reach, contends }: Claimant,
): "takes" | "contends" | undefined {
  if (!fleet.recovery) return undefined;
  if (namespace === undefined && fleet.policy(type).requireNamespace) return undefined;
  const resource = fleet.resources.get(name);
  if (!resource) return canMakeAgain(fleet, type) ? "takes" : undefined;

  const { confirmed, contender } = fleet.reclaims.get(name) ?? {};
  const lease = fleet.leaseOn(resource);
  // A heartbeat can trail its own release, or a revocation.
  if (!lease) return confirmed?.owner === owner ? undefined : "takes";
  if (isConfirmed(fleet, lease)) return undefined;
  if (lease.source.kind === "step" || reach(lease)) return "takes";
  const isFirst =
    !contender || (contender.owner === owner && contender.cause.caller.name === cause.caller.name);
  return contends && isFirst ? "contends" : undefined;
}
