import type { Term } from "@paddock/store";
import type { Backends } from "../backends.ts";
import { nodeRef } from "../cluster/nodes.ts";
import { expireClaims, lapsedClaims } from "../domain/claims.ts";
import {
  changedNodes,
  changedPools,
  recordDeparture,
  recordNodes,
  recordPool,
  vanishedNodes,
} from "../domain/recording.ts";
import { oldResizes } from "../domain/resizing.ts";
import type { NodeId } from "../domain/rows.ts";
import type { Transaction } from "../domain/transaction.ts";

const NODES_PER_WRITE = 250;

/** Drops the claims that have lapsed and the resizes that are long over. */
export async function tidy({ store, clock }: Backends, { term }: Term): Promise<void> {
  const due = await store.read(
    (rows) => lapsedClaims(rows, clock.now()).length + oldResizes(rows, clock.now()).length > 0,
  );
  const drop = (tx: Transaction): void => {
    expireClaims(tx);
    for (const id of oldResizes(tx.registry, tx.nowMs)) tx.registry.resizes.delete(id);
  };
  if (due) await store.maintain(drop, { term });
}

/** Brings what is recorded of pools and nodes up to the view, with an event for each difference. */
export async function recordView(backends: Backends, { term, signal }: Term): Promise<void> {
  const { store } = backends;
  const write = async (
    names: readonly string[],
    record: (tx: Transaction, some: string[]) => void,
  ) => {
    for (let at = 0; at < names.length; at += NODES_PER_WRITE) {
      const some = names.slice(at, at + NODES_PER_WRITE);
      await store.maintain((tx) => record(tx, some), { term });
    }
  };
  const { pools, vanished, nodes } = await store.readPicture((picture) => ({
    pools: changedPools(picture),
    vanished: vanishedNodes(picture),
    nodes: changedNodes(picture),
  }));
  await write(pools, (tx, some) => {
    const picture = tx.picture();
    for (const name of some) recordPool(tx, picture, name);
  });
  await write(nodes, recordNodes);
  await write(await departed(backends, vanished, signal), (tx, some) => {
    for (const name of some) recordDeparture(tx, name);
  });
}

/** A new leader's view may be behind the last one's, and others act on a node's leaving. */
async function departed(
  { client }: Backends,
  nodes: readonly NodeId[],
  signal: AbortSignal,
): Promise<string[]> {
  const found = await Promise.all(
    nodes.map(({ name }) => client.find(nodeRef(name), { signal, metadataOnly: true })),
  );
  return nodes.filter(({ uid }, at) => found[at]?.metadata.uid !== uid).map(({ name }) => name);
}
