import { sameJson } from "@paddock/kube/json";
import { subtractToZero } from "@paddock/resources";
import { MOST_CLAIMS, noRoomFor } from "@paddock/runtime/limits";
import { enforce, exceeded, holdsUp, type Pending } from "./judging.ts";
import { awaitingClaims, binds } from "./recovery.ts";
import { type Refused, UNSYNCED } from "./refusals.ts";
import { usageOf } from "./resources.ts";
import { type Amounts, type Claim, claimKey, type QuotaRow, type Violation } from "./rows.ts";
import { isScoped } from "./scopes.ts";
import type { Transaction } from "./transaction.ts";

const EXPIRIES_PER_BATCH = 1000;

export interface ClaimRequest {
  readonly name: string;
  readonly namespace: string;
  readonly amounts: Amounts;
  readonly ttlMs?: number | undefined;
  /** Its owner was granted it before, and acts on it. */
  readonly held?: boolean;
}

export interface ClaimResult {
  readonly claim: Claim;
  readonly granted: boolean;
  readonly pending?: Pending | undefined;
  readonly violation?: Violation | undefined;
}

export function putClaims(
  tx: Transaction,
  owner: string,
  requests: readonly ClaimRequest[],
): ClaimResult[] | Refused {
  if (!tx.ledger.synced) return UNSYNCED;
  return requests.map((request) => putClaim(tx, owner, request));
}

export function releaseClaims(tx: Transaction, owner: string, names: readonly string[]): void {
  for (const name of names) {
    const claim = tx.ledger.claims.get(claimKey({ owner, name }));
    if (claim) end(tx, claim, "released");
  }
}

export function expireClaims(tx: Transaction): void {
  for (let left = EXPIRIES_PER_BATCH; left > 0; left--) {
    const claim = tx.ledger.claimsByExpiry.first();
    if (claim?.expiresAtMs === undefined || claim.expiresAtMs > tx.nowMs) return;
    end(tx, claim, "expired");
  }
}

function putClaim(tx: Transaction, owner: string, request: ClaimRequest): ClaimResult {
  const { ledger, nowMs, caller } = tx;
  const { name, namespace, amounts, ttlMs } = request;
  const old = ledger.claims.get(claimKey({ owner, name }));
  const createdAtMs = old?.createdAtMs ?? nowMs;
  const expiresAtMs = ttlMs === undefined ? undefined : nowMs + ttlMs;
  const claim = { owner, name, namespace, amounts, caller, createdAtMs, expiresAtMs };

  const usage = usageOf(amounts);
  const growth = subtractToZero(usage, usageOf(old?.amounts));
  const grows = old?.namespace !== namespace || [...growth.values()].some((milli) => milli > 0n);
  // A holder can always renew or shrink what it has, whatever has become of its namespace.
  const pending = grows ? holdsUp(ledger, namespace, usage) : undefined;
  if (pending) return { claim, granted: false, pending };
  if (!old && ledger.claims.size >= MOST_CLAIMS) {
    const message = noRoomFor("claims", ledger.claims.size + 1, MOST_CLAIMS, "release some");
    return { claim, granted: false, pending: { reason: "TOO_MANY_CLAIMS", message, namespace } };
  }

  const charged = new Set(old && ledger.lineage(old.namespace));
  const growthIn = (quota: QuotaRow) => (charged.has(quota.namespace) ? growth : usage);
  // A limit cannot undo a grant that the backup missed.
  const isResent = tx.recovering && request.held;
  const quotas = isResent ? [] : ledger.quotasOver(namespace).filter((quota) => !isScoped(quota));
  if (tx.recovering && quotas.some((quota) => binds(quota, growthIn(quota)))) {
    return { claim, granted: false, pending: awaitingClaims(namespace) };
  }
  const violations = quotas.flatMap((quota) => exceeded(ledger, quota, growthIn(quota)) ?? []);
  const subject = `claim/${owner}/${name}`;
  const violation = enforce(tx, { namespace, subject, user: caller.name }, violations);
  if (violation) return { claim, granted: false, violation };

  if (!sameJson(old, claim)) ledger.claims.put(claim);
  if (old?.namespace !== namespace || !sameJson(old.amounts, amounts)) {
    tx.emit({ entity: "claim", verb: "granted", claim });
    tx.touched.add(namespace).add(old?.namespace ?? namespace);
  }
  return { claim, granted: true, violation: violations[0] };
}

function end(tx: Transaction, claim: Claim, verb: "released" | "expired"): void {
  tx.ledger.claims.delete(claimKey(claim));
  tx.emit({ entity: "claim", verb, claim });
  tx.touched.add(claim.namespace);
}
