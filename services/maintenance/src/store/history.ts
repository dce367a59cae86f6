// What has happened, on disk. An entry is its event, kept for longer and found by node or request.
import { recordEvent } from "@paddock/events";
import type { Batch, Database, Log, Retention } from "@paddock/store";
import type { Change } from "../domain/changes.ts";
import { EVENT_PREFIX, encodeEvent } from "../wire/events.ts";
import { archive, ENDED_REQUESTS } from "./ended-requests.ts";

export interface HistoryRow {
  readonly sequence: number;
  readonly time: number;
  /** Such as `hold.drained`. */
  readonly type: string;
  readonly node: string;
  readonly request: string;
  /** The event, as proto-JSON. */
  readonly document: string;
}

const HISTORY: Log<keyof HistoryRow> = {
  table: "history",
  columns: ["sequence", "time", "type", "node", "request", "document"],
};

export function historyRetention(keepMs: number): Retention[] {
  return [
    { table: HISTORY.table, orderColumn: "sequence", timeColumn: "time", keepMs },
    { table: ENDED_REQUESTS.table, orderColumn: "sequence", timeColumn: "ended_at", keepMs },
  ];
}

export function recordChange(batch: Batch, change: Change): void {
  if (change.kind === "archive") return archive(batch, change);
  const event = encodeEvent(change);
  recordEvent(batch, event);
  batch.append(HISTORY, {
    sequence: batch.sequence,
    time: batch.nowMs,
    type: event.type.slice(EVENT_PREFIX.length),
    node: event.node,
    request: event.request,
    document: JSON.stringify(event.body),
  });
}

/** Newest first. An empty filter matches all. */
export function readHistory(
  db: Database,
  wanted: { node: string; request: string; before: number; limit: number },
): Promise<HistoryRow[]> {
  let rows = db.selectFrom(HISTORY.table).selectAll().where("sequence", "<", wanted.before);
  if (wanted.node !== "") rows = rows.where("node", "=", wanted.node);
  if (wanted.request !== "") rows = rows.where("request", "=", wanted.request);
  return rows.orderBy("sequence", "desc").limit(wanted.limit).$castTo<HistoryRow>().execute();
}
