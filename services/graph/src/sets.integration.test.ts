import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, otlpReceiver, testCluster } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { beforeAll, describe, expect, test } from "vitest";
import { all, graphClient, requestCount, setUp } from "./testing/harness.ts";
import * as make from "./testing/objects.ts";

const { after, annotated, configMap, deployment, inWave, job, latch, object, secret } = make;
const READY = { data: { ready: "yes" } };

let cluster;
beforeAll(async () => {
  cluster = await testCluster();
});

/** Denies an operation in the test's namespace, and gives the function that allows it again. */
async function deny(app, operation, resource, probe, messageExpression = "'denied'") {
  const policy = (kind, spec) =>
    object("admissionregistration.k8s.io/v1", kind, app.name, { spec });
  const rule = {
    apiGroups: [""],
    apiVersions: ["v1"],
    operations: [operation],
    resources: [resource],
  };
  await app.create(
    policy("ValidatingAdmissionPolicy", {
      matchConstraints: { resourceRules: [rule] },
      validations: [{ expression: `request.namespace != '${app.name}'`, messageExpression }],
    }),
  );
  const binding = policy("ValidatingAdmissionPolicyBinding", {
    policyName: app.name,
    validationActions: ["Deny"],
  });
  await app.create(binding);
  await eventually(() => expect(probe()).rejects.toThrow(/denied/));
  return async () => {
    await app.remove(binding);
    await eventually(probe);
  };
}

describe("order and readiness", () => {
  test("a chain that never becomes ready holds up only its own dependant", async () => {
    const app = await setUp(cluster);
    const [b, d] = [latch("b"), configMap("d")];
    const objects = [after(configMap("a"), app.name, b), b, after(configMap("c"), app.name, d), d];
    const run = await app.start.apply(objects);
    const { vertices } = await run.reaches({
      a: "PENDING DEPENDENCY",
      b: "WAITING NOT_READY",
      c: "CREATED",
      d: "CREATED",
    });
    expect(vertices.a.blocker.ref).toBe(`vertex/ConfigMap/${app.name}/b`);
    expect(vertices.b.blocker.message).toBe("`has(self.data.ready)` is not true");
    await app.patch(b, READY);
    expect((await run.ended()).run.progress).toMatchObject({ total: 4, succeeded: 4, created: 4 });
  });

  test("a Job that exists unchanged, and is still running, gates until it completes", async () => {
    const app = await setUp(cluster);
    const [migrate, web] = [job("migrate"), deployment("web")];
    await app.apply([migrate], { noWait: true });
    const time = "2026-01-01T00:00:00Z";
    await app.patch(migrate, { status: { startTime: time } }, "status");

    const run = await app.start.apply([migrate, after(web, app.name, migrate)], { noWait: true });
    await run.reaches({ migrate: "WAITING NOT_READY", web: "PENDING DEPENDENCY" });
    expect(await app.find(web)).toBeUndefined();
    const conditions = ["SuccessCriteriaMet", "Complete"].map((type) => ({ type, status: "True" }));
    await app.patch(migrate, { status: { conditions, completionTime: time } }, "status");
    expect((await run.ended()).results).toEqual({ migrate: "UNCHANGED", web: "CREATED" });
  });

  test("a failed Job skips what depends on it, by name, and pruning, but nothing else", async () => {
    const app = await setUp(cluster);
    await app.apply([configMap("old")]);
    const migrate = job("migrate");
    const run = await app.start.apply([
      migrate,
      after(deployment("web"), app.name, migrate),
      configMap("other"),
    ]);
    await run.reaches({ migrate: "WAITING NOT_READY" });
    const conditions = ["FailureTarget", "Failed"].map((type) => ({ type, status: "True" }));
    await app.patch(
      migrate,
      { status: { conditions, startTime: "2026-01-01T00:00:00Z" } },
      "status",
    );

    const ended = await run.ended();
    expect(ended.results).toEqual({
      migrate: "FAILED UNHEALTHY",
      web: "SKIPPED DEPENDENCY_FAILED",
      other: "CREATED",
      old: "SKIPPED DEPENDENCY_FAILED",
    });
    const cause = `Job.batch/${app.name}/migrate`;
    expect(ended.vertices.web.failure).toMatchObject({
      vertex: cause,
      message: expect.stringContaining(cause),
    });
    expect(ended.run).toMatchObject({ state: "RUN_STATE_FAILED", failure: { vertex: cause } });
  });

  test("a wave is ready before the next is written, by one watch for all", async () => {
    const app = await setUp(cluster);
    const first = Array.from({ length: 20 }, (_, n) => latch(`first-${n}`));
    const reads = await requestCount(cluster, "GET", "configmaps");
    const run = await app.start.apply([inWave(1, configMap("second")), ...first], { noWait: true });
    const waiting = Object.fromEntries(
      first.map(({ metadata }) => [metadata.name, "WAITING NOT_READY"]),
    );
    const { vertices } = await run.reaches({ ...waiting, second: "PENDING DEPENDENCY" });
    expect(vertices.second.blocker.message).toBe("waits for sync wave 0");
    for (const each of first) await app.patch(each, READY);
    expect((await run.ended()).run.progress.created).toBe(21);
    expect((await requestCount(cluster, "GET", "configmaps")) - reads).toBeLessThan(first.length);
  });

  test("an object that was ready before this write is judged by its new version", async () => {
    const app = await setUp(cluster);
    const gate = latch("gate");
    await app.apply([{ ...latch("late"), ...READY }]);
    const late = after(latch("late"), app.name, gate);
    const run = await app.start.apply([gate, late]);
    await run.reaches({ gate: "WAITING NOT_READY" });
    await app.patch(gate, READY);
    await run.reaches({ late: "WAITING NOT_READY" });
    await app.remove(late);
    expect((await run.ended()).vertices.late.failure.message).toMatch(
      /deleted before it became ready/,
    );
  });

  test("a bad object fails at once, and an unknown kind with a warning", async () => {
    const app = await setUp(cluster);
    const { results, vertices, run } = await app.apply([
      { ...configMap("typo"), dat: {} },
      object("example.com/v1", "Nothing", "unknown"),
      make.withMetadata(configMap("homeless"), { namespace: "absent" }),
      configMap("good"),
    ]);
    expect(results).toEqual({
      typo: "FAILED INVALID",
      unknown: "FAILED UNKNOWN_KIND",
      homeless: "FAILED NOT_FOUND",
      good: "CREATED",
    });
    expect(vertices.typo).toMatchObject({ attempts: 1, source: { file: "app.yaml", line: 1 } });
    expect(run.warnings).toEqual([expect.stringContaining("Nothing in example.com/v1")]);
  });

  test("bad input is refused before any write", async () => {
    const app = await setUp(cluster);
    const [a, b, good] = ["a", "b", "good"].map((name) => configMap(name));
    const refused = (...objects) => refusal(app.apply([good, ...objects]));
    expect(await refused(after(a, app.name, b), after(b, app.name, a))).toMatchObject({
      reason: "DEPENDENCY_CYCLE",
    });
    expect(await refused(good)).toMatchObject({ reason: "DUPLICATE_OBJECT" });
    expect(await refused(after(a, app.name, b))).toMatchObject({ reason: "MISSING_DEPENDENCY" });
    expect(await refused({ ...a, metadata: {} })).toMatchObject({
      code: "INVALID_ARGUMENT",
      reason: "INVALID_OBJECT",
      message: "app.yaml:2: the ConfigMap has no metadata.name",
    });
    expect(await app.find(good)).toBeUndefined();
    expect((await app.client.listRuns({})).runs).toEqual([]);
  });
});

