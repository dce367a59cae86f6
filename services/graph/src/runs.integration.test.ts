import { writeFileSync } from "node:fs";
import { connect as connectHttp2 } from "node:http2";
import { join } from "node:path";
import { systemClock } from "@paddock/runtime";
import { dumpStore, loadStore } from "@paddock/store";
import * as testing from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import Libsql from "libsql";
import { beforeAll, describe, expect, test } from "vitest";
import { all, graphClient, setUp, startGraph, workspace } from "./testing/harness.ts";
import { after, configMap, inWave, latch, secret } from "./testing/objects.ts";
import { graphSchemas } from "./store/schema.ts";

const { eventually, tempDir, testDatabase } = testing;
const READY = { data: { ready: "yes" } };
const WAITING = "WAITING NOT_READY";

let cluster;
beforeAll(async () => {
  cluster = await testing.testCluster();
});

function keyFile(text = "k") {
  const path = join(tempDir(), "key");
  writeFileSync(path, text.repeat(32));
  return path;
}

describe.each(["libsql", "PostgreSQL"])("on %s", (engine) => {
  const storeFlags = async () => ({
    dataDir: tempDir(),
    ...(engine === "PostgreSQL" && { databaseUrl: await testDatabase() }),
  });

  test("a run that is killed halfway through 200 objects resumes by itself", async () => {
    const space = await workspace(cluster);
    const { dataDir, databaseUrl } = await storeFlags();
    const where = databaseUrl
      ? [`--database-url=${databaseUrl}`, `--graph-key-file=${keyFile()}`]
      : [`--data-dir=${dataDir}`];
    const port = await testing.freePortBase();
    const serve = async () => {
      const process = await testing.startPaddock([
        "serve",
        "graph",
        `--port-base=${port}`,
        `--kubeconfig=${cluster.kubeconfigPath}`,
        ...where,
      ]);
      await eventually(() => expect(process.stderr()).toContain("serving"), { timeoutMs: 60_000 });
      return { process, app: graphClient(`127.0.0.1:${port}`, space.name) };
    };
    const first = await serve();
    await first.app.apply([configMap("old")]);
    const maps = Array.from({ length: 198 }, (_, n) =>
      inWave(Number(n >= 150), configMap(`c${n}`)),
    );
    const objects = [latch("gate"), ...maps, inWave(1, secret("pin", { pin: "1" }))];
    const { id } = await first.app.start.apply(objects, { concurrency: 2 });
    await eventually(async () => expect(await space.find(configMap("c99"))).toBeDefined());
    first.process.signal("SIGKILL");
    await first.process.exited;

    const { app } = await serve();
    const queued = await app.start.apply(objects);
    await space.patch(latch("gate"), READY);
    const { run } = await app.follow({ id }).ended();
    expect(run).toMatchObject({ state: "RUN_STATE_SUCCEEDED", resumes: 1 });
    expect(run.progress).toMatchObject({ total: 201, succeeded: 201, created: 200, deleted: 1 });
    expect((await space.find(secret("pin", {}))).data).toEqual({ pin: "MQ==" });
    expect((await queued.ended()).run.progress).toMatchObject({ total: 200, unchanged: 200 });
  });

  test("runs, vertices and sets are listed in pages", async () => {
    const app = await setUp(cluster, { flags: await storeFlags() });
    const done = await app.apply([configMap("a"), { ...configMap("b"), dat: {} }, configMap("c")]);
    const live = await app.start.apply([latch("gate")]);
    const other = await graphClient(app.service.address, "other").apply([]);
    const pages = async (method, request, field, pick) => {
      const found = [];
      let pageToken = "";
      do {
        const page = await app.client[method]({ ...request, pageSize: 1, pageToken });
        found.push(...page[field].map(pick));
        pageToken = page.nextPageToken;
      } while (pageToken);
      return found;
    };
    const runs = (request) => pages("listRuns", request, "runs", ({ id }) => id);
    expect(await runs({})).toEqual([other.run.id, live.id, done.run.id]);
    expect(await runs({ name: app.name })).toEqual([live.id, done.run.id]);
    expect(await runs({ unfinished: true })).toEqual([live.id]);
    const succeeded = { runId: done.run.id, states: ["VERTEX_STATE_SUCCEEDED"] };
    expect(await pages("listVertices", succeeded, "vertices", ({ index }) => index)).toEqual([
      0, 2,
    ]);
    expect(await pages("listSets", {}, "sets", ({ name, objects }) => [name, objects])).toEqual([
      ["other", 0],
      [app.name, 4],
    ]);
    const leaving = await pages("listSetObjects", { name: app.name }, "objects", (o) => o.leaving);
    expect(leaving).toEqual([true, true, true, false]);
  });

  test("old runs are dropped, and their set stays", async () => {
    let aheadMs = 0;
    const clock = { ...systemClock, now: () => Date.now() + aheadMs };
    const flags = { ...(await storeFlags()), graphHistory: "1h", graphHistoryLimit: "2" };
    const app = await setUp(cluster, { flags, clock });
    const other = graphClient(app.service.address, "other");
    const kept = (count) =>
      eventually(async () => expect((await app.client.listRuns({})).runs).toHaveLength(count));
    const { run } = await app.apply([configMap("a")]);
    for (const minutes of [2, 4]) {
      aheadMs = minutes * 60_000;
      await other.apply([]);
    }
    await kept(2);
    aheadMs = 2 * 3_600_000;
    await other.apply([]);
    await kept(1);
    expect((await refusal(app.client.getRun({ id: run.id }))).reason).toBe("RUN_NOT_FOUND");
    expect((await app.client.getSet({ name: app.name })).set).toMatchObject({
      objects: 1,
      lastRun: run,
    });
  });
});

