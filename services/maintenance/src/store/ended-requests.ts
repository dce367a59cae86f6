// The requests that have ended, on disk.
import type { Batch, Database, Log } from "@paddock/store";
import type { Progress } from "../domain/requests/book.ts";
import type { Hold, Request } from "../domain/requests/request.ts";

export interface EndedRequest {
  readonly request: Request;
  readonly progress: Progress;
}

export const ENDED_REQUESTS: Log<
  "sequence" | "number" | "id" | "owner" | "ended_at" | "document" | "holds"
> = {
  table: "ended_requests",
  columns: ["sequence", "number", "id", "owner", "ended_at", "document", "holds"],
};

const parse = ({ document }: { document: unknown }) => JSON.parse(String(document)) as EndedRequest;

/** It takes the sequence of the request's last event, so that both are trimmed together. */
export function archive(
  batch: Batch,
  { request, progress, holds }: EndedRequest & { readonly holds: readonly Hold[] },
): void {
  batch.append(ENDED_REQUESTS, {
    sequence: batch.sequence,
    number: request.number,
    id: request.id,
    owner: request.owner,
    ended_at: batch.nowMs,
    document: JSON.stringify({ request, progress }),
    holds: JSON.stringify(holds),
  });
}

export async function findEnded(db: Database, id: string): Promise<EndedRequest | undefined> {
  const rows = db.selectFrom(ENDED_REQUESTS.table).select("document").where("id", "=", id);
  return (await rows.execute()).map(parse)[0];
}

export async function endedHolds(db: Database, id: string): Promise<Hold[] | undefined> {
  const rows = db.selectFrom(ENDED_REQUESTS.table).select("holds").where("id", "=", id);
  const row = await rows.executeTakeFirst();
  return row && (JSON.parse(String(row.holds)) as Hold[]);
}

/** Newest first. An empty owner matches all. */
export async function endedRequests(
  db: Database,
  { owner, before, limit }: { owner: string; before: number; limit: number },
): Promise<EndedRequest[]> {
  let rows = db.selectFrom(ENDED_REQUESTS.table).select("document").where("number", "<", before);
  if (owner !== "") rows = rows.where("owner", "=", owner);
  return (await rows.orderBy("number", "desc").limit(limit).execute()).map(parse);
}
