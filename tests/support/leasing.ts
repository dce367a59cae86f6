import type { Paddock } from "@paddock/client";
import { pages } from "@paddock/client";
import { testDatabase } from "@paddock/testing";

type Leasing = Paddock["leasing"];

export const ENGINES = ["libsql", "PostgreSQL"] as const;

export async function storeFlags(engine: (typeof ENGINES)[number]): Promise<string[]> {
  return engine === "PostgreSQL" ? ["--database-url", await testDatabase()] : [];
}

/** A config with this many resources of type `board`. */
export function boards(count: number): string {
  const names = Array.from({ length: count }, (_, at) => `board-${at + 1}`);
  return JSON.stringify({ resources: [{ type: "board", names }] });
}

/** Takes a board that is free now. Nothing renews the lease or gives it back. */
export async function takeBoard(leasing: Leasing, owner = "job") {
  const request = { clauses: [{ type: "board" }], owner, waitTimeout: { seconds: 0 } };
  for await (const { lease } of leasing.acquireLease(request)) {
    if (lease?.phase === "LEASE_PHASE_HELD") return lease;
  }
  throw new Error("the stream ended without a grant");
}

export async function heldLeases(leasing: Leasing) {
  const held = [];
  for await (const { leases } of pages(leasing.listLeases, { phases: ["LEASE_PHASE_HELD"] })) {
    held.push(...leases);
  }
  return held;
}

export function idsOf(leases: readonly { id: string }[]): string[] {
  return leases.map(({ id }) => id).toSorted();
}
