import { CompiledQuery } from "kysely";
import type { Database } from "./engine.ts";

const COMMIT = CompiledQuery.raw("commit");
const ROLLBACK = CompiledQuery.raw("rollback");

/**
 * Kysely's own transactions report a failed rollback in place of what caused it, and SQLite fails
 * the rollback whenever a full disk has already ended the transaction.
 */
export function inTransaction<T>(
  db: Database,
  begin: string,
  work: (db: Database) => Promise<T>,
): Promise<T> {
  return db.connection().execute(async (connection) => {
    await connection.executeQuery(CompiledQuery.raw(begin));
    try {
      const result = await work(connection);
      await connection.executeQuery(COMMIT);
      return result;
    } catch (error) {
      await connection.executeQuery(ROLLBACK).catch(() => undefined);
      throw error;
    }
  });
}
