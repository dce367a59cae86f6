import { graphServer } from "@paddock/client/testing";
import { eventually, freePortBase, runPaddock, startPaddock, testCluster } from "@paddock/testing";
import { beforeAll, expect, test } from "vitest";

let cluster;
let server;

beforeAll(async () => {
  cluster = await testCluster();
  server = await graphServer(cluster, "leasing");
});

const configMap = (name, data = {}, annotations = {}) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, annotations },
  data,
});
/** Is ready once it has the key `open`. */
const gate = (name) =>
  configMap(name, {}, { "paddock.dev/ready-when": "has(self.data) && has(self.data.open)" });
const after = (name, first) =>
  configMap(
    name,
    {},
    { "config.kubernetes.io/depends-on": `/namespaces/default/ConfigMap/${first}` },
  );
const open = (name) =>
  cluster.kubectl(["patch", "configmap", name, "-p", '{"data":{"open":"yes"}}']);

function command(line, objects = [], address = server.address) {
  const input = objects.map((object) => JSON.stringify(object)).join("\n---\n");
  return [line.split(" "), { input, env: { PADDOCK_SERVER: address } }] as const;
}
const graph = (line, ...rest) => runPaddock(...command(`graph ${line}`, ...rest));

test("a set is applied, compared, listed, drawn, pruned and deleted", async () => {
  const first = [configMap("one", { colour: "red" }), after("two", "one")];
  const applied = await graph("apply -f - --name life --owner group:team-a", first);
  expect(applied).toEqual({
    code: 0,
    stdout: expect.stringMatching(/^apply life succeeded in \S+: 2 objects \(2 created\)\n$/),
    stderr: expect.stringMatching(
      /ConfigMap\/default\/one created\n[^]*ConfigMap\/default\/two created\n/,
    ),
  });
  expect(await graph("diff -f - --name life", first)).toEqual({ code: 0, stdout: "", stderr: "" });
  expect((await graph("list")).stdout).toMatch(/^life +2 +apply succeeded/m);
  const described = (await graph("get life")).stdout;
  expect(described).toMatch(/ConfigMap\/default\/two +apply +succeeded +created/);
  expect(described).toMatch(/^Owners: +user:local, group:team-a$/m);
  expect((await graph("get --name life --objects")).stdout).toMatch(/ConfigMap +default +two/);
  expect((await graph("show life")).stdout).toMatch(/^digraph[^]*->/);
  expect((await graph("show -f - -o mermaid", first)).stdout).toMatch(/^flowchart[^]*-->/);

  const second = [configMap("one", { colour: "blue" })];
  const diff = await graph("diff -f - --name life", second);
  expect(diff.code).toBe(1);
  expect(diff.stdout).toContain("-  colour: red\n+  colour: blue\n");
  expect(diff.stdout).toContain("# ConfigMap/default/two would be deleted\n");
  const { run, vertices } = JSON.parse(
    (await graph("apply -f - --name life -o json", second)).stdout,
  );
  expect(vertices.map(({ outcome }) => outcome)).toEqual(["OUTCOME_UPDATED", "OUTCOME_DELETED"]);
  expect((await graph("list --name life --limit 1")).stdout.split("\n").slice(1)).toEqual([
    expect.stringContaining(run.id),
    "",
  ]);

  const empty = await graph("apply -f - --name life");
  expect([empty.code, empty.stderr]).toEqual([2, expect.stringContaining("--allow-empty")]);
  expect((await graph("delete --name life")).stdout).toContain("1 object (1 deleted)");
  expect((await graph("delete life")).code).toBe(1);
  expect((await graph("delete life --ignore-not-found")).code).toBe(0);
});

test.each([
  ["a duplicate", [configMap("bad"), configMap("bad")], /stdin:3: .*stdin:1/],
  ["a nameless object", [configMap("bad"), configMap("")], /stdin:3: metadata.name/],
  ["a missing dependency", [configMap("bad"), after("x", "absent")], /stdin:3: .*absent/],
  [
    "a cycle",
    [configMap("bad"), after("x", "y"), after("y", "x")],
    /default\/x.*default\/y.*default\/x/,
  ],
])("%s is refused before any write", async (_, objects, words) => {
  const { code, stderr } = await graph("apply -f - --name bad", objects);
  expect([code, stderr]).toEqual([2, expect.stringMatching(words)]);
  expect((await server.graph.listRuns({ name: "bad" })).runs).toEqual([]);
});

test("a write that fails gives 1 with its file and line, and 2 in a diff", async () => {
  const objects = [
    configMap("sound"),
    configMap("broken", { "not a key": "" }),
    after("behind", "broken"),
  ];
  const failure = expect.stringMatching(/stdin:3: ConfigMap\/default\/broken: .*not a key/);
  expect(await graph("diff -f -", objects)).toMatchObject({ code: 2, stderr: failure });
  const counts = expect.stringContaining("(1 created, 1 failed, 1 skipped)");
  expect(await graph("apply -f - --name failing", objects)).toEqual({
    code: 1,
    stdout: counts,
    stderr: failure,
  });
});