describe("applying again", () => {
  test("nothing is written or read singly, yet an edit and a deletion are noticed", async () => {
    const app = await setUp(cluster);
    const maps = Array.from({ length: 30 }, (_, n) => configMap(`c${n}`));
    await app.apply(maps);
    const counts = () =>
      Promise.all(["APPLY", "GET"].map((verb) => requestCount(cluster, verb, "configmaps")));
    const before = await counts();
    expect((await app.apply(maps)).run.progress.unchanged).toBe(30);
    expect(await counts()).toEqual(before);

    await app.patch(maps[0], { data: { key: null } });
    await app.patch(maps[1], { data: { key: "edited" } });
    await app.patch(maps[2], { data: { theirs: "harmless" } });
    await app.remove(maps[3]);
    const changes = await app.planApply(maps);
    expect(changes.filter(({ diff }) => diff !== "").map(({ object }) => object.name)).toEqual([
      "c0",
      "c1",
      "c3",
    ]);
    expect(changes[1].diff).toContain("-  key: edited\n+  key: value\n");
    const { results, vertices } = await app.apply(maps);
    expect(results).toMatchObject({
      c0: "UPDATED",
      c1: "FAILED FIELD_CONFLICT",
      c2: "UNCHANGED",
      c3: "CREATED",
    });
    expect(vertices.c1.failure.message).toMatch(/"someone".*\.data\.key.*--force-conflicts/);
    expect((await app.apply(maps, { forceConflicts: true })).run.progress).toMatchObject({
      updated: 1,
      unchanged: 29,
    });
  });

  test("normalised quantities are no drift", async () => {
    const app = await setUp(cluster);
    const web = deployment("web", {}, { resources: { limits: { cpu: "1000m", memory: "1000M" } } });
    await app.apply([web], { noWait: true });
    await app.patch(web, { status: { replicas: 1 } }, "status");
    expect(await app.planApply([web])).toMatchObject([{ outcome: "OUTCOME_UNCHANGED", diff: "" }]);
    expect((await app.apply([web], { noWait: true })).results).toEqual({ web: "UNCHANGED" });
  });

  test("a key that left stringData leaves the Secret", async () => {
    const app = await setUp(cluster);
    await app.apply([secret("keys", { a: "1", b: "2" })]);
    await app.apply([secret("keys", { a: "1" })]);
    expect((await app.find(secret("keys", {}))).data).toEqual({ a: "MQ==" });
  });

  test("recreation is opt-in, and never for an invalid edit", async () => {
    const app = await setUp(cluster);
    const service = (spec) =>
      object("v1", "Service", "web", { spec: { ports: [{ port: 80 }], ...spec } });
    const uid = async () => (await app.find(service({}))).metadata.uid;
    await app.apply([service({})]);
    const first = await uid();
    const headless = service({ clusterIP: "None" });
    const results = async (manifest, recreate) =>
      (await app.apply([manifest], { recreate })).results.web;

    expect(await results(service({ ports: [] }), true)).toBe("FAILED INVALID");
    expect(await results(service({ clusterIP: "None", ports: [{ port: 0 }] }), true)).toBe(
      "FAILED INVALID",
    );
    expect(await results(headless, false)).toBe("FAILED IMMUTABLE");
    expect(await app.planApply([headless], { recreate: true })).toMatchObject([
      { outcome: "OUTCOME_RECREATED" },
    ]);
    expect(await uid()).toBe(first);
    expect(
      await results(annotated(headless, { "kustomize.toolkit.fluxcd.io/force": "enabled" }), false),
    ).toBe("RECREATED");
    expect(await uid()).not.toBe(first);
  });

  test("recreation spares what is marked to keep, another's object, and a definition", async () => {
    const app = await setUp(cluster);
    const keep = { "helm.sh/resource-policy": "keep" };
    const set = (key, scope) => {
      const frozen = (name) => ({ ...configMap(name, { key }), immutable: true });
      const forced = { ...keep, "kustomize.toolkit.fluxcd.io/force": "enabled" };
      return [
        annotated(frozen("marked"), keep),
        annotated(frozen("forced"), forced),
        frozen("taken"),
        make.definition("recreate.example.com", "Widget", scope),
      ];
    };
    await app.apply(set("a", "Namespaced"));
    const annotations = { "meta.helm.sh/release-name": "theirs" };
    await app.patch(configMap("taken"), { metadata: { annotations } });
    const { results, vertices } = await app.apply(set("b", "Cluster"), { recreate: true });
    expect(results).toEqual({
      marked: "FAILED IMMUTABLE",
      forced: "RECREATED",
      taken: "FAILED IMMUTABLE",
      "widgets.recreate.example.com": "FAILED IMMUTABLE",
    });
    expect(vertices.marked.failure.message).toContain("helm.sh/resource-policy");
  });

  test("a recreated object is back before the next is deleted", async () => {
    const app = await setUp(cluster);
    const set = (key) =>
      ["a", "b"].map((name) => ({ ...configMap(name, { key }), immutable: true }));
    await app.apply(set("old"));
    const [type, namespace] = [{ apiVersion: "v1", kind: "ConfigMap" }, app.name];
    const { resourceVersion } = await app.kube.list(type, { namespace });
    await app.apply(set("new"), { recreate: true, concurrency: 1 });
    const events = [];
    const options = { namespace, resourceVersion, timeoutSeconds: 1 };
    await app.kube.watch(type, options, (event) => events.push(event.type));
    expect(events.filter((each) => each !== "BOOKMARK").join()).toBe("DELETED,ADDED,DELETED,ADDED");
  });

  test("a manifest with a stale version fails at once", async () => {
    const app = await setUp(cluster);
    await app.apply([configMap("a")]);
    const { vertices } = await app.apply([
      make.withMetadata(configMap("a"), { resourceVersion: "1" }),
    ]);
    expect(vertices.a).toMatchObject({
      attempts: 1,
      failure: { reason: "CONFLICT", message: expect.stringContaining("metadata.resourceVersion") },
    });
  });

  test("a terminating object is waited out and made again", async () => {
    const app = await setUp(cluster);
    const map = configMap("a");
    await app.apply([map]);
    await app.patch(map, { metadata: { finalizers: ["example.com/hold"] } });
    await app.remove(map);
    const run = await app.start.apply([map]);
    await run.reaches({ a: "WAITING TERMINATING" });
    await app.patch(map, { metadata: { finalizers: null } });
    expect((await run.ended()).results).toEqual({ a: "CREATED" });
  });
});

