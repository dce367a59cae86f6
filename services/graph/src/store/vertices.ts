// Every change of every vertex, on disk. A vertex's latest change is its result.
import type { Batch, Database, Log } from "@paddock/store";
import type { Run, Vertex, VertexState } from "../domain/run.ts";

interface ChangeRow {
  readonly run: number;
  readonly serial: number;
  readonly vertex: number;
  readonly state: string;
  readonly document: string;
}

const CHANGES: Log<keyof ChangeRow> = {
  table: "vertex_changes",
  columns: ["run", "serial", "vertex", "state", "document"],
};

const ROWS_PER_DELETE = 2000;

const parse = ({ document }: { document: unknown }): Vertex =>
  JSON.parse(String(document)) as Vertex;

export function appendChange(batch: Batch, run: Run, serial: number, vertex: Vertex): void {
  const { index, state } = vertex;
  const document = JSON.stringify(vertex);
  batch.append(CHANGES, { run: run.number, serial, vertex: index, state, document });
}

/** The changes after one serial, up to another. */
export async function readChanges(
  db: Database,
  run: Run,
  after: number,
  upTo: number,
): Promise<Vertex[]> {
  const rows = await db
    .selectFrom(CHANGES.table)
    .select("document")
    .where("run", "=", run.number)
    .where("serial", ">", after)
    .where("serial", "<=", upTo)
    .orderBy("serial")
    .execute();
  return rows.map(parse);
}

export async function readVertices(
  db: Database,
  run: Run,
  page: { afterIndex: number; limit: number; states?: readonly VertexState[] },
): Promise<Vertex[]> {
  let latest = db
    .withTables<{ vertex_changes: ChangeRow }>()
    .selectFrom("vertex_changes as this")
    .select("this.document")
    .where("this.run", "=", run.number)
    .where("this.vertex", ">", page.afterIndex)
    .where((where) =>
      where.not(
        where.exists(
          where
            .selectFrom("vertex_changes as later")
            .select("later.serial")
            .whereRef("later.run", "=", "this.run")
            .whereRef("later.vertex", "=", "this.vertex")
            .whereRef("later.serial", ">", "this.serial"),
        ),
      ),
    );
  if (page.states?.length) latest = latest.where("this.state", "in", page.states);
  return (await latest.orderBy("this.vertex").limit(page.limit).execute()).map(parse);
}

/** One deletion for each few rows, so that writes wait little. */
export function* changeDeletions({
  number,
  changes,
}: Run): Generator<(db: Database) => Promise<unknown>> {
  for (let done = 0; done < changes; done += ROWS_PER_DELETE) {
    yield (db) =>
      db
        .deleteFrom(CHANGES.table)
        .where("run", "=", number)
        .where("serial", "<=", done + ROWS_PER_DELETE)
        .execute();
  }
}
