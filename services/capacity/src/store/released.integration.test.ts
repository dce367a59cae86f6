// Rows are the domain's own types as JSON, so renaming a field changes the stored format.
// A dump in testdata is never regenerated: a new format adds a migration, and a new dump.
import { readFileSync } from "node:fs";
import { answer } from "@paddock/capacity-model/answers";
import { startServices } from "@paddock/runtime";
import { loadStore, replayOf } from "@paddock/store";
import { cleanUp, freePortBase, ManualClock, tempDir, testDatabase } from "@paddock/testing";
import { expect, test } from "vitest";
import { Desk, TARGET } from "../../test/desk.ts";
import { changedNodes, changedPools, changedShortages } from "../domain/recording.ts";
import { endResize, whyDropped } from "../domain/resizing.ts";
import { OWN_CAUSE } from "../domain/rows.ts";
import { claimMessage, resizeMessage, viewOf } from "../wire/messages.ts";
import { CapacityStore, SCHEMAS } from "./capacity-store.ts";

const DUMP = readFileSync(new URL("testdata/version-1.dump", import.meta.url), "utf8");
const DUMPED_AT = new Date(Date.UTC(2030, 0, 1, 1));
const PAGE = { pageSize: 0, pageToken: "" };

/** On the cluster as it was when the dump was made. */
async function open(flags, clock) {
  const desk = new Desk();
  for (const name of ["idle", "leased", "drained"]) desk.node(name);
  const outside = { revision: 0, surroundings: () => desk.surroundings() };
  let store;
  const start = async (runtime) => void (store = await CapacityStore.open(runtime, outside));
  const running = await startServices([{ name: "capacity", settings: {}, start }], {
    env: {},
    clock,
    logDestination: { write: () => undefined },
    flags: { ...flags, portBase: `${await freePortBase()}` },
  });
  cleanUp(() => running.stop());
  return store;
}

test.each(["libsql", "PostgreSQL"])("a store of version 1 opens whole on %s", async (engine) => {
  const clock = new ManualClock(DUMPED_AT.getTime());
  const location = {
    dataDir: tempDir(),
    ...(engine === "PostgreSQL" && { databaseUrl: await testDatabase() }),
  };
  await loadStore({ service: "capacity", ...location }, SCHEMAS, DUMP.split("\n"), clock.now(), {
    recover: false,
  });
  const store = await open(location, clock);
  const ask = (method, request) =>
    store.read((picture) => answer[method](viewOf(picture, "", []), { ...PAGE, ...request }));

  expect((await ask("getPool", { name: "farm" })).pool).toMatchObject({
    source: "SOURCE_API",
    selector: "karpenter.sh/nodepool=farm",
    shape: {
      resources: { cpu: "8" },
      labels: { zone: "east" },
      taints: [{ key: "gpu", value: "yes", effect: "PreferNoSchedule" }],
    },
    machineTypes: ["m5"],
    rules: { minSize: 1, maxSize: 9, minIdle: 1, maxIdle: 3, minScaleUpStep: 2, autoScaling: true },
    headroom: { chunk: { cpu: "2" }, chunks: 1, percent: 12.5 },
    target: TARGET,
    bootstrapTimeout: { seconds: 300 },
    coolDown: { seconds: 120 },
    includeKubeletBackend: true,
    size: 3,
    resizeTime: DUMPED_AT,
  });
  expect((await ask("getSizing", { pool: "lost" })).sizing.blocker).toMatchObject({
    reason: "TARGET_FAILED",
    message: "not found",
  });
  expect((await ask("listMachineTypes")).machineTypes).toMatchObject([
    { name: "m5", resources: { cpu: "8" }, labels: { family: "m" } },
  ]);
  expect((await ask("listReservations", { pool: "" })).reservations).toMatchObject([
    { pool: "farm", name: "db", resources: { cpu: "1" }, count: 2 },
  ]);

  const claims = await store.readRows((rows) => [...rows.claims.values()].map(claimMessage));
  const byDana = {
    owner: "dana",
    caller: { name: "dana", groups: ["ops"] },
    createTime: DUMPED_AT,
  };
  expect(claims.toSorted((a, b) => a.name.localeCompare(b.name))).toMatchObject([
    { ...byDana, drain: { node: "drained", allowPending: true, ref: "request/1" } },
    { demand: { pool: "lost", count: 2, wholeNodes: true }, expireTime: expect.any(Date) },
    { pin: { node: "leased", nodeUid: "leased-uid", holder: "x", ref: "lease/x" } },
    { demand: { pool: "farm", count: 1, resources: { cpu: "500m" }, ref: "job/1" } },
  ]);
  expect((await ask("getNode", { name: "leased" })).node.pinnedFor).toBe("lease/x");
  expect((await ask("getNode", { name: "drained" })).node.draining).toBe(true);

  // Nothing has changed since the dump, so no event is repeated.
  const differences = [changedPools, changedNodes, changedShortages];
  expect(await store.read((now) => differences.flatMap((find) => find(now)))).toEqual([]);

  const resize = await store.readRows((rows) => rows.openResize("farm"));
  expect(resize).toMatchObject({ phase: "marked", target: TARGET, nodes: [{ uid: "idle-uid" }] });
  expect(await store.read((now) => whyDropped(now, resize, 0))).toBeUndefined();
  const replayed = await store.replayed(replayOf("dana", "ResizePool", { requestId: "shrink" }));
  expect([replayed.id, resizeMessage(replayed)]).toMatchObject([
    resize.id,
    { fromSize: 3, toSize: 2, reason: "REQUESTED", nodes: ["idle"], caller: { name: "dana" } },
  ]);
  await store.decide(OWN_CAUSE, (tx) => endResize(tx, resize.id));
  expect((await ask("getPool", { name: "farm" })).pool.size).toBe(2);
});