describe("pruning and deleting", () => {
  test("an object whose deletion was refused stays recorded, and goes on the next run", async () => {
    const app = await setUp(cluster);
    const [a, b] = [configMap("a"), configMap("b")];
    await app.apply([a, b]);
    const ref = { apiVersion: "v1", kind: "ConfigMap", namespace: app.name, name: "b" };
    const allow = await deny(app, "DELETE", "configmaps", () =>
      app.kube.delete(ref, { dryRun: true }),
    );
    expect((await app.apply([a])).results).toEqual({ a: "UNCHANGED", b: "FAILED INVALID" });
    expect(await app.inventory()).toEqual(["a", "b"]);
    await allow();
    expect((await app.apply([a])).results).toEqual({ a: "UNCHANGED", b: "DELETED" });
    expect([await app.inventory(), await app.find(b)]).toEqual([["a"], undefined]);
  });

  test("a dependency is untouched until its dependant is gone, and a timeout names the finalizer", async () => {
    const app = await setUp(cluster);
    const b = configMap("b");
    const a = after(configMap("a"), app.name, b);
    await app.apply([a, b]);
    await app.patch(a, { metadata: { finalizers: ["example.com/hold"] } });
    const { results, run } = await app.delete({ timeoutMs: 300, noWait: true });
    expect(results).toEqual({ a: "FAILED TIMEOUT", b: "SKIPPED DEPENDENCY_FAILED" });
    expect(run.failure.message).toContain("example.com/hold");
    expect((await app.find(b)).metadata.deletionTimestamp).toBeUndefined();

    const again = await app.start.delete();
    await again.reaches({ a: "WAITING TERMINATING", b: "PENDING DEPENDENCY" });
    await app.patch(a, { metadata: { finalizers: null } });
    expect((await again.ended()).results).toEqual({ a: "DELETED", b: "DELETED" });
    expect((await refusal(app.delete())).reason).toBe("SET_NOT_FOUND");
  });

  test("what is marked, replaced or shared is kept, with its namespace, as the plan says", async () => {
    const app = await setUp(cluster);
    const marked = annotated(configMap("marked"), { "helm.sh/resource-policy": "keep" });
    const [replaced, shared, plain] = ["replaced", "shared", "plain"].map((name) =>
      configMap(name),
    );
    await app.apply([make.namespace(app.name), marked, replaced, shared, plain]);
    await app.remove(replaced);
    await app.create(replaced);
    const other = graphClient(app.service.address, "other");
    await other.apply([make.withMetadata(shared, { namespace: app.name })]);

    const planned = await app.plan({ deleteSet: { name: app.name } });
    const { results, vertices } = await app.delete();
    expect(results).toEqual({
      marked: "KEPT",
      replaced: "KEPT",
      shared: "KEPT",
      plain: "DELETED",
      [app.name]: "KEPT",
    });
    for (const { object, outcome } of planned) expect(outcome).toBe(vertices[object.name].outcome);
    expect((await other.delete()).results).toEqual({ shared: "DELETED" });
    expect(await app.find(marked)).toBeDefined();
  });

  test("a namespace or definition is kept for contents that are in no set", async () => {
    const app = await setUp(cluster);
    const [used, unused] = ["Used", "Unused"].map((kind) =>
      make.definition("in.example.com", kind),
    );
    const [full, bare] = ["full", "bare"].map((name) => make.namespace(name));
    const within = (namespace, base) => make.withMetadata(base, { namespace });
    const marked = annotated(configMap("marked"), { "helm.sh/resource-policy": "keep" });
    const rest = [
      used,
      unused,
      full,
      bare,
      within("bare", object("in.example.com/v1", "Unused", "own")),
    ];
    await app.apply([...rest, within("full", marked)]);
    expect((await app.apply(rest)).results.marked).toBe("KEPT");
    await app.create(object("in.example.com/v1", "Used", "theirs"));
    const maps = { apiVersion: "v1", kind: "ConfigMap", namespace: "bare" };
    await app.kube.create(maps, configMap("root-ca"), { fieldManager: "a-controller" });

    const planned = await app.plan({ deleteSet: { name: app.name } });
    const { results, vertices } = await app.delete({ noWait: true });
    expect(results).toEqual({
      "useds.in.example.com": "KEPT",
      "unuseds.in.example.com": "DELETED",
      full: "KEPT",
      bare: "DELETED",
      own: "DELETED",
    });
    expect(vertices.full.note).toContain("ConfigMap/full/marked");
    for (const { object, outcome } of planned) expect(outcome).toBe(vertices[object.name].outcome);
  });

  test("someone else's object, which the set failed to take, is not pruned", async () => {
    const app = await setUp(cluster);
    await app.create(configMap("theirs", { key: "theirs" }));
    expect((await app.apply([configMap("theirs")])).results).toEqual({
      theirs: "FAILED FIELD_CONFLICT",
    });
    expect((await app.apply([])).results).toEqual({ theirs: "KEPT" });
  });

  test("an empty set prunes nothing unless it is allowed to", async () => {
    const app = await setUp(cluster);
    await app.apply([configMap("a")]);
    expect((await refusal(app.client.applySet({ name: app.name }))).reason).toBe("EMPTY_SET");
    expect((await app.apply([])).results).toEqual({ a: "DELETED" });
  });
});

