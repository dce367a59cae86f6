import type { Runtime } from "@paddock/runtime";
import type { Term } from "@paddock/store";
import { cordonsByRequest, recover } from "../domain/recovery.ts";
import { findEnded } from "../store/ended-requests.ts";
import type { MaintenanceStore } from "../store/maintenance-store.ts";
import { type Sources, worldOf } from "./shift.ts";

type Parts = Sources & Pick<Runtime, "log"> & { readonly store: MaintenanceStore };

/** Brings a restored store into line with the Nodes, which must have been read by now. */
export async function recoverIfRestored(parts: Parts, { term }: Term): Promise<void> {
  const { store, log } = parts;
  if (!(await store.isRecovering())) return;
  const ended = new Set<string>();
  for (const id of cordonsByRequest(parts).keys()) {
    if (await store.query((db) => findEnded(db, id))) ended.add(id);
  }
  await store.finishRecovery((tx) => recover(tx, worldOf(parts, tx.nowMs), ended), { term });
  log.warn(
    "the restored state has been checked against the cluster: see `paddock maintenance status`",
  );
}
