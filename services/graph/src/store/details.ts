// What is read only when one run is looked at closely: its order, and what its writes changed.
import type { Batch, Database, Log } from "@paddock/store";
import type { Order } from "../domain/plan.ts";
import type { Sides } from "../domain/preview.ts";
import type { Run } from "../domain/run.ts";
import type { Key } from "./key.ts";

/** A vertex's row has the serial of the change that it came with. */
const DETAILS: Log<"run" | "serial" | "vertex" | "document"> = {
  table: "details",
  columns: ["run", "serial", "vertex", "document"],
};

const ORDER = { serial: 0, vertex: -1 };

const placeOf = ({ id }: Run, vertex: number): string => `${id} vertex ${vertex}`;

export function appendOrder(batch: Batch, run: Run, order: Order): void {
  batch.append(DETAILS, { run: run.number, ...ORDER, document: JSON.stringify(order) });
}

/** They hold objects' content, and so are encrypted like an input. */
export function appendSides(
  batch: Batch,
  key: Key,
  run: Run,
  { serial, vertex, sides }: { serial: number; vertex: number; sides: string },
): void {
  const document = key.seal(sides, placeOf(run, vertex));
  batch.append(DETAILS, { run: run.number, serial, vertex, document });
}

export async function readOrder(db: Database, run: Run): Promise<Order | undefined> {
  const json = await read(db, run, ORDER.vertex);
  return json === undefined ? undefined : (JSON.parse(json) as Order);
}

/** Undefined if none were kept, or this key does not open them. */
export async function readSides(
  db: Database,
  key: Key,
  run: Run,
  vertex: number,
): Promise<Sides | undefined> {
  const json = key.open((await read(db, run, vertex)) ?? "", placeOf(run, vertex));
  return json === undefined ? undefined : (JSON.parse(json) as Sides);
}

export function dropDetails(db: Database, run: Run): Promise<unknown> {
  return db.deleteFrom(DETAILS.table).where("run", "=", run.number).execute();
}

async function read(db: Database, run: Run, vertex: number): Promise<string | undefined> {
  const row = await db
    .selectFrom(DETAILS.table)
    .select("document")
    .where("run", "=", run.number)
    .where("vertex", "=", vertex)
    .orderBy("serial")
    .limit(1)
    .executeTakeFirst();
  return row && String(row.document);
}
