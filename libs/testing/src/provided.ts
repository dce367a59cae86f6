import { inject } from "vitest";

/** A failure is kept for the tests that need the thing, so that the others still run. */
export type Prepared = { readonly value: string } | { readonly failure: string };

declare module "vitest" {
  /** What the integration project's global setup prepares, once for the run. */
  interface ProvidedContext {
    postgresUrl?: Prepared;
    paddockBundle?: Prepared;
  }
}

export function provided(key: "postgresUrl" | "paddockBundle"): string {
  const prepared = inject(key);
  if (!prepared) throw new Error(`only a *.integration.test.ts file has the run's ${key}`);
  if ("failure" in prepared) throw new Error(prepared.failure);
  return prepared.value;
}
