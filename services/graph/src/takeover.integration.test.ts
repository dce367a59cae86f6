import { testCluster } from "@paddock/testing";
import { beforeAll, expect, test } from "vitest";
import { graphClient, setUp } from "./testing/harness.ts";
import { configMap, deployment, secret, withMetadata } from "./testing/objects.ts";
import { takeOver } from "./cluster/takeover.ts";

let cluster;
beforeAll(async () => {
  cluster = await testCluster();
});

const kubectlApply = (app, object) =>
  cluster.kubectl(["apply", "-n", app.name, "-f", "-"], { input: JSON.stringify(object) });

/** The run's result for one object, once the plan is seen to agree. */
async function applied(app, object) {
  const [change] = await app.planApply([object]);
  const { results, vertices } = await app.apply([object], { noWait: true });
  const { outcome, failure } = vertices[object.metadata.name];
  expect([change.outcome, change.failure?.reason]).toEqual([outcome, failure?.reason]);
  return results[object.metadata.name];
}

const web = (container) => deployment("web", {}, container);

test("what kubectl applied is taken over, but not what the server filled in", async () => {
  const app = await setUp(cluster);
  await kubectlApply(app, web({}));
  expect(await applied(app, web({ image: "b:2", imagePullPolicy: "Never" }))).toBe(
    "FAILED FIELD_CONFLICT",
  );
  expect(await applied(app, web({ image: "b:2" }))).toBe("UPDATED");
  expect(await app.find(web({}))).toMatchObject(web({ image: "b:2" }));
});

test("a Secret's stringData is taken over", async () => {
  const app = await setUp(cluster);
  await kubectlApply(app, secret("a", { "tls.key": "old" }));
  expect(await applied(app, secret("a", { "tls.key": "new" }))).toBe("UPDATED");
});

test("nothing is taken if one field has been edited since", async () => {
  const app = await setUp(cluster);
  await kubectlApply(app, configMap("a", { x: "1", y: "1" }));
  await app.patch(configMap("a"), { data: { y: "edited" } });
  expect(await applied(app, configMap("a", { x: "2", y: "2" }))).toBe("FAILED FIELD_CONFLICT");
});

test("an edit between the judgement and the write is not overwritten", async () => {
  const app = await setUp(cluster);
  const map = configMap("a", { key: "new" });
  await kubectlApply(app, configMap("a"));
  const ref = { apiVersion: "v1", kind: "ConfigMap", namespace: app.name, name: "a" };
  const send = async (json, how) => {
    if (how.force) await app.patch(map, { data: { key: "edited" } });
    return app.kube.apply(ref, json, { fieldManager: "paddock/a", ...how });
  };
  const contest = { manager: "paddock/a", json: JSON.stringify(map), find: () => app.find(map) };
  await expect(takeOver({ ...contest, send }, [])).rejects.toMatchObject({ reason: "Conflict" });
  expect(await app.find(map)).toMatchObject({ data: { key: "edited" } });
});

test("another set's fields are taken over only once it has let go", async () => {
  const app = await setUp(cluster);
  const old = graphClient(app.service.address, "old");
  const annotations = { "helm.sh/resource-policy": "keep" };
  const map = (key) => withMetadata(configMap("a", { key }), { namespace: app.name, annotations });
  await old.apply([map("old")]);
  expect(await applied(app, map("new"))).toBe("FAILED FIELD_CONFLICT");
  expect((await old.delete()).results).toEqual({ a: "KEPT" });
  expect(await applied(app, map("new"))).toBe("UPDATED");
});
