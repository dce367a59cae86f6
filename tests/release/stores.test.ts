// What each release stored, opened by today's services.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { subscribe } from "@paddock/client";
import type { KubeClient } from "@paddock/kube";
import * as testing from "@paddock/testing";
import { beforeAll, describe, expect, test } from "vitest";
import { recordedReleases } from "../../scripts/release/folders.ts";
import { unexcused } from "./corrections.ts";
import { asJson, askAgain, differences } from "./stores/answers.ts";
import { Stopwatch } from "./stores/clock.ts";
import { enter, loadObjects } from "./stores/cluster.ts";
import { ENGINES, flagOf, libsql, type Place, withFile } from "./stores/engines.ts";
import { unpackJson } from "./stores/files.ts";
import type { Recording } from "./stores/recording.ts";
import { PATIENTLY, serve } from "./stores/serve.ts";
import { emptyTables, loadStores } from "./stores/tables.ts";
import { expectWorkToGoOn, leaseOf, rejoinQueues } from "./stores/work.ts";

const { cleanUp, eventually, runPaddock, tempDir } = testing;

let cluster: testing.TestCluster;
let kube: KubeClient;

beforeAll(async () => {
  cluster = await testing.testCluster();
  kube = await enter(cluster);
});

describe.each(recordedReleases())("$version", { timeout: 300_000 }, ({ dir }) => {
  /** Serves the stores beside the cluster's objects, at the instant at which all were recorded. */
  async function open(place: Place, moment: string, flags = {}) {
    const recording: Recording = unpackJson(join(moment, "recording.json.gz"));
    await loadObjects(cluster, recording.objects);
    const clock = new Stopwatch(recording.atMs);
    const served = await serve({ place, cluster, configDir: join(dir, "config"), clock, flags });
    const findings = async () =>
      unexcused(await askAgain(served.paddock, [...recording.replays, ...recording.reads]));
    const expectWhole = () =>
      eventually(async () => expect(await findings()).toEqual([]), PATIENTLY);
    return { ...served, ...recording, clock, findings, expectWhole };
  }

  describe.each(ENGINES)("on $name", (engine) => {
    const serving = join(dir, engine.name, "serving");
    const recovering = join(dir, engine.name, "recovering");

    test("fills every table", async () => {
      expect(await emptyTables(engine, join(dir, engine.name))).toEqual([]);
    });

    test("the stores open whole, their events go out, and work goes on", async () => {
      const { url } = await testing.testNats();
      const opened = await open(await loadStores(engine, serving), serving, { natsUrl: url });
      await opened.expectWhole();
      expect(unexcused(await askAgain(opened.paddock, opened.events!))).toEqual([]);
      for (const { service, answer } of opened.events!) {
        const events = answer.filter(({ event }) => event);
        const delivered = await firstEvents(url, service, events.length);
        expect(unexcused(differences(events, delivered, `${service} on NATS`))).toEqual([]);
      }

      await rejoinQueues(opened);
      opened.clock.start();
      await expectWorkToGoOn(opened, kube);
      for (const [service, cursor] of Object.entries(opened.cursors)) {
        const [epoch, sequence] = cursor.split("-").map(Number);
        expect(await nextEvent(opened.paddock[service].watch({ cursor }))).toMatchObject({
          metadata: { epoch, sequence: sequence! + 1 },
        });
      }
    });

    test("a recovery goes on, and takes a receipt from before the restore", async () => {
      const opened = await open(await loadStores(engine, recovering), recovering);
      await opened.expectWhole();
      const { leasing } = opened.paddock;
      const { lease: lost } = await leasing.reclaimLease({ receipt: opened.receipt });
      expect(lost).toMatchObject({ owner: "lost", phase: "LEASE_PHASE_HELD" });
      await leasing.finishRecovery({ nothingLost: true });
      expect((await leaseOf(opened.paddock, "reclaimed")).phase).toBe("LEASE_PHASE_HELD");
      const next = await leasing.acquire({ type: "scope", owner: "next" });
      expect(next.fencingToken).toBeGreaterThan(lost!.fencingToken);
    });

    test("the backup restores whole on the other engine", async () => {
      const place = await ENGINES.find((other) => other !== engine)!.emptyPlace();
      const args = ["restore", join(serving, "paddock.backup"), "--skip-recovery", flagOf(place)];
      expect(await runPaddock(args)).toMatchObject({ code: 0 });
      await (await open(place, serving)).expectWhole();
    });
  });

  test("a value that comes back changed is named, in every service", async () => {
    const serving = join(dir, libsql.name, "serving");
    const place = await loadStores(libsql, serving);
    for (const [service, table, value] of MISREAD) {
      const change = `update ${table} set document = replace(document, '"${value}"', '"misread"')`;
      withFile(join(place.dataDir, `${service}.db`), (file) => file.exec(change));
    }
    const findings = await (await open(place, serving)).findings();
    for (const [service, , value] of MISREAD) {
      const finding = `^${service}\\..*: was "${value}", and is "misread"$`;
      expect(findings).toContainEqual(expect.stringMatching(finding));
    }
  });

  test("saved contexts are read as they were", async () => {
    const env = { XDG_CONFIG_HOME: tempDir() };
    cpSync(join(dir, "home"), env.XDG_CONFIG_HOME, { recursive: true });
    for (const { args, answer } of JSON.parse(readFileSync(join(dir, "contexts.json"), "utf8"))) {
      const { stdout, stderr } = await runPaddock(args, { env });
      expect(stderr).toBe("");
      expect(unexcused(differences(answer, JSON.parse(stdout), args.join(" ")))).toEqual([]);
    }
  });
});

const MISREAD = [
  ["leasing", "leases", "needed back"],
  ["maintenance", "requests", "not approved"],
  ["capacity", "machine_types", "standard"],
  ["graph", "ended_runs", "user:erin"],
  ["quota", "claims", "platform"],
];

async function firstEvents(natsUrl: string, service: string, count: number) {
  const delivered = [];
  const subscription = await subscribe(
    service,
    { natsUrl, env: {}, from: "earliest" },
    (delivery) => {
      delivered.push(delivery);
    },
  );
  cleanUp(() => subscription.close());
  await eventually(() => expect(delivered.length).toBeGreaterThanOrEqual(count), PATIENTLY);
  return asJson(delivered.slice(0, count));
}

/** A watch opens with a message that has only its cursor. */
async function nextEvent(watch: AsyncIterable<{ event?: unknown }>) {
  for await (const message of watch) if (message.event) return message;
  throw new Error("the watch ended");
}