test("runs of one set never overlap, and either can be cancelled", async () => {
  const app = await setUp(cluster);
  const gate = latch("gate");
  const first = await app.start.apply([gate, after(configMap("behind"), app.name, gate)]);
  const [second, third] = [
    await app.start.apply([configMap("b")]),
    await app.start.apply([configMap("c")]),
  ];
  await first.reaches({ gate: WAITING });
  expect((await app.client.getRun({ id: second.id })).run).toMatchObject({
    state: "RUN_STATE_QUEUED",
    blocker: { reason: "EARLIER_RUN", ref: `run/${first.id}` },
  });
  expect((await app.client.cancelRun({ id: second.id })).run.state).toBe("RUN_STATE_CANCELLED");
  const stopping = await app.client.cancelRun({ id: first.id });
  expect(stopping.run.state).toMatch(/^RUN_STATE_CANCELL(ING|ED)$/);
  const { run, results } = await first.ended();
  expect([run.state, results]).toEqual([
    "RUN_STATE_CANCELLED",
    { gate: "CANCELLED CREATED", behind: "CANCELLED" },
  ]);
  expect((await third.ended()).results).toEqual({
    c: "CREATED",
    gate: "DELETED",
    behind: "NOT_FOUND",
  });
  expect((await app.client.cancelRun({ id: third.id })).run.state).toBe("RUN_STATE_SUCCEEDED");
});

test("a repeated request gives its first run, and a reused id is refused", async () => {
  const app = await setUp(cluster);
  const send = (data) =>
    app.client.applySet({ ...app.applyRequest([configMap("a", data)]), requestId: "r" });
  const [first, second] = [await send({ a: "1" }), await send({ a: "1" })];
  expect(second.run.id).toBe(first.run.id);
  expect((await refusal(send({ a: "2" }))).reason).toBe("REQUEST_ID_REUSED");
});

test("a watch goes on from its cursor, and only its last message is final", async () => {
  const app = await setUp(cluster);
  const json = JSON.stringify(configMap("a"));
  const vertices = Array.from({ length: 600 }, () => ({ action: "ACTION_NOOP", json }));
  const { id } = (await app.execute(vertices)).run;
  const [first, ...rest] = await all(app.client.watchRun({ id }));
  expect([first.run.state, rest.at(-1).run.state]).toEqual([
    "RUN_STATE_RUNNING",
    "RUN_STATE_SUCCEEDED",
  ]);
  expect(await all(app.client.watchRun({ id, cursor: first.cursor }))).toEqual(rest);
  expect(await all(app.client.watchRun({ id, omitVertices: true }))).toMatchObject([
    { vertices: [] },
  ]);
});

