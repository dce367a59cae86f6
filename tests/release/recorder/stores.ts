// Fills the stores through the APIs, and saves them twice: as they serve, and in a recovery.
import { cpSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { cleanUp, eventually, runPaddock, testCluster } from "@paddock/testing";
import { expect } from "vitest";
import { askAgain } from "../stores/answers.ts";
import { Stopwatch } from "../stores/clock.ts";
import { enter, saveObjects } from "../stores/cluster.ts";
import { type Engine, flagOf, libsql } from "../stores/engines.ts";
import { packJson } from "../stores/files.ts";
import type { Recording } from "../stores/recording.ts";
import { PATIENTLY, serve, SERVICES } from "../stores/serve.ts";
import { fillCapacity } from "./capacity.ts";
import { fillGraph } from "./graph.ts";
import { acquire, fillLeasing, importFleet } from "./leasing.ts";
import { fillMaintenance } from "./maintenance.ts";
import { fillQuota } from "./quota.ts";
import { cursorsOf, readEvents, readEverything } from "./reading.ts";
import { furnish, type Scene } from "./scene.ts";

/** Longer than the pause of any loop that follows up on a change. */
const QUIET_MS = 2500;

/** A bundle is stored with its file's path, so the configs are served from one that tells nothing. */
export const CONFIG_DIR = "/tmp/paddock-recorded-config";

export async function recordStores(engine: Engine, releaseDir: string): Promise<void> {
  // This fails if it exists, so that another's folder is neither served nor removed.
  mkdirSync(CONFIG_DIR, { mode: 0o700 });
  cleanUp(() => rmSync(CONFIG_DIR, { recursive: true }));
  cpSync(join(releaseDir, "config"), CONFIG_DIR, { recursive: true });
  const cluster = await testCluster({ controllerManager: true, kubelets: true });
  const kube = await enter(cluster);
  await furnish(kube);
  const place = await engine.emptyPlace();
  const start = async (flags = {}) => {
    const clock = new Stopwatch(Date.now()).start();
    const served = await serve({
      place,
      cluster,
      configDir: CONFIG_DIR,
      clock,
      flags: { quotaRegisterWebhooks: true, ...flags },
    });
    return { ...served, kube, clock, replays: [] };
  };
  const paddockCommand = async (...args: string[]) =>
    expect(await runPaddock([...args, flagOf(place)])).toMatchObject({ code: 0 });
  const saveStores = async (dir: string) => {
    for (const service of SERVICES) await engine.save(place, service, dir);
  };

  const serving = join(releaseDir, engine.name, "serving");
  const first = await start({ leasingStandby: true });
  await importFleet(first);
  for (const fill of [fillQuota, fillCapacity, fillGraph, fillLeasing, fillMaintenance]) {
    await fill(first);
  }
  const recording = await readSettled(first);
  const events = await readEvents(first.paddock, recording.cursors);
  packJson(join(serving, "recording.json.gz"), { ...recording, events });
  await first.stop();
  await saveStores(serving);
  await paddockCommand("backup", join(serving, "paddock.backup"));

  // These two are granted after the backup, so the restore loses them.
  const second = await start();
  const lost = [
    await acquire(second, "reclaimed", { type: "board" }),
    await acquire(second, "lost", { type: "board" }),
  ];
  await second.stop();
  await paddockCommand("restore", join(serving, "paddock.backup"), "--replace");

  const recovering = join(releaseDir, engine.name, "recovering");
  const third = await start();
  await third.paddock.leasing.reclaimLease({ receipt: lost[0]!.receipt });
  await third.paddock.maintenance.freezeFleet({ reason: "restored" });
  packJson(join(recovering, "recording.json.gz"), {
    ...(await readSettled(third)),
    receipt: lost[1]!.receipt,
  });
  // A file is saved as a crash leaves it, with the process still a member. On PostgreSQL that
  // member would be dropped by the server's own clock, which no test can set.
  if (engine !== libsql) await third.stop();
  await saveStores(recovering);
}

/** Stops the clock, and reads everything once the services have nothing left to do. */
async function readSettled(scene: Scene & { clock: Stopwatch }): Promise<Recording> {
  const { paddock, kube, clock, replays } = scene;
  clock.stop();
  return eventually(async () => {
    const cursors = await cursorsOf(paddock);
    const reads = await readEverything(paddock);
    const objects = await saveObjects(kube);
    await delay(QUIET_MS);
    expect(await askAgain(paddock, [...replays, ...reads])).toEqual([]);
    expect(await cursorsOf(paddock)).toEqual(cursors);
    return { atMs: clock.now(), objects, cursors, reads, replays };
  }, PATIENTLY);
}
