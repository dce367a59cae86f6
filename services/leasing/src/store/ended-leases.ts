// One row for each resource of each ended lease. A request that was never granted has one row,
// with no resource. They stay on disk.
import { setImmediate } from "node:timers/promises";
import type { Batch, Database, Log, Retention, Store } from "@paddock/store";
import { type SelectQueryBuilder, sql } from "kysely";
import { type Hold, type HoldFilter, type HoldKey, UsageSums } from "../domain/holds.ts";
import type { EndedLease, Grant } from "../domain/lease.ts";

interface EndedRow {
  readonly token: number;
  readonly resource: string;
  readonly type: string;
  readonly id: string;
  readonly owner: string;
  readonly created_at: number;
  readonly granted_at: number | null;
  readonly ended_at: number;
  /** JSON: the whole lease in one of its last rows, and only what a hold needs in the rest. */
  readonly document: string;
}

type Details = EndedLease | Pick<EndedLease, "caller" | "endReason" | "endedBy">;

const ENDED_LEASES: Log<keyof EndedRow> = {
  table: "ended_leases",
  columns: [
    "token",
    "resource",
    "type",
    "id",
    "owner",
    "created_at",
    "granted_at",
    "ended_at",
    "document",
  ],
};

export function historyRetention(keepMs: number): Retention {
  return { table: ENDED_LEASES.table, orderColumn: "token", timeColumn: "ended_at", keepMs };
}

/** `order` places a request that has no token among those that do. */
export function archive(
  batch: Batch,
  order: number,
  lease: EndedLease,
  part: Grant["resources"] | undefined,
): void {
  const { caller, endReason, endedBy } = lease;
  for (const [index, { name, type }] of (part ?? lease.resources ?? [NO_RESOURCE]).entries()) {
    const details: Details = part || index > 0 ? { caller, endReason, endedBy } : lease;
    batch.append(ENDED_LEASES, {
      token: lease.token ?? order,
      resource: name,
      type,
      id: lease.id,
      owner: lease.owner,
      created_at: lease.createdAtMs,
      granted_at: lease.grantedAtMs ?? null,
      ended_at: lease.endedAtMs,
      document: JSON.stringify(details),
    });
  }
}

const NO_RESOURCE = { name: "", type: "" };

type History = SelectQueryBuilder<{ ended_leases: EndedRow }, "ended_leases", object>;
type Slice = (db: Database) => History;

const ROWS_PER_SLICE = 2000;

function history(db: Database): History {
  return db.withTables<{ ended_leases: EndedRow }>().selectFrom("ended_leases");
}

export async function findEnded(db: Database, id: string): Promise<EndedLease | undefined> {
  const rows = await history(db).select("document").where("id", "=", id).execute();
  return rows.map(({ document }) => JSON.parse(document) as Details).find((each) => "id" in each);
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

/**
 * The history in slices of tokens, latest first. libsql runs a query on the event loop, so a scan
 * must be cut up to let calls through.
 */
async function* slicesOf(store: Store, filter: HoldFilter, upTo: number): AsyncGenerator<Slice> {
  for (let top: number | undefined = upTo; top !== undefined;) {
    const highest: number = top;
    const below: { token: number } | undefined = await store.query((db) => {
      const rows = history(db).select("token").where("token", "<", highest);
      // One resource's rows have an index of their own.
      const own =
        filter.resource === undefined ? rows : rows.where("resource", "=", filter.resource);
      return own.orderBy("token", "desc").limit(1).offset(ROWS_PER_SLICE).executeTakeFirst();
    });
    yield (db) =>
      holdsMatching(db, filter)
        .where("token", "<=", highest)
        .where("token", ">", below?.token ?? 0);
    top = below?.token;
    await setImmediate();
  }
}

/** Latest grant first. */
export async function endedHolds(
  store: Store,
  filter: HoldFilter,
  after: HoldKey | undefined,
  limit: number,
): Promise<Hold[]> {
  const { token, resource } = after ?? { token: Number.MAX_SAFE_INTEGER, resource: "" };
  const holds: Hold[] = [];
  for await (const slice of slicesOf(store, filter, token)) {
    const rows = await store.query((db) =>
      slice(db)
        .selectAll()
        .where(sql<boolean>`(token, resource) < (${token}, ${resource})`)
        .orderBy("token", "desc")
        .orderBy("resource", "desc")
        .limit(limit - holds.length)
        .execute(),
    );
    holds.push(...rows.map(holdOf));
    if (holds.length === limit) break;
  }
  return holds;
}

function holdOf(row: EndedRow): Hold {
  const { caller, endReason, endedBy } = JSON.parse(row.document) as Details;
  return {
    token: row.token,
    resource: row.resource,
    type: row.type,
    leaseId: row.id,
    owner: row.owner,
    caller,
    createdAtMs: row.created_at,
    grantedAtMs: row.granted_at ?? row.ended_at,
    endedAtMs: row.ended_at,
    endReason,
    endedBy,
  };
}

export async function endedUsage(store: Store, filter: HoldFilter): Promise<UsageSums> {
  const sums = new UsageSums();
  for await (const slice of slicesOf(store, filter, Number.MAX_SAFE_INTEGER)) {
    const parts = await store.query((db) =>
      slice(db)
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
        .execute(),
    );
    for (const part of parts) sums.add(part);
  }
  return sums;
}
