// Rows and inputs are the domain's own types as JSON, so renaming a field changes the stored format.
// A dump in testdata is never regenerated: a new format adds a migration, and a new dump.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { systemClock } from "@paddock/runtime";
import { loadStore } from "@paddock/store";
import { absentCluster, tempDir, testCluster, testDatabase } from "@paddock/testing";
import { expect, test } from "vitest";
import { graphClient, serveGraph, workspace } from "../../test/harness.ts";
import { configMap, inWave, latch, secret } from "../../test/objects.ts";
import { SCHEMAS } from "./run-store.ts";

const DUMP = readFileSync(new URL("testdata/version-1.dump", import.meta.url), "utf8");
const KEY = "k".repeat(32);
const DUMPED_CLUSTER_UID = "24630f45-a0e3-4c3b-a354-eca222a94f88";
/** Just after the dump was made, so that its history has not expired. */
const START_MS = Date.UTC(2030, 0, 1, 0, 1);

test.each(["libsql", "PostgreSQL"])("a store of version 1 opens whole on %s", async (engine) => {
  const cluster = await testCluster();
  const shop = await workspace(cluster, "shop");
  const shiftMs = START_MS - Date.now();
  const clock = { ...systemClock, now: () => Date.now() + shiftMs };
  const location = {
    dataDir: tempDir(),
    ...(engine === "PostgreSQL" && { databaseUrl: await testDatabase() }),
  };
  const flags = { ...location, graphKeyFile: join(tempDir(), "key") };
  writeFileSync(flags.graphKeyFile, KEY);
  // This cluster stands in for the one that the runs were sent to.
  const system = await shop.kube.get({ apiVersion: "v1", kind: "Namespace", name: "kube-system" });
  const lines = DUMP.replaceAll(DUMPED_CLUSTER_UID, system.metadata.uid).split("\n");
  await loadStore({ service: "graph", ...location }, SCHEMAS, lines, clock.now(), {
    recover: false,
  });

  // With no cluster, the runs stay as they were stored.
  const idle = await serveGraph({ kubeconfigPath: await absentCluster() }, { clock, flags });
  const stored = graphClient(idle.address, "shop");
  const [queued, running, failed] = (await stored.client.listRuns({})).runs;
  expect(queued).toMatchObject({ kind: "RUN_KIND_GRAPH", state: "RUN_STATE_QUEUED" });
  expect(running).toMatchObject({
    state: "RUN_STATE_RUNNING",
    caller: { name: "local" },
    options: { noWait: false, timeout: { seconds: 60 } },
    progress: { total: 5 },
  });
  expect(failed).toMatchObject({
    kind: "RUN_KIND_APPLY",
    state: "RUN_STATE_FAILED",
    failure: { reason: "INVALID" },
    progress: { total: 3, succeeded: 1, failed: 1, skipped: 1, created: 1 },
  });
  const times = { startTime: expect.any(Date), endTime: expect.any(Date) };
  expect(failed).toMatchObject({ ...times, createTime: expect.any(Date) });
  const { results, vertices } = await stored.follow(failed).ended();
  expect(results).toEqual({
    old: "CREATED",
    bad: "FAILED INVALID",
    behind: "SKIPPED DEPENDENCY_FAILED",
  });
  expect(vertices.old).toMatchObject({
    ...times,
    action: "ACTION_APPLY",
    object: { apiVersion: "v1", kind: "ConfigMap", namespace: "shop" },
    source: { file: "app.yaml", line: 1 },
    uid: expect.stringMatching(/^[\da-f-]{36}$/),
    attempts: 1,
  });
  // Version 1 kept no diffs, order or owners.
  const ofOld = { runId: failed.id, index: vertices.old.index };
  expect((await stored.client.getVertex(ofOld)).diffOmitted).toContain("No diff was kept");
  expect((await stored.client.getRunGraph(ofOld)).edges).toEqual([]);
  expect((await stored.client.getSet({ name: "shop" })).set.owners).toEqual(["user:local"]);
  expect((await stored.follow(running).now()).results).toMatchObject({
    gate: "WAITING NOT_READY",
    pin: "PENDING DEPENDENCY",
  });
  expect((await stored.client.listSets({})).sets).toMatchObject([
    { name: "shop", objects: 5, lastRun: { id: running.id }, createTime: failed.startTime },
  ]);
  expect((await stored.client.listSetObjects({ name: "shop" })).objects).toMatchObject([
    { object: { name: "bad" }, uid: "", leaving: true },
    { object: { name: "behind" }, uid: "", leaving: true },
    { object: { name: "gate" }, uid: expect.stringMatching(/./), leaving: false },
    { object: { name: "old" }, uid: vertices.old.uid, leaving: true },
    { object: { name: "pin" }, uid: "", leaving: false },
  ]);
  await idle.stop();

  await shop.create(configMap("gate", { ready: "yes" }));
  const app = graphClient((await serveGraph(cluster, { clock, flags })).address, "shop");
  expect((await app.follow(running).ended()).run).toMatchObject({
    state: "RUN_STATE_SUCCEEDED",
    resumes: 1,
  });
  const pin = { runId: running.id, index: (await app.follow(running).ended()).vertices.pin.index };
  expect((await app.client.getVertex(pin)).diff).toContain('+  pin: "***"');
  expect(await shop.find(secret("pin", {}))).toMatchObject({ data: { pin: "dsOkbHVl" } });
  expect((await app.follow(queued).ended()).results).toEqual({ make: "CREATED" });
  expect(await app.inventory()).toEqual(["gate", "pin"]);
  const request = app.applyRequest([latch("gate"), inWave(1, secret("pin", { pin: "välue" }))]);
  expect((await app.client.applySet({ ...request, requestId: "gated" })).run.id).toBe(running.id);
});
