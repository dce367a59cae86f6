import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, type Paddock, pages } from "@paddock/client";
import { connect as connectToCluster } from "@paddock/kube";
import * as testing from "@paddock/testing";
import { beforeAll, expect, inject, test } from "vitest";
import { heldLeases, takeBoard } from "./support/leasing.ts";

const { cleanUp, eventually, runCommand, runPaddock, startPaddock, tempDir } = testing;

const SERVICES = ["leasing", "maintenance", "capacity", "graph", "quota"] as const;
const NODE = { apiVersion: "v1", kind: "Node" };
const PATIENTLY = { timeoutMs: 90_000 };

async function all(list, field: string, key: string, request = {}): Promise<string[]> {
  const keys = [];
  for await (const page of pages(list, { pageSize: 1000, ...request })) {
    keys.push(...page[field].map((item) => item[key]));
  }
  return keys;
}

/** For each service, a write that resolves to its own name, and a list of those that it holds. */
const WORK = {
  leasing: {
    async write({ leasing }: Paddock, name: string) {
      await leasing.createResource({ resource: { name, type: "board", state: "free" } });
      return (await takeBoard(leasing)).id;
    },
    read: async ({ leasing }: Paddock) => (await heldLeases(leasing)).map(({ id }) => id),
  },
  maintenance: {
    async write({ maintenance }: Paddock, reason: string) {
      await maintenance.requestMaintenance({ nodes: ["idle"], reason, needsApproval: true });
      return reason;
    },
    read: ({ maintenance }: Paddock) => all(maintenance.listRequests, "requests", "reason"),
  },
  capacity: {
    async write({ capacity }: Paddock, name: string) {
      await capacity.putMachineType({ machineType: { name, resources: { cpu: "8" } } });
      return name;
    },
    read: ({ capacity }: Paddock) => all(capacity.listMachineTypes, "machineTypes", "name"),
  },
  graph: {
    async write({ graph }: Paddock, name: string) {
      const metadata = { name, namespace: "default" };
      await graph.apply({ name, objects: [{ apiVersion: "v1", kind: "ConfigMap", metadata }] });
      return name;
    },
    read: ({ graph }: Paddock) => all(graph.listSets, "sets", "name"),
  },
  quota: {
    async write({ quota }: Paddock, name: string) {
      const claims = [{ name, namespace: "default", amounts: { "example.com/seats": "1" } }];
      expect((await quota.putClaims({ claims })).results).toMatchObject([{ granted: true }]);
      return name;
    },
    read: ({ quota }: Paddock) => all(quota.listClaims, "claims", "name"),
  },
};

let cluster: testing.TestCluster;
let written = 0;

beforeAll(async () => {
  cluster = await testing.testCluster();
  const kube = await connectToCluster({ kubeconfig: cluster.kubeconfigPath });
  cleanUp(() => kube.close());
  for (const name of ["idle", "late"]) await kube.create(NODE, { ...NODE, metadata: { name } });
});

async function serve(...place: string[]) {
  const portBase = await testing.freePortBase();
  const flags = ["--quota-install-crds", "--kubeconfig", cluster.kubeconfigPath, ...place];
  const server = await startPaddock(["serve", ...SERVICES, `--port-base=${portBase}`, ...flags], {
    cwd: tempDir(),
    env: { PADDOCK_LEASING_RECOVERY: "1s" },
  });
  await eventually(async () => {
    const reply = await fetch(`http://127.0.0.1:${portBase + 2}/readyz`).catch(() => undefined);
    expect(reply?.ok, `${await reply?.text()}\n${server.stderr()}`).toBe(true);
  }, PATIENTLY);
  const paddock = connect({ env: { PADDOCK_SERVER: `127.0.0.1:${portBase}` } });
  cleanUp(() => paddock.close());
  const stop = () => (server.signal("SIGTERM"), server.exited);
  return { paddock, stop };
}

/** Backs up while every service is written to. Gives the writes that were answered before. */
async function underLoad(paddock: Paddock, backUp: () => Promise<void>) {
  await eventually(() => WORK.leasing.write(paddock, `first-${++written}`), PATIENTLY);
  const answered = SERVICES.map((): string[] => []);
  const over = new AbortController();
  const load = Promise.all(
    SERVICES.map(async (service, at) => {
      while (!over.signal.aborted) {
        answered[at]!.push(await WORK[service].write(paddock, `item-${++written}`));
      }
    }),
  );
  const fewest = () => Math.min(...answered.map(({ length }) => length));
  await Promise.race([load, eventually(() => expect(fewest()).toBeGreaterThan(4), PATIENTLY)]);
  const before = structuredClone(answered);
  await Promise.all([load, backUp().finally(() => over.abort())]);
  return before;
}