test("forgetting -n moves nothing, but asking for the default namespace does", async () => {
  await cluster.kubectl(["create", "namespace", "home"]);
  const objects = [configMap("settled")];
  expect((await graph("apply -f - --name settled -n home", objects)).code).toBe(0);
  for (const verb of ["apply", "diff"]) {
    expect(await graph(`${verb} -f - --name settled`, objects)).toEqual({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining("pass -n home, or -n default"),
    });
  }
  const moved = await graph("apply -f - --name settled -n default", objects);
  expect(moved.stdout).toContain("(1 created, 1 deleted)");
});

test("an object may gain and lose a namesake in another namespace with no -n", async () => {
  const abroad = { ...configMap(""), metadata: { name: "twin", namespace: "kube-public" } };
  for (const objects of [[abroad], [abroad, configMap("twin")], [configMap("twin")]]) {
    expect((await graph("apply -f - --name twins", objects)).code).toBe(0);
  }
});

test("an object that would only be kept is told of, but is no difference", async () => {
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "stays" } };
  await graph("apply -f - --name stays -n stays", [namespace, configMap("tenant")]);
  expect(await graph("diff -f - --name stays -n stays", [configMap("tenant")])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("# Namespace/stays would be kept"),
  });
});

test.each([
  ["apply -f a.yaml b.yaml --name x", "each path needs its own -f"],
  ["diff -f a.yaml b.yaml", "each path needs its own -f"],
  ["apply -f - --name x --dry-run=server", "paddock graph diff"],
  ["apply -f - --name x --dry-run", "paddock graph diff"],
  ["delete -f a.yaml", "deleted by its name"],
  ["apply -R -f absent --name x", "absent: no such file"],
])("kubectl's habit `%s` gets an answer that helps", async (line, words) => {
  expect(await graph(line)).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
});

test("an unreachable server gives 2 in a diff, where 1 would mean different", async () => {
  const nowhere = `127.0.0.1:${await freePortBase()}`;
  expect(await graph("diff -f -", [configMap("a")], nowhere)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("cannot reach"),
  });
});

test("--wait=false does not wait, Ctrl-C cancels, and so does cancel", async () => {
  const objects = [gate("shut")];
  expect((await graph("apply -f - --name shut --wait=false", objects)).code).toBe(0);
  const waiting = async () => {
    const running = await startPaddock(...command("graph apply -f - --name shut", objects));
    await eventually(() => expect(running.stderr()).toContain("ConfigMap/default/shut waiting: "));
    return running;
  };

  const interrupted = await waiting();
  interrupted.signal("SIGINT");
  expect((await interrupted.exited).code).toBe(130);
  expect(await graph("get shut --watch")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("apply shut cancelled"),
  });

  const cancelled = await waiting();
  expect((await graph("cancel shut")).stdout).toMatch(/shut +apply +cancel/);
  expect([(await cancelled.exited).code, cancelled.stderr()]).toEqual([
    1,
    expect.stringContaining("was cancelled"),
  ]);
});

test("the command and the SDK both follow their runs through a crash of the server", async () => {
  const own = await graphServer(cluster);
  const cli = await startPaddock(
    ...command("graph apply -f - --name cli", [gate("cli"), after("cli-next", "cli")], own.address),
  );
  const states = new Set();
  const sdk = own.graph.apply(
    { name: "sdk", objects: [gate("sdk"), after("sdk-next", "sdk")] },
    {
      retryForMs: 0,
      onProgress: (_, changed) => changed.forEach(({ state }) => states.add(state)),
    },
  );
  await eventually(() => expect(cli.stderr()).toContain("waiting: "));
  await eventually(() => expect(states).toContain("VERTEX_STATE_WAITING"));
  await own.stop();
  await eventually(() => expect(cli.stderr()).toContain("Waiting for Paddock to come back"));
  await Promise.all([open("cli"), open("sdk"), own.start()]);

  const { run, vertices } = await sdk;
  expect([run.resumes, ...vertices.map(({ state }) => state)]).toEqual([
    1,
    "VERTEX_STATE_SUCCEEDED",
    "VERTEX_STATE_SUCCEEDED",
  ]);
  expect((await cli.exited).code).toBe(0);
});

test("paddock events follows every service, and a cursor needs to name its own", async () => {
  const tail = await startPaddock(...command("events"));
  await eventually(() => expect(tail.stdout()).toMatch(/^TIME/));
  await server.graph.apply({ name: "heard", objects: [configMap("heard")] });
  await server.leasing.createResource({ resource: { name: "board-1", type: "board" } });
  await eventually(() => {
    expect(tail.stdout()).toMatch(/run.succeeded .*heard: apply: 1 created\n/);
    expect(tail.stdout()).toMatch(/resource\.\w+ .*board-1/);
  });

  const [, cursor] = /^\S+ +(\S+) +run.started .*heard/m.exec(tail.stdout());
  const events = (more) =>
    runPaddock(...command(`events --limit 1 --since-cursor ${cursor}${more}`));
  expect(await events("")).toMatchObject({ code: 2, stderr: expect.stringContaining("--service") });
  expect((await events(" --service graph")).stdout).toMatch(/vertex.succeeded .*heard/);
});
