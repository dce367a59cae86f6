// One store, started with one cluster and then with another.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { absentCluster, tempDir, testCluster } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { beforeAll, expect, test } from "vitest";
import { graphClient, setUp, startGraph, workspace } from "./testing/harness.ts";
import { configMap, inWave, latch } from "./testing/objects.ts";

const WAITING = { gate: "WAITING NOT_READY" };
const GATED = [latch("gate"), inWave(1, configMap("later"))];

let first, second;
beforeAll(async () => {
  first = await testCluster();
  second = await testCluster();
});

async function restart({ service, name }, cluster) {
  await service.stop();
  const { address } = await startGraph(cluster, { flags: { dataDir: service.dataDir } });
  return graphClient(address, name);
}

/** With an account that may write ConfigMaps in one namespace, and may not read kube-system. */
async function restricted(cluster, namespace) {
  const create = (words) => cluster.kubectl(["create", "-n", namespace, ...words.split(" ")]);
  await create("role maps --verb=* --resource=configmaps");
  await create("rolebinding maps --role=maps --user=narrow");
  const kubeconfigPath = join(tempDir(), "kubeconfig");
  const config = JSON.parse(await cluster.kubectl(["config", "view", "--raw", "-o=json"]));
  config.users[0].user.as = "narrow";
  writeFileSync(kubeconfigPath, JSON.stringify(config));
  return { kubeconfigPath };
}

test.each(["may", "may not"])(
  "running and queued runs fail on another cluster, whose UID the service %s read",
  async (access) => {
    const app = await setUp(first);
    const there = await workspace(second, app.name);
    const runs = [await app.start.apply(GATED), await app.start.apply([configMap("queued")])];
    await runs[0].reaches(WAITING);
    const moved = await restart(
      app,
      access === "may" ? second : await restricted(second, app.name),
    );
    for (const run of runs) {
      const { failure } = (await moved.follow(run).ended()).run;
      expect(failure.reason).toBe("CLUSTER_MISMATCH");
      expect(failure.message).toContain(app.kube.server);
      expect(failure.message).toContain(there.kube.server);
      expect(failure.message.match(/kube-system/g)).toHaveLength(access === "may" ? 2 : 1);
    }
    for (const name of ["gate", "later", "queued"]) {
      expect(await there.find(configMap(name))).toBeUndefined();
    }
  },
);

test("a run resumes on its own cluster though the service may not read the UID", async () => {
  const app = await setUp(first);
  const run = await app.start.apply(GATED);
  await run.reaches(WAITING);
  const again = await restart(app, await restricted(first, app.name));
  await app.patch(latch("gate"), { data: { ready: "yes" } });
  expect((await again.follow(run).ended()).results).toEqual({ gate: "CREATED", later: "CREATED" });
});

test("while the cluster is away, a new run is refused and a stored one can be cancelled", async () => {
  const app = await setUp(first);
  const run = await app.start.apply(GATED);
  await run.reaches(WAITING);
  const away = await restart(app, { kubeconfigPath: await absentCluster() });
  expect((await refusal(away.delete())).reason).toBe("CLUSTER_UNAVAILABLE");
  await away.client.cancelRun({ id: run.id });
  expect((await away.follow(run).ended()).run.state).toBe("RUN_STATE_CANCELLED");
});

test("an inventory prunes nothing from another cluster's set of the same name", async () => {
  const app = await setUp(first);
  const there = await workspace(second, app.name);
  const twin = graphClient((await startGraph(second)).address, app.name);
  await twin.apply([configMap("gate"), configMap("later")]);
  // "later" is recorded but never written, so it has no UID to go by.
  const run = await app.start.apply(GATED);
  await run.reaches(WAITING);
  await app.client.cancelRun({ id: run.id });
  await run.ended();

  const moved = await restart(app, second);
  expect((await moved.planApply([])).map(({ outcome }) => outcome)).toEqual([
    "OUTCOME_KEPT",
    "OUTCOME_KEPT",
  ]);
  expect((await moved.delete()).vertices).toMatchObject({
    gate: { note: "someone else has replaced it" },
    later: { note: "it was recorded for another cluster" },
  });
  for (const name of ["gate", "later"]) expect(await there.find(configMap(name))).toBeDefined();
});
