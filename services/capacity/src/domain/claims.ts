import { sameJson } from "@paddock/kube/json";
import type { Blocker } from "@paddock/runtime/cause";
import { MOST_CLAIMS, noRoomFor } from "@paddock/runtime/limits";
import { decideDrain, explainShortfall } from "./drains.ts";
import type { Picture } from "./picture.ts";
import { decidePin } from "./pins.ts";
import { isRefused, poolNotFound, type Refused } from "./refusals.ts";
import { nodeOf, pairKey, refOfClaim, type Registry } from "./registry.ts";
import { type Claim, hasLapsed, type Subject } from "./rows.ts";
import type { Transaction } from "./transaction.ts";
import type { Verdict } from "./verdict.ts";

const DEFAULT_TTL_MS = 5 * 60_000;
/** How long a claim that is not granted yet outlasts its last put. */
const PENDING_TTL_MS = 60_000;

export interface ClaimRequest extends Subject {
  readonly name: string;
  readonly ttlMs?: number | undefined;
}

/** With neither a grant nor a blocker, it is an exclusive pin that awaits its taint. */
export interface ClaimResult {
  readonly claim: Claim;
  readonly blocker?: Blocker | undefined;
}

/** Decides each claim in turn, counting those before it. */
export function putClaims(
  tx: Transaction,
  owner: string,
  requests: readonly ClaimRequest[],
): ClaimResult[] | Refused {
  const picture = tx.picture();
  const decided: [Claim, Verdict][] = [];
  for (const { name, ttlMs = DEFAULT_TTL_MS, ...subject } of requests) {
    const earlier = liveClaim(tx, pairKey(owner, name));
    const createdAtMs = earlier?.createdAtMs ?? tx.nowMs;
    const asked = { ...subject, owner, name, createdAtMs, granted: false, cause: tx.cause };
    const verdict = decide(picture, asked, earlier);
    if (isRefused(verdict)) return verdict;
    decided.push([store(tx, asked, verdict, earlier, ttlMs), verdict]);
  }
  // Last, so that one sizing counts the whole batch.
  return decided.map(([claim, verdict]) => {
    if (verdict.kind === "refused") return { claim, blocker: verdict.blocker };
    if (verdict.kind !== "short") return { claim };
    return { claim, blocker: explainShortfall(tx.picture(), verdict) };
  });
}

/** Returns the claims that were there. */
export function releaseClaims(tx: Transaction, owner: string, names: readonly string[]): Claim[] {
  return names.flatMap((name) => {
    const claim = liveClaim(tx, pairKey(owner, name));
    if (claim) dropClaim(tx, claim, "claim.released");
    return claim ?? [];
  });
}

export function lapsedClaims(registry: Registry, nowMs: number): Claim[] {
  return [...registry.claims.values()].filter((claim) => hasLapsed(claim, nowMs));
}

export function expireClaims(tx: Transaction): void {
  for (const claim of lapsedClaims(tx.registry, tx.nowMs)) dropClaim(tx, claim, "claim.expired");
}

/** Grants an exclusive pin whose taint is on, or drops it if `blocker` says why it cannot be. */
export function settlePin(tx: Transaction, asked: Claim, blocker?: Blocker): ClaimResult {
  const claim = liveClaim(tx, pairKey(asked.owner, asked.name));
  if (!claim || !sameJson(claim.pin, asked.pin)) {
    const message = `the pin was withdrawn before node ${nodeOf(asked)} was ready: put it again`;
    const withdrawn = { reason: "CLAIM_CONFLICT", message, ref: `node/${nodeOf(asked)}` };
    return { claim: asked, blocker: blocker ?? withdrawn };
  }
  // A repeat of the call got there first, and its holder may already have started a pod.
  if (claim.granted) return { claim };
  if (blocker) {
    dropClaim(tx, claim, "claim.released");
    return { claim: asked, blocker };
  }
  const granted = { ...claim, granted: true, expiresAtMs: undefined };
  tx.registry.claims.put(granted);
  tx.emit({ type: "claim.granted", claim: granted });
  return { claim: granted };
}

function decide(picture: Picture, asked: Claim, earlier: Claim | undefined): Verdict | Refused {
  const { demand, pin, drain } = asked;
  const refused = (reason: string, message: string, ref: string): Verdict => ({
    kind: "refused",
    blocker: { reason, message, ref },
  });
  if (earlier?.granted && !(earlier.demand && demand)) {
    if (isRepeat(earlier, asked)) return { kind: "granted", subject: earlier };
    const message = `claim "${asked.name}" holds something else: release it, or use another name`;
    return refused("CLAIM_CONFLICT", message, refOfClaim(earlier));
  }
  if (!earlier && picture.registry.claims.size >= MOST_CLAIMS) {
    const message = noRoomFor(
      "claims",
      picture.registry.claims.size + 1,
      MOST_CLAIMS,
      "release some",
    );
    return refused("TOO_MANY_CLAIMS", message, refOfClaim(asked));
  }
  if (pin) return decidePin(picture, pin, earlier);
  if (drain) return decideDrain(picture, drain);
  const pool = demand?.pool ?? "";
  if (picture.entries.has(pool)) return { kind: "granted", subject: asked };
  return refused("POOL_NOT_FOUND", poolNotFound(pool).message, `pool/${pool}`);
}

function isRepeat({ pin: held, drain }: Claim, asked: Claim): boolean {
  const { pin } = asked;
  if (!held || !pin) return drain !== undefined && drain.node === asked.drain?.node;
  const sameNode = held.node === pin.node && [held.nodeUid, ""].includes(pin.nodeUid);
  return sameNode && held.holder === pin.holder;
}

function store(
  tx: Transaction,
  asked: Claim,
  verdict: Verdict,
  earlier: Claim | undefined,
  ttlMs: number,
): Claim {
  if (verdict.kind === "refused") return asked;
  if (verdict.subject === earlier) return earlier;
  const { demand, pin, drain } = verdict.subject;
  const granted = verdict.kind === "granted";
  const lifeMs = granted ? demand && ttlMs : PENDING_TTL_MS;
  const expiresAtMs = lifeMs === undefined ? undefined : tx.nowMs + lifeMs;
  // A renewal is no news, and keeps the trace of the call that first asked.
  const renews = earlier?.granted === granted && sameJson(earlier.demand, demand);
  const cause = renews ? earlier.cause : tx.cause;
  const claim = { ...asked, demand, pin, drain, granted, expiresAtMs, cause };
  if (verdict.kind === "granted" && verdict.replaces) {
    dropClaim(tx, verdict.replaces, "claim.released");
  }
  tx.registry.claims.put(claim);
  if (granted && !renews) tx.emit({ type: "claim.granted", claim });
  return claim;
}

/** The deadline decides, so a slow sweep cannot keep a claim alive. */
function liveClaim(tx: Transaction, key: string): Claim | undefined {
  const claim = tx.registry.claims.get(key);
  if (!claim || !hasLapsed(claim, tx.nowMs)) return claim;
  dropClaim(tx, claim, "claim.expired");
  return undefined;
}

export function dropClaim(
  tx: Transaction,
  claim: Claim,
  type: "claim.released" | "claim.expired",
): void {
  const { claims, nodeStates } = tx.registry;
  claims.delete(pairKey(claim.owner, claim.name));
  if (!claim.granted) return;
  tx.emit({ type, claim });
  const node = nodeStates.get(nodeOf(claim));
  if (node) nodeStates.put({ ...node, sinceMs: tx.nowMs });
}