describe("plans", () => {
  test("a plan writes nothing, and covers what the set's own namespace and definition allow", async () => {
    const app = await setUp(cluster);
    await app.apply([configMap("old")]);
    const fresh = make.namespace(`${app.name}-new`);
    const changes = await app.planApply([
      fresh,
      make.withMetadata(configMap("inside"), { namespace: fresh.metadata.name }),
      make.definition("plan.example.com", "Widget"),
      object("plan.example.com/v1", "Widget", "w"),
      { ...configMap("typo"), dat: {} },
    ]);
    expect(changes.map(({ outcome, failure }) => failure?.reason ?? outcome.slice(8))).toEqual([
      ...Array(4).fill("CREATED"),
      "INVALID",
      "DELETED",
    ]);
    expect(changes[5].diff).toMatch(/^@@ -1,\d+ \+0,0 @@\n-apiVersion: v1\n/);
    expect([await app.find(fresh), await app.inventory()]).toEqual([undefined, ["old"]]);
  });

  test("a request and a stored set are drawn alike", async () => {
    const app = await setUp(cluster);
    const objects = [configMap("a"), after(configMap("b"), app.name, configMap("a"))];
    await app.apply(objects);
    const format = "DRAWING_FORMAT_MERMAID";
    const [drawn] = await all(app.client.draw({ applySet: app.applyRequest(objects), format }));
    expect(drawn.text).toMatch(/^flowchart LR\n.*\/a"\]\n.*\/b"\]\n {2}n0 --> n1\n$/);
    expect(await all(app.client.draw({ set: app.name, format }))).toEqual([drawn]);
  });
});

