// One row for each resource of each ended lease. A request that was never granted has one row,
// with no resource. The history stays on disk.
import type { Database, Log, Retention, Transaction } from "@paddock/store";
import { type SelectQueryBuilder, sql } from "kysely";
import type { Hold, HoldFilter, HoldKey, Usage } from "../domain/holds.ts";
import type { EndedLease, Grant } from "../domain/lease.ts";

interface HistoryRow {
  readonly token: number;
  readonly resource: string;
  readonly type: string;
  readonly lease_id: string;
  readonly owner: string;
  readonly created_at: number;
  readonly granted_at: number | null;
  readonly ended_at: number;
  /** JSON: the whole lease in one of its last rows, and only what a hold needs in the rest. */
  readonly details: string;
}

type Details = EndedLease | Pick<EndedLease, "caller" | "endReason">;

const HISTORY: Log<keyof HistoryRow> = {
  table: "history",
  columns: [
    "token",
    "resource",
    "type",
    "lease_id",
    "owner",
    "created_at",
    "granted_at",
    "ended_at",
    "details",
  ],
};

export function historyRetention(keepMs: number): Retention {
  return { table: HISTORY.table, orderColumn: "token", timeColumn: "ended_at", keepMs };
}

/** `order` places a request that has no token among those that do. */
export function archive(
  tx: Transaction,
  order: number,
  lease: EndedLease,
  part: Grant["resources"] | undefined,
): void {
  const { caller, endReason } = lease;
  for (const [index, { name, type }] of (part ?? lease.resources ?? [NO_RESOURCE]).entries()) {
    const details: Details = part || index > 0 ? { caller, endReason } : lease;
    tx.append(HISTORY, {
      token: lease.token ?? order,
      resource: name,
      type,
      lease_id: lease.id,
      owner: lease.owner,
      created_at: lease.createdAtMs,
      granted_at: lease.grantedAtMs ?? null,
      ended_at: lease.endedAtMs,
      details: JSON.stringify(details),
    });
  }
}

const NO_RESOURCE = { name: "", type: "" };

type History = SelectQueryBuilder<{ history: HistoryRow }, "history", object>;

function history(db: Database): History {
  return db.withTables<{ history: HistoryRow }>().selectFrom("history");
}

export async function findEnded(db: Database, id: string): Promise<EndedLease | undefined> {
  const rows = await history(db).select("details").where("lease_id", "=", id).execute();
  return rows.map(({ details }) => JSON.parse(details) as Details).find((each) => "id" in each);
}

function holdsMatching(db: Database, filter: HoldFilter): History {
  const { resource, type, owner, fromMs, untilMs } = filter;
  let holds = history(db).where("granted_at", "is not", null);
  if (resource !== undefined) holds = holds.where("resource", "=", resource);
  if (type !== undefined) holds = holds.where("type", "=", type);
  if (owner !== undefined) holds = holds.where("owner", "=", owner);
  if (fromMs !== undefined) holds = holds.where("ended_at", ">=", fromMs);
  if (untilMs !== undefined) holds = holds.where("granted_at", "<=", untilMs);
  return holds;
}

/** Latest grant first. */
export async function endedHolds(
  db: Database,
  filter: HoldFilter,
  after: HoldKey | undefined,
  limit: number,
): Promise<Hold[]> {
  let holds = holdsMatching(db, filter);
  if (after)
    holds = holds.where(sql<boolean>`(token, resource) < (${after.token}, ${after.resource})`);
  const rows = await holds
    .selectAll()
    .orderBy("token", "desc")
    .orderBy("resource", "desc")
    .limit(limit)
    .execute();
  return rows.map((row) => {
    const { caller, endReason } = JSON.parse(row.details) as Details;
    return {
      token: row.token,
      resource: row.resource,
      type: row.type,
      leaseId: row.lease_id,
      owner: row.owner,
      caller,
      createdAtMs: row.created_at,
      grantedAtMs: row.granted_at ?? row.ended_at,
      endedAtMs: row.ended_at,
      endReason,
    };
  });
}

export function endedUsage(db: Database, filter: HoldFilter): Promise<Usage[]> {
  return holdsMatching(db, filter)
    .select([
      "type",
      "owner",
      sql<number>`count(*)`.as("holds"),
      sql<number>`sum(ended_at - granted_at)`.as("totalHoldMs"),
      sql<number>`max(ended_at - granted_at)`.as("longestHoldMs"),
      sql<number>`sum(granted_at - created_at)`.as("totalWaitMs"),
      sql<number>`max(granted_at - created_at)`.as("longestWaitMs"),
    ])
    .groupBy(["type", "owner"])
    .execute();
}
