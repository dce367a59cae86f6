import { testCluster } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { beforeAll, expect, test } from "vitest";
import { setUp } from "./testing/harness.ts";
import * as make from "./testing/objects.ts";

const { configMap, deployment, object, withMetadata } = make;
const HOLD = { finalizers: ["example.com/hold"] };

let cluster;
beforeAll(async () => {
  cluster = await testCluster();
});

function vertex(id, action, desired, { original, ...rest } = {}) {
  const originalJson = original && JSON.stringify(original);
  return { id, action: `ACTION_${action}`, json: JSON.stringify(desired), originalJson, ...rest };
}

test("each of the six actions makes its request, and the root goes last", async () => {
  const app = await setUp(cluster);
  const [put, patched, deleted] = await Promise.all(
    ["put", "patched", "deleted"].map((name) => app.create(configMap(name, { a: "1", b: "2" }))),
  );
  const root = await app.create(deployment("root"));
  await app.patch(patched, { data: { theirs: "3" } });
  const reported = { ...withMetadata(root, HOLD), status: { replicas: 7 } };
  const vertices = [
    vertex("root", "STATUS", reported, { original: root }),
    vertex("create", "CREATE", configMap("created")),
    vertex("update", "UPDATE", { ...put, data: { a: "9" } }),
    vertex("patch", "PATCH", { ...patched, data: { a: "9" } }, { original: patched }),
    vertex("delete", "DELETE", deleted),
    vertex("noop", "NOOP", configMap("never")),
  ];
  const outcomes = {
    root: "UPDATED",
    create: "CREATED",
    update: "UPDATED",
    patch: "UPDATED",
    delete: "DELETED",
    noop: "UNCHANGED",
  };
  const planned = await app.plan({ executeGraph: app.graphRequest(vertices, {}, "root") });
  expect(Object.fromEntries(planned.map(({ id, outcome }) => [id, outcome.slice(8)]))).toEqual(
    outcomes,
  );
  expect(planned[0].diff).toContain("+  replicas: 7");
  expect(await app.find(put)).toEqual(put);

  const ended = await app.execute(vertices, {}, "root");
  expect(ended.results).toEqual(outcomes);
  expect((await app.find(put)).data).toEqual({ a: "9" });
  expect((await app.find(patched)).data).toEqual({ a: "9", theirs: "3" });
  expect(await app.find(root)).toMatchObject({ metadata: HOLD, status: { replicas: 7 } });
  expect([await app.find(deleted), await app.find(configMap("never"))]).toEqual([
    undefined,
    undefined,
  ]);
  const versions = Object.values(ended.vertices).map(({ resourceVersion }) =>
    Number(resourceVersion),
  );
  expect(Number(ended.vertices.root.resourceVersion)).toBe(Math.max(...versions));
});

test("a nameless object or a missing action is refused, and the service stays up", async () => {
  const app = await setUp(cluster);
  const nameless = vertex("a", "CREATE", { apiVersion: "v1", kind: "Service" });
  expect(await refusal(app.execute([nameless]))).toMatchObject({
    code: "INVALID_ARGUMENT",
    reason: "INVALID_OBJECT",
  });
  expect(await refusal(app.execute([vertex("a", "CREATE", null)]))).toMatchObject({
    code: "INVALID_ARGUMENT",
  });
  expect(
    (await refusal(app.execute([vertex("a", "UNSPECIFIED", configMap("a"))]))).message,
  ).toMatch(/^graph.vertices\[0\].action: must be CREATE/);
  expect((await app.execute([vertex("", "CREATE", configMap("a"))])).results).toEqual({
    0: "CREATED",
  });
});

test("peers run side by side, wait for readiness, and each has its own result", async () => {
  const app = await setUp(cluster);
  const gate = (id) => vertex(id, "CREATE", configMap(id), { readyWhen: "has(self.data.ready)" });
  const awaited = vertex("theirs", "NOOP", configMap("theirs"), { readyWhen: "true" });
  const last = vertex("last", "CREATE", configMap("last"), { dependencies: ["a", "b", "theirs"] });
  const run = await app.start.execute([last, gate("a"), gate("b"), awaited], { concurrency: 1 });
  const waiting = "WAITING NOT_READY";
  await run.reaches({ a: waiting, b: waiting, theirs: waiting, last: "PENDING DEPENDENCY" });
  for (const name of ["a", "b"]) await app.patch(configMap(name), { data: { ready: "yes" } });
  await app.create(configMap("theirs"));
  expect((await run.ended()).results).toEqual({
    a: "CREATED",
    b: "CREATED",
    theirs: "UNCHANGED",
    last: "CREATED",
  });
});

test("a tolerated answer does not look like a write", async () => {
  const app = await setUp(cluster);
  await app.create(configMap("there", { key: "old" }));
  const absent = configMap("absent");
  const { results, run } = await app.execute([
    vertex("create", "CREATE", configMap("there")),
    vertex("update", "UPDATE", withMetadata(absent, { uid: "1", resourceVersion: "1" })),
    vertex("patch", "PATCH", configMap("absent", {}), { original: absent }),
    vertex("delete", "DELETE", absent),
    vertex("status", "STATUS", deployment("absent")),
  ]);
  expect(results).toEqual({
    create: "ALREADY_EXISTS",
    update: "NOT_FOUND",
    patch: "NOT_FOUND",
    delete: "NOT_FOUND",
    status: "FAILED NOT_FOUND",
  });
  expect(run.progress).toMatchObject({ created: 0, updated: 0, deleted: 0, unchanged: 4 });
});

