// Rows are the domain's own types as JSON, so renaming a field changes the stored format.
// A dump in testdata is never regenerated: a new format adds a migration, and a new dump.
import { readFileSync } from "node:fs";
import { loadStore } from "@paddock/store";
import { tempDir, testDatabase } from "@paddock/testing";
import { expect, test } from "vitest";
import { TestClock } from "../testing/clock.ts";
import { ENGINES, startLeasing } from "../testing/harness.ts";
import { SCHEMAS } from "./fleet-store.ts";

const DUMP = readFileSync(new URL("testdata/version-1.dump", import.meta.url), "utf8");

test.each(ENGINES)("a store of version 1 opens whole on %s", async (engine) => {
  const clock = new TestClock();
  const dataDir = tempDir();
  const databaseUrl = engine === "libsql" ? undefined : await testDatabase();
  await loadStore(
    { service: "leasing", dataDir, databaseUrl },
    SCHEMAS,
    DUMP.split("\n"),
    clock.now(),
  );
  const server = await startLeasing(undefined, { clock, flags: { dataDir, databaseUrl } });
  const { rpc } = server;

  expect(await server.resource("b1")).toMatchObject({
    state: "busy",
    owner: "ann",
    labels: { zone: "a" },
    userData: { key: "välue" },
  });
  expect(await server.resource("b3")).toMatchObject({ owner: "bob", removing: true });
  expect(await server.resource("p1")).toMatchObject({ state: "leased", owner: "paddock" });
  expect(await server.resource("x1")).toMatchObject({
    state: "quarantined",
    failure: { step: "STEP_CLEAN", attempts: 1 },
  });
  expect((await rpc.getDynamicType({ name: "vm" })).dynamicType).toMatchObject({
    maxCount: 1,
    lifespan: { seconds: 7200 },
    needs: { part: 1 },
  });

  const [held] = (await rpc.listLeases({ owner: "ann" })).leases;
  expect(held).toMatchObject({
    clauses: [{ type: "board", selector: "zone=a", count: 2 }],
    ttl: { seconds: 3600 },
    maxHoldTime: new Date(clock.now() + 24 * 3_600_000),
    returnState: "dirty",
    revocation: { reason: "repair", deadline: new Date(clock.now() + 1_800_000) },
  });
  expect((await rpc.listHolds({ owner: "past" })).holds).toMatchObject([
    { resource: "b3", endReason: "END_REASON_RELEASED" },
  ]);
  const repeated = await rpc.createResource({
    requestId: "made",
    resource: { name: "a1", type: "extra" },
  });
  expect(repeated.resource.origin).toBe("ORIGIN_API");

  const waiter = await server.queue("board", { owner: "cy", requestId: "waiting", priority: 3 });
  expect((await rpc.listLeases({ owner: "cy" })).leases).toHaveLength(1);
  await server.release(held, "free");
  expect((await waiter.outcome).fencingToken).toBeGreaterThan(held.fencingToken);
});
