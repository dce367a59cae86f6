import { join } from "node:path";
import { type Engine, libsql, type Place } from "./engines.ts";
import { SERVICES } from "./serve.ts";

export async function loadStores(engine: Engine, dir: string): Promise<Place> {
  const place = await engine.emptyPlace();
  for (const service of SERVICES) await engine.load(place, service, dir);
  return place;
}

/** The tables of a release's own schema that have a row neither while serving nor in a recovery. */
export async function emptyTables(engine: Engine, dir: string): Promise<string[]> {
  const filled = new Map<string, boolean>();
  for (const moment of ["serving", "recovering"]) {
    const place = await loadStores(engine, join(dir, moment));
    for (const service of SERVICES) {
      for (const [table, rows] of Object.entries(await engine.countRows(place, service))) {
        // One library writes it for all, and some services end their recovery as they start.
        const name = table === "recovery" ? table : `${service}.${table}`;
        // It lists live processes, and PostgreSQL's stores are saved once those have stopped.
        if (table === "members" && engine !== libsql) continue;
        filled.set(name, filled.get(name) || rows > 0);
      }
    }
  }
  return [...filled.keys()].filter((name) => !filled.get(name));
}