test("a run has events and metrics, a span for each vertex, and leaves no input behind", async () => {
  const receiver = await testing.otlpReceiver();
  const app = await setUp(cluster, { env: { OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url } });
  const run = await app.start.apply([configMap("a"), latch("gate")]);
  await run.reaches({ a: "CREATED", gate: WAITING });
  await app.patch(latch("gate"), READY);
  const types = [];
  for await (const { metadata, event } of app.client.watch({ cursor: "earliest" })) {
    if (!metadata) continue;
    expect([metadata.subject, event.name]).toEqual([run.id, app.name]);
    types.push(metadata.type.replace("paddock.graph.v1.", ""));
    if (event.run?.endTime) break;
  }
  expect(types.toSorted((a, b) => a.localeCompare(b)).join()).toBe(
    "run.queued,run.started,run.succeeded,vertex.succeeded,vertex.succeeded,vertex.waiting",
  );
  const file = new Libsql(join(app.service.dataDir, "graph.db"));
  await eventually(() => expect(file.prepare("select * from inputs").all()).toEqual([]));
  file.close();
  const metrics = await (await fetch(`${app.service.admin}/metrics`)).text();
  expect(metrics).toMatch(/^paddock_graph_inventory_objects.* 2$/m);
  expect(metrics).toMatch(/^paddock_graph_run_duration_seconds_count.*succeeded.* 1$/m);

  await app.service.stop();
  const span = (name) => receiver.spans().filter((each) => each.name.endsWith(name));
  const [[call], [whole]] = [span("ApplySet"), span("run apply")];
  expect(whole.parentSpanId).toBe(call.spanId);
  expect(span("apply ConfigMap").map(({ parentSpanId }) => parentSpanId)).toEqual([
    whole.spanId,
    whole.spanId,
  ]);
});

test("a run is cancelled while other calls are shed", async () => {
  const app = await setUp(cluster, { flags: { maxCalls: "1" } });
  const running = await app.start.apply([latch("gate")]);
  const session = connectHttp2(`http://${app.service.address}`);
  testing.cleanUp(() => session.destroy());
  const path = "/paddock.graph.v1.GraphService/ListSets";
  await eventually(async () => {
    // A call whose request never comes keeps its place.
    session.request({ ":method": "POST", ":path": path, "content-type": "application/grpc" });
    expect((await refusal(app.client.listSets({}))).reason).toBe("OVERLOADED");
  });
  await app.client.cancelRun({ id: running.id });
  expect((await running.ended()).run.state).toBe("RUN_STATE_CANCELLED");
});

test("a restore fails the backup's unfinished runs, and prunes nothing that has moved since", async () => {
  const flags = { graphKeyFile: keyFile() };
  const app = await setUp(cluster, { flags });
  const [moved, contested] = [configMap("moved"), configMap("contested")];
  await app.apply([moved, contested, configMap("left")]);
  const work = (version) => [latch("gate"), inWave(1, configMap("config", { version }))];
  const send = async (objects, name) =>
    (await app.client.applySet({ ...app.applyRequest(objects), name })).run;
  const unfinished = [await send(work("1"), "slow"), await send(work("2"), "slow")];
  await app.follow(unfinished[0]).reaches({ gate: WAITING });
  const backup = [];
  const { dataDir } = app.service;
  await dumpStore({ service: "graph", dataDir }, graphSchemas, (line) => void backup.push(line));

  await app.patch(latch("gate"), READY);
  await app.follow(await send(work("3"), "slow")).ended();
  await app.follow(await send([moved, contested], "newer")).ended();
  await app.service.stop();
  const restored = { service: "graph", dataDir: tempDir() };
  await loadStore(restored, graphSchemas, backup, Date.now());
  const service = await startGraph(cluster, { flags: { ...flags, dataDir: restored.dataDir } });
  const again = graphClient(service.address, app.name);

  for (const run of unfinished) {
    expect((await again.follow(run).ended()).run.failure.reason).toBe("RESTORED");
  }
  expect((await app.find(configMap("config"))).data).toEqual({ version: "3" });
  const first = await again.apply([moved, configMap("contested", { key: "mine" })]);
  expect(first.results).toMatchObject({ contested: "FAILED FIELD_CONFLICT" });
  expect(first.run.warnings).toEqual([expect.stringContaining("from a backup")]);
  const second = await again.apply([]);
  expect(second.results).toEqual({ moved: "KEPT", contested: "KEPT", left: "DELETED" });
  expect(second.run.warnings).toEqual([]);
});

