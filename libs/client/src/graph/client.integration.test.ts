import { Graph } from "@paddock/dag";
import { cleanUp, eventually, testCluster, testNats } from "@paddock/testing";
import { beforeAll, expect, test } from "vitest";
import { PaddockError, RunError, subscribe } from "../index.ts";
import { graphServer } from "../testing/index.ts";

let cluster;
let server;
let natsUrl;

beforeAll(async () => {
  [cluster, { url: natsUrl }] = await Promise.all([testCluster(), testNats()]);
  server = await graphServer(cluster, "--nats-url", natsUrl);
});

const configMap = (name, data = {}) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name },
  data,
});
const read = async (...what) => JSON.parse(await cluster.kubectl(["get", ...what, "-o", "json"]));

test("execute runs a built graph, with an update and a status of one object", async () => {
  const spec = { type: "LoadBalancer", ports: [{ port: 80 }] };
  const service = { apiVersion: "v1", kind: "Service", metadata: { name: "web" }, spec };
  await server.graph.apply({
    name: "before",
    objects: [service, configMap("old"), configMap("twice", { n: "1" })],
  });
  const live = await read("service", "web");
  const status = { loadBalancer: { ingress: [{ hostname: "web.example" }] } };

  const graph = new Graph();
  graph.root(live, { ...live, status }, "status");
  graph.update(live, { ...live, metadata: { ...live.metadata, labels: { tier: "front" } } });
  graph.create(configMap("new"));
  graph.delete(configMap("old"));
  graph.dependOn(configMap("old"), configMap("new"));
  graph.do(undefined, configMap("twice"), "delete");
  graph.do(undefined, configMap("twice", { n: "2" }), "create");
  const { run } = await server.graph.execute(graph.toRequest());

  expect(run.progress).toMatchObject({ total: 6, created: 2, updated: 2, deleted: 2 });
  expect(await read("service", "web")).toMatchObject({
    metadata: { labels: { tier: "front" } },
    status,
  });
  expect((await read("configmap", "twice")).data).toEqual({ n: "2" });
});

test("a failed run rejects with every result, where follow resolves", async () => {
  const objects = [configMap("sound"), configMap("broken", { "not a key": "" })];
  const error = await server.graph.apply({ name: "failing", objects }).catch((thrown) => thrown);
  expect([error instanceof RunError, error instanceof PaddockError]).toEqual([true, true]);
  expect(error).toMatchObject({
    reason: "RUN_FAILED",
    message: expect.stringContaining("ConfigMap/default/broken"),
    vertices: [{ outcome: "OUTCOME_CREATED" }, { failure: { reason: "INVALID" } }],
  });
  expect((await server.graph.follow(error.run.id)).vertices).toEqual(error.vertices);
  expect((await server.graph.delete({ name: "failing" })).run.progress.deleted).toBe(1);
});

test("case 2: a nameless object is refused, and the service stays up", async () => {
  const graph = { vertices: [{ action: "ACTION_CREATE", json: JSON.stringify(configMap("")) }] };
  await expect(server.graph.execute({ graph })).rejects.toMatchObject({ code: "INVALID_ARGUMENT" });
  await expect(server.graph.listRuns()).resolves.toHaveProperty("runs");
});

test("a subscriber gets the service's events, typed", async () => {
  const ended = [];
  const options = { natsUrl, from: "earliest", types: ["run.succeeded"] } as const;
  const subscription = await subscribe("graph", options, ({ event }) => void ended.push(event.run));
  cleanUp(() => subscription.close());
  const { run } = await server.graph.apply({ name: "heard", objects: [configMap("heard")] });
  await eventually(() => expect(ended.at(-1)).toMatchObject({ id: run.id, endTime: run.endTime }));
});