test("a Secret's value is in no response, event, log, span or file", async () => {
  const receiver = await otlpReceiver();
  const app = await setUp(cluster, { env: { OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url } });
  const pin = (value, name = "pin") => secret(name, { pin: value });
  const seen = [await refusal(app.apply([pin(987654)]))];
  seen.push(
    await app.apply([pin("987654")]),
    await app.planApply([pin("987654x"), pin("987654", "new")]),
  );
  expect(seen[2][0].diff).toContain('+  pin: "*** (after)"');

  // This policy quotes the value, as the server does with one of the wrong type.
  const ref = { apiVersion: "v1", kind: "Secret", namespace: app.name };
  const probe = () => app.kube.create(ref, pin("987654", "probe"), { dryRun: true });
  await deny(app, "CREATE", "secrets", probe, "'denied: ' + string(object.data.pin)");
  await expect(probe()).rejects.toThrow(/987654|OTg3NjU0/);
  seen.push(await app.planApply([pin("987654", "new")]), await app.apply([pin("987654", "new")]));
  expect(seen.at(-1).results.new).toBe("FAILED INVALID");

  const waiting = await app.start.apply([pin("987654"), latch("hold")]);
  await waiting.reaches({ hold: "WAITING NOT_READY" });
  for await (const message of app.client.watch({ cursor: "earliest" })) {
    seen.push(message);
    if (message.metadata?.type.endsWith("vertex.waiting")) break;
  }
  await app.service.stop();
  const { dataDir, logs } = app.service;
  const files = readdirSync(dataDir).map((file) => readFileSync(join(dataDir, file), "latin1"));
  expect(receiver.spans().some(({ name, error }) => name === "apply Secret" && error)).toBe(true);
  const everything = JSON.stringify([seen, logs, receiver.spans()]) + files.join();
  // A digit on either side would make it part of a time or an id.
  expect(everything.match(/(?<![\da-f.])987654(?![\da-f])|OTg3NjU0/)?.[0]).toBeUndefined();
});