test("CREATE over a terminating object waits for it to go, and then creates", async () => {
  const app = await setUp(cluster);
  const old = await app.create(withMetadata(configMap("a"), HOLD));
  await app.remove(old);
  const run = await app.start.execute([vertex("a", "CREATE", configMap("a"))]);
  await run.reaches({ a: "WAITING TERMINATING" });
  await app.patch(old, { metadata: { finalizers: null } });
  expect((await run.ended()).results).toEqual({ a: "CREATED" });
  expect((await app.find(old)).metadata.uid).not.toBe(old.metadata.uid);
});

test("no action touches the successor of the object that was read, or a newer version", async () => {
  const app = await setUp(cluster);
  const old = await app.create(configMap("a"));
  await app.remove(old);
  const successor = await app.create(configMap("a"));
  const stale = await app.create(configMap("b"));
  await app.patch(stale, { data: { key: "newer" } });
  const result = async (...args) => (await app.execute([vertex("v", ...args)])).results.v;
  expect(await result("DELETE", old)).toBe("NOT_FOUND");
  expect(await result("PATCH", { ...old, data: {} }, { original: old })).toBe("FAILED CONFLICT");
  expect(await result("UPDATE", { ...old, data: {} })).toBe("FAILED CONFLICT");
  expect(await result("UPDATE", { ...stale, data: {} })).toBe("FAILED CONFLICT");
  expect(await app.find(old)).toEqual(successor);
});

test("propagation, finalizers and subresources reach the server", async () => {
  const app = await setUp(cluster);
  const [orphaning, foreground, own] = await Promise.all(
    ["orphaning", "foreground", "own"].map((name) =>
      app.create(withMetadata(configMap(name), HOLD)),
    ),
  );
  const [scaled, patched] = await Promise.all(
    ["scaled", "patched"].map((n) => app.create(deployment(n))),
  );
  const more = (each) => ({ ...each, spec: { ...each.spec, replicas: 3 } });
  const removeFinalizers = HOLD.finalizers;
  const { run } = await app.execute(
    [
      vertex("a", "DELETE", orphaning, { propagation: "PROPAGATION_ORPHAN", removeFinalizers }),
      vertex("b", "DELETE", foreground, { propagation: "PROPAGATION_FOREGROUND" }),
      vertex("c", "DELETE", own, { removeFinalizers }),
      vertex("d", "UPDATE", more(scaled), { subresource: "scale" }),
      vertex("e", "PATCH", more(patched), { original: patched, subresource: "scale" }),
    ],
    { noWait: true },
  );
  expect(run.failure).toBeUndefined();
  expect((await app.find(orphaning)).metadata.finalizers).toEqual(["orphan"]);
  expect((await app.find(foreground)).metadata.finalizers).toContain("foregroundDeletion");
  expect(await app.find(own)).toBeUndefined();
  for (const each of [scaled, patched]) {
    const { spec, metadata } = await app.find(each);
    const ours = metadata.managedFields.find(({ manager }) => manager.startsWith("paddock"));
    expect([spec.replicas, ours.subresource]).toEqual([3, "scale"]);
  }
});

test("a failed status write does not hide the failure that it reports", async () => {
  const app = await setUp(cluster);
  const { run, results } = await app.execute(
    [
      vertex("root", "STATUS", deployment("absent"), { runAfterFailure: true }),
      vertex("bad", "CREATE", configMap("Not_A_Name")),
    ],
    {},
    "root",
  );
  expect(results).toEqual({ root: "FAILED NOT_FOUND", bad: "FAILED INVALID" });
  expect(run.failure).toMatchObject({ vertex: "bad", reason: "INVALID" });
});

test("a definition and its instance go in one graph, with integers beyond 2^53 intact", async () => {
  const app = await setUp(cluster);
  const widget = vertex("widget", "CREATE", object("example.com/v1", "Widget", "w", { n: 1 }));
  const { results } = await app.execute([
    { ...widget, json: widget.json.replace(":1}", ":9007199254740993}"), dependencies: ["crd"] },
    vertex("crd", "CREATE", make.definition("example.com", "Widget")),
  ]);
  expect(results).toEqual({ crd: "CREATED", widget: "CREATED" });
  const path = `/apis/example.com/v1/namespaces/${app.name}/widgets/w`;
  expect(await cluster.kubectl(["get", "--raw", path])).toContain("9007199254740993");
});

test("a set takes over what a graph of its name created", async () => {
  const app = await setUp(cluster);
  await app.execute([vertex("a", "CREATE", configMap("a"))]);
  expect((await app.apply([configMap("a", { key: "new" })])).results).toEqual({ a: "UPDATED" });
});

test("writes and waits outlast a restart of the API server", async () => {
  const app = await setUp(cluster);
  const gate = vertex("gate", "CREATE", configMap("gate"), { readyWhen: "has(self.data.ready)" });
  const waiting = await app.start.execute([gate], { timeoutMs: 100_000 });
  await waiting.reaches({ gate: "WAITING NOT_READY" });
  let retrying;
  await cluster.restartApiServer(async () => {
    const request = app.graphRequest([vertex("a", "CREATE", configMap("a"))], {
      timeoutMs: 100_000,
    });
    retrying = app.follow((await app.client.executeGraph({ ...request, name: "" })).run);
    await retrying.reaches({ a: "WAITING RETRYING" });
    expect((await refusal(app.planApply([configMap("a")]))).reason).toBe("CLUSTER_UNAVAILABLE");
  });
  await app.patch(configMap("gate"), { data: { ready: "yes" } });
  expect((await waiting.ended()).results).toEqual({ gate: "CREATED" });
  const { results, vertices } = await retrying.ended();
  expect(results).toEqual({ a: "CREATED" });
  expect(vertices.a.attempts).toBeGreaterThan(1);
});
