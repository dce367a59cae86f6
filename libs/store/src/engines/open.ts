import { OperatorError } from "@paddock/runtime/errors";
import type { Engine, Location } from "./engine.ts";
import { describeFailure } from "./failure.ts";
import { libsqlPath, openLibsql } from "./libsql.ts";
import { describePostgres, openPostgres } from "./postgres.ts";

/** Opens the engine and runs `prepare`. Any failure closes it, and becomes one clear line. */
export async function openEngine<T>(
  location: Location,
  role: "writer" | "reader",
  prepare: (engine: Engine) => Promise<T>,
): Promise<T> {
  const url = location.databaseUrl;
  let engine: Engine | undefined;
  try {
    engine = url === undefined ? openLibsql(location, role) : openPostgres(location, url);
    return await prepare(engine);
  } catch (error) {
    await engine?.close();
    if (error instanceof OperatorError) throw error;
    const place = url === undefined ? libsqlPath(location) : describePostgres(url);
    throw new OperatorError(describeFailure(place, error), { cause: error });
  }
}
