import type { Database } from "./engines/engine.ts";
import { REPLAY_RETENTION_MS } from "./replay.ts";

const ROWS_PER_DELETE = 1000;

/** How much of a log to keep. */
export interface Retention {
  readonly table: string;
  /** An indexed number that rises as entries are added. */
  readonly orderColumn: string;
  readonly timeColumn: string;
  readonly keepMs: number;
  /** Also drops what is this far behind the newest entry's order. */
  readonly keepLast?: number;
}

export const OWN_RETENTION: readonly Retention[] = [
  // A replica further behind than this reloads everything.
  { table: "journal", orderColumn: "revision", timeColumn: "time", keepMs: 60_000 },
  { table: "replays", orderColumn: "time", timeColumn: "time", keepMs: REPLAY_RETENTION_MS },
];

/**
 * Drops a few of the oldest entries, and never one from the middle, so that writes wait little and
 * what remains has no holes. Returns whether there may be more to drop.
 */
export async function trimOldest(db: Database, rule: Retention, nowMs: number): Promise<boolean> {
  const { table, orderColumn, timeColumn, keepMs, keepLast = Infinity } = rule;
  const entries = db.selectFrom(table).select([`${orderColumn} as place`, `${timeColumn} as at`]);
  const newest = await entries.orderBy(orderColumn, "desc").limit(1).executeTakeFirst();
  const isKept = ({ place, at }: { place: unknown; at: unknown }): boolean =>
    Number(at) > nowMs - keepMs && Number(place) > Number(newest?.place) - keepLast;

  const first = await entries.orderBy(orderColumn).limit(1).executeTakeFirst();
  if (!first || isKept(first)) return false;
  const oldest = await entries.orderBy(orderColumn).limit(ROWS_PER_DELETE).execute();
  const kept = oldest.find(isKept);
  const { numDeletedRows } = await db
    .deleteFrom(table)
    .where(orderColumn, kept ? "<" : "<=", Number((kept ?? oldest.at(-1) ?? first).place))
    .executeTakeFirstOrThrow();
  return !kept && numDeletedRows > 0;
}