async function expectWhole(paddock: Paddock, answered: string[][]): Promise<void> {
  for (const [at, service] of SERVICES.entries()) {
    const held = new Set(await WORK[service].read(paddock));
    expect([service, answered[at]!.filter((key) => !held.has(key))]).toEqual([service, []]);
  }
}

/** A cursor is EPOCH-SEQUENCE. */
async function epochsOf({ leasing, maintenance, capacity, graph, quota }: Paddock) {
  const lists = [
    leasing.listLeases({}),
    maintenance.listRequests({}),
    capacity.listPools({}),
    graph.listRuns({}),
    quota.listClaims({}),
  ];
  return (await Promise.all(lists)).map(({ cursor }) => Number(cursor.split("-")[0]));
}

async function expectNewEpochs(paddock: Paddock, earlier: number[]): Promise<number[]> {
  const epochs = await epochsOf(paddock);
  for (const [at, epoch] of epochs.entries()) expect(epoch).toBeGreaterThan(earlier[at]!);
  return epochs;
}

test("a backup under load restores whole, from libsql to PostgreSQL and back", async () => {
  const [firstDir, lastDir, url] = [tempDir(), tempDir(), await testing.testDatabase()];
  const file = join(tempDir(), "paddock.backup");

  const first = await serve("--data-dir", firstDir);
  const onLibsql = await underLoad(first.paddock, async () => {
    expect(await runPaddock(["backup", file, "--data-dir", firstDir])).toMatchObject({ code: 0 });
  });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const late = await first.paddock.maintenance.requestMaintenance({ nodes: ["late"], reason: "x" });
  await first.paddock.maintenance.untilDrained(late.request!.id);
  const firstEpochs = await epochsOf(first.paddock);
  await first.stop();

  expect(await runPaddock(["restore", file, "--database-url", url])).toMatchObject({ code: 0 });
  const second = await serve("--database-url", url);
  await expectWhole(second.paddock, onLibsql);
  const secondEpochs = await expectNewEpochs(second.paddock, firstEpochs);
  const { holds } = await second.paddock.maintenance.listHolds({ request: late.request!.id });
  expect(holds).toMatchObject([
    { node: "late", phase: "HOLD_PHASE_QUARANTINED", failure: { reason: "RESTORED" } },
  ]);

  const onPostgres = await underLoad(second.paddock, async () => {
    // The variable says where to read, and the flag overrules it.
    const pipe = '"$0" "$1" backup - | "$0" "$1" restore - --data-dir "$2"';
    const command = ["sh", "-c", pipe, process.execPath, inject("paddockBundle").value, lastDir];
    const env = { PADDOCK_DATABASE_URL: url };
    expect(await runCommand(command, { env })).toMatchObject({ code: 0 });
  });
  await second.stop();

  // Only its checksum is missing, so all five stores have been refilled by the time that shows.
  const cut = join(tempDir(), "cut.backup");
  writeFileSync(cut, readFileSync(file).subarray(0, -8));
  expect(await runPaddock(["restore", cut, "--data-dir", lastDir, "--replace"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("the backup is cut short"),
  });

  const last = await serve("--data-dir", lastDir);
  await expectWhole(last.paddock, onLibsql);
  await expectWhole(last.paddock, onPostgres);
  await expectNewEpochs(last.paddock, secondEpochs);
});

test("a backup that fails leaves the file as it was, and one never replaces another kind", async () => {
  const dir = tempDir();
  const [earlier, notes] = [join(dir, "earlier"), join(dir, "notes")];
  writeFileSync(earlier, Buffer.from([0x1f, 0x8b, 1]));
  writeFileSync(notes, "mine");
  const attempts = await Promise.all(
    [earlier, notes, "leasing"].map((file) => runPaddock(["backup", file], { cwd: dir })),
  );
  expect(attempts).toMatchObject([
    { code: 1, stderr: expect.stringContaining("no service has a store in") },
    { code: 2, stderr: expect.stringContaining("is not a backup") },
    { code: 2, stderr: expect.stringContaining("the file comes first") },
  ]);
  expect(readdirSync(dir)).toEqual(["earlier", "notes"]);
  expect([readFileSync(earlier).length, readFileSync(notes, "utf8")]).toEqual([3, "mine"]);
});
