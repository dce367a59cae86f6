// Denials stay on disk, each under the sequence of its event.
import { eventId } from "@paddock/events";
import type { Batch, Database, Log, Retention } from "@paddock/store";
import type { DenialRecord } from "../domain/rows.ts";

interface DenialRow {
  readonly sequence: number;
  readonly epoch: number;
  readonly time: number;
  readonly namespace: string;
  readonly quota_namespace: string;
  readonly document: string;
}

export interface LoggedDenial {
  readonly id: string;
  readonly sequence: number;
  readonly timeMs: number;
  readonly denial: DenialRecord;
}

const DENIALS: Log<keyof DenialRow> = {
  table: "denials",
  columns: ["sequence", "epoch", "time", "namespace", "quota_namespace", "document"],
};

/** A controller that retries for days must not fill the disk. */
const KEPT_SEQUENCES = 1_000_000;

export function denialRetention(keepMs: number): Retention {
  const { table } = DENIALS;
  return { table, orderColumn: "sequence", timeColumn: "time", keepMs, keepLast: KEPT_SEQUENCES };
}

/** Call it just before recording the denial's event. */
export function logDenial(batch: Batch, denial: DenialRecord): LoggedDenial {
  const { epoch, nowMs: time } = batch;
  const sequence = batch.sequence + 1;
  batch.append(DENIALS, {
    sequence,
    epoch,
    time,
    namespace: denial.namespace,
    quota_namespace: denial.violation.quotaNamespace,
    document: JSON.stringify(denial),
  });
  return { id: eventId({ epoch, sequence }), sequence, timeMs: time, denial };
}

/** Newest first. A namespace selects the denials in it, and those by its quotas. */
export async function readDenials(
  db: Database,
  { namespace, below, limit }: { namespace: string; below: number; limit: number },
): Promise<LoggedDenial[]> {
  const newest = db
    .withTables<{ denials: DenialRow }>()
    .selectFrom("denials")
    .selectAll()
    .where("sequence", "<", below)
    .orderBy("sequence", "desc")
    .limit(limit);
  // Apart, each reads its own index in order and stops at the limit.
  const queries = namespace
    ? [newest.where("namespace", "=", namespace), newest.where("quota_namespace", "=", namespace)]
    : [newest];
  const rows = new Map<number, DenialRow>();
  for (const query of queries) for (const row of await query.execute()) rows.set(row.sequence, row);
  return [...rows.values()]
    .sort((a, b) => b.sequence - a.sequence)
    .slice(0, limit)
    .map((row) => ({
      id: eventId(row),
      sequence: row.sequence,
      timeMs: row.time,
      denial: JSON.parse(row.document) as DenialRecord,
    }));
}
