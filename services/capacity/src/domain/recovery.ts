// A backup lacks the claims made after it. Of those, only exclusive pins left a sign in the cluster.
import { dropClaim } from "./claims.ts";
import { ADOPTER, foreignHolder, leaseHolder } from "./pins.ts";
import { refuse } from "./refusals.ts";
import { endResize } from "./resizing.ts";
import type { Claim } from "./rows.ts";
import type { Transaction } from "./transaction.ts";

const OUT_OF_DATE = refuse("TARGET_FAILED", "a restored backup held it as unfinished: ask again");

/** Gives up the backup's resizes, and holds each tainted node until its pin is put again. */
export function beginRecovery(tx: Transaction, restoredAtMs: number): void {
  const { registry } = tx;
  const { cluster } = tx.picture().snapshot;
  registry.installation = { ...registry.installation, recoversFromMs: restoredAtMs };
  for (const { id } of Array.from(registry.resizes.values())) endResize(tx, id, OUT_OF_DATE);

  for (const node of cluster.nodes.values()) {
    const holder = leaseHolder(node);
    const recorded = registry.exclusivePinOn(node);
    if (!holder || foreignHolder(registry, node)) continue;
    if (recorded?.granted && recorded.pin?.holder === holder) continue;
    // The taint could only be put once these had ended.
    for (const stale of [recorded, registry.grantedDrainOf(node.name)]) {
      if (stale) dropClaim(tx, stale, "claim.expired");
    }
    const claim: Claim = {
      owner: ADOPTER,
      name: node.name,
      pin: { node: node.name, nodeUid: node.uid, holder, ref: "" },
      granted: true,
      createdAtMs: tx.nowMs,
      cause: tx.cause,
    };
    registry.claims.put(claim);
    tx.emit({ type: "claim.granted", claim });
  }
}

/** Lets go of the nodes that nobody came back for. */
export function endRecovery(tx: Transaction): void {
  const { registry } = tx;
  const adopted = [...registry.claims.values()].filter(({ owner }) => owner === ADOPTER);
  for (const claim of adopted) dropClaim(tx, claim, "claim.expired");
  registry.installation = { id: registry.installation.id };
  tx.finishRecovery();
}
