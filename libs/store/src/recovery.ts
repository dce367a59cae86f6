import type { Database } from "./engines/engine.ts";
import { fencingToken, type Head } from "./head.ts";
import type { Memory, Table } from "./memory/tables.ts";

const TABLE = "recovery";
const KEY = "pending";

/** A store was loaded from a backup, and its service has yet to make up for what that lacks. */
export interface Recovery {
  /** The backup's last commit. What the service did after that is lost. */
  readonly backupAtMs: number;
  /** No fencing token in the backup is higher, and each that was given out after it is. */
  readonly lastToken: number;
  readonly restoredAtMs: number;
  /** Clients have been able to reach the service since then. An outage starts it afresh. */
  readonly servingSinceMs: number;
}

/** The row that says so. It is in memory, so it is undone and replicated like any other. */
export class RecoveryRow {
  readonly #table: Table<Recovery>;

  constructor(memory: Memory) {
    this.#table = memory.table(TABLE, () => KEY);
  }

  get pending(): Recovery | undefined {
    return this.#table.get(KEY);
  }

  resume(nowMs: number): void {
    if (this.pending) this.#table.put({ ...this.pending, servingSinceMs: nowMs });
  }

  finish(): void {
    this.#table.delete(KEY);
  }
}

/** Within a load. A backup taken during a recovery lacks all that the earlier one did. */
export async function beginRecovery(db: Database, backup: Head, nowMs: number): Promise<void> {
  const row = await db.selectFrom(TABLE).select("document").executeTakeFirst();
  const earlier = row && (JSON.parse(String(row.document)) as Recovery);
  const recovery: Recovery = {
    backupAtMs: earlier?.backupAtMs ?? backup.committedAtMs,
    lastToken: earlier?.lastToken ?? fencingToken(backup.epoch, backup.sequence),
    restoredAtMs: nowMs,
    servingSinceMs: nowMs,
  };
  await db.deleteFrom(TABLE).execute();
  await db
    .insertInto(TABLE)
    .values({ key: KEY, document: JSON.stringify(recovery) })
    .execute();
}
