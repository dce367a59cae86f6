import { createReadStream } from "node:fs";
import { UsageError } from "@paddock/runtime/errors";
import { restoreBackup } from "@paddock/store";
import { note } from "../shared/output.ts";
import type { RestoreFlags } from "./command.ts";
import { type Choice, report, storesOf } from "./stores.ts";

export async function restore(file: string, { all, named }: Choice, flags: RestoreFlags) {
  const { replace, skipRecovery, dryRun, ...place } = flags;
  if (file === "-" && process.stdin.isTTY) {
    throw new UsageError(
      "a backup cannot be read from a terminal: redirect it, and drop kubectl's -t",
    );
  }
  const stores = storesOf(all, place);
  const input = file === "-" ? process.stdin : createReadStream(file);
  const entries = await restoreBackup(input, stores, {
    nowMs: Date.now(),
    services: named.length > 0 ? named : undefined,
    recover: !skipRecovery,
    replace,
    verifyOnly: dryRun,
  }).finally(() => input.destroy());
  report(dryRun ? "the backup is whole, and has" : "restored", entries);
  if (!dryRun && !skipRecovery) {
    note("once started, each service holds new work back until it has caught up with the fleet");
  }
}