test("a run keeps its order, and a diff of each change with no Secret's value", async () => {
  const app = await setUp(cluster);
  const diffs = async ({ run, vertices }) => {
    const found = {};
    for (const [name, { index }] of Object.entries(vertices)) {
      const { diff, diffOmitted } = await app.client.getVertex({ runId: run.id, index });
      found[name] = diffOmitted || diff.split("\n").filter((line) => /^[+-] +\w+: /.test(line));
    }
    return found;
  };
  await app.create(configMap("adopted"));
  const [same, gone] = [configMap("same"), configMap("gone")];
  const first = await app.apply([same, gone, configMap("edited"), secret("pin", { pin: "1" })]);
  expect((await diffs(first)).same).toContain("+  key: value");

  const edited = inWave(1, configMap("edited", { key: "new" }));
  const second = await app.apply([same, edited, secret("pin", { pin: "2" }), configMap("adopted")]);
  expect(await diffs(second)).toEqual({
    same: [],
    edited: expect.arrayContaining(["-  key: value", "+  key: new"]),
    pin: ['-  pin: "*** (before)"', '+  pin: "*** (after)"'],
    adopted: expect.stringContaining("No diff was kept"),
    gone: expect.arrayContaining(["-  key: value"]),
  });
  const { edges, stages } = await app.client.getRunGraph({ runId: second.run.id });
  const reaches = (from, goal) =>
    from === goal || edges.some((edge) => edge.from === from && reaches(edge.to, goal));
  expect([reaches(0, 1), reaches(1, 4), reaches(1, 0), reaches(0, 2)]).toEqual([
    true,
    true,
    false,
    false,
  ]);
  expect(stages.map(({ index }) => index)).toEqual(stages.map((_, at) => 5 + at));
  const missing = app.client.getVertex({ runId: second.run.id, index: 5 });
  expect((await refusal(missing)).reason).toBe("VERTEX_NOT_FOUND");
});

test("after a restart, a deletion spares the successor of the object that it first saw", async () => {
  const app = await setUp(cluster);
  const held = configMap("held");
  await app.create({ ...held, metadata: { name: "held", finalizers: ["example.com/hold"] } });
  const started = await app.start.execute([
    { id: "held", action: "ACTION_DELETE", json: JSON.stringify(held) },
  ]);
  await started.reaches({ held: "WAITING TERMINATING" });
  await app.service.stop();
  await app.patch(held, { metadata: { finalizers: null } });
  const successor = await app.create(held);
  const { address } = await startGraph(cluster, { flags: { dataDir: app.service.dataDir } });
  expect((await graphClient(address, app.name).follow(started).ended()).results).toEqual({
    held: "DELETED",
  });
  expect(await app.find(held)).toEqual(successor);
});

test("replicas share a key, serve each other's runs, and take over from the leader", async () => {
  const flags = { databaseUrl: await testDatabase(), graphKeyFile: keyFile() };
  const leader = await setUp(cluster, { flags });
  await expect(
    startGraph(cluster, { flags: { ...flags, graphKeyFile: keyFile("x") } }),
  ).rejects.toThrow(/another replica has a different key/);
  const follower = graphClient((await startGraph(cluster, { flags })).address, leader.name);
  const started = await follower.start.apply([
    latch("gate"),
    inWave(1, secret("pin", { pin: "1" })),
  ]);
  await started.reaches({ gate: WAITING });
  await leader.service.stop();
  await leader.patch(latch("gate"), READY);
  expect(await started.ended()).toMatchObject({
    run: { resumes: 1 },
    results: { gate: "CREATED", pin: "CREATED" },
  });
});

test("a run whose key is lost fails, says so, and frees its set", async () => {
  const app = await setUp(cluster);
  const started = await app.start.apply([latch("gate")]);
  await started.reaches({ gate: WAITING });
  await app.service.stop();
  const flags = { dataDir: app.service.dataDir, graphKeyFile: keyFile() };
  const again = graphClient((await startGraph(cluster, { flags })).address, app.name);
  expect((await again.follow(started).ended()).run.failure.reason).toBe("KEY_MISMATCH");
  expect((await again.delete()).results).toEqual({ gate: "DELETED" });
});

test("a bundle of 50 MB and 20,000 objects is stored and scheduled, and a larger one refused", async () => {
  const app = await setUp(cluster);
  const bundle = (count) =>
    Array.from({ length: count }, (_, n) =>
      inWave(1, configMap(`c${n}`, { key: "x".repeat(2400) })),
    );
  const started = await app.start.apply([latch("gate"), ...bundle(20_000)]);
  await started.reaches({ gate: WAITING });
  await app.client.cancelRun({ id: started.id });
  const last = (await all(app.client.watchRun({ id: started.id, omitVertices: true }))).at(-1);
  expect(last.run.progress).toMatchObject({ total: 20_001, cancelled: 20_001 });
  expect(await refusal(app.apply(bundle(25_000)))).toMatchObject({
    reason: "REQUEST_TOO_LARGE",
    message: expect.stringContaining("the limit is 62914560"),
  });
});
