import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Problems, readObjects } from "@paddock/documents";
import { connect } from "@paddock/kube";
import { cleanUp, sharedFile, testCluster } from "@paddock/testing";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { graphClient, requestCount, startGraph } from "./testing/harness.ts";

const DATA = sharedFile("graph/data");

function readBundle(folder) {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".yaml"))
    .flatMap((file) => [...readObjects(readFileSync(join(folder, file)), new Problems(file))])
    .map((field) => field.json());
}

/** Without what differs between any two creations, and what controllers add afterwards. */
function stable({ status, ...object }, manager) {
  const { uid, resourceVersion, creationTimestamp, managedFields, ...metadata } = object.metadata;
  const { "deployment.kubernetes.io/revision": revision, ...annotations } =
    metadata.annotations ?? {};
  if (object.kind === "Service") {
    if (object.spec.clusterIP !== "None")
      object.spec.clusterIP = object.spec.clusterIPs = "assigned";
    for (const port of object.spec.ports) port.nodePort &&= "assigned";
  }
  // kubectl owns a Secret's keys under stringData, where it can never remove one.
  const owned = managedFields?.find((entry) => entry.manager === manager)?.fieldsV1;
  return {
    ...object,
    metadata: { ...metadata, annotations },
    owned: object.kind === "Secret" || owned,
  };
}

describe.skipIf(!DATA)("real bundles", () => {
  let cluster;
  let kube;
  beforeAll(async () => {
    cluster = await testCluster({ controllerManager: true });
    kube = await connect({ kubeconfig: cluster.kubeconfigPath });
    cleanUp(() => kube.close());
  });

  // kube-prometheus is last, since its APIService has no pod and so stops namespaces from going.
  test.each([
    ["online-boutique", "boutique", 35],
    ["argo-cd", "argocd", 59],
    ["kube-prometheus", "prometheus", 124],
  ])(
    "%s applies shuffled in one call, stays unwritten, deletes, and equals kubectl's",
    async (bundle, name, total) => {
      const folder = join(DATA, bundle, "manifests");
      const inOrder = readBundle(folder);
      const [objects] = fc.sample(fc.shuffledSubarray(inOrder, { minLength: total }), {
        seed: 4,
        numRuns: 1,
      });
      const app = graphClient((await startGraph(cluster)).address, name);
      await cluster.kubectl(["create", "namespace", name]);

      const first = await app.start.apply(objects, { noWait: true });
      const { run } = await first.ended();
      expect(run.failure).toBeUndefined();
      expect(run.progress).toMatchObject({ total, succeeded: total, created: total });
      const refs = (await app.client.listSetObjects({ name, pageSize: 1000 })).objects.map(
        ({ object }) => object,
      );
      const stored = async (manager) =>
        (await Promise.all(refs.map((ref) => kube.get(ref)))).map((each) => stable(each, manager));
      const ours = await stored(`paddock/${name}`);

      // The controller manager applies the rules of aggregated ClusterRoles.
      const writes = () => requestCount(cluster, "APPLY", "(?!clusterroles)[a-z]+");
      const written = await writes();
      expect(written).toBeGreaterThan(0);
      expect((await app.apply(objects, { noWait: true })).run.progress).toMatchObject({
        total,
        unchanged: total,
      });
      expect(await writes()).toBe(written);

      expect((await app.delete()).run).toMatchObject({
        state: "RUN_STATE_SUCCEEDED",
        progress: { deleted: total },
      });
      const left = await Promise.all(
        refs.map((ref) => kube.find(ref).catch(({ reason }) => reason)),
      );
      expect(left.filter((each) => each !== undefined && each !== "NotServed")).toEqual([]);

      const apply = ["apply", "--server-side", "--recursive", "-f"];
      if (bundle === "kube-prometheus") {
        await cluster.kubectl([...apply, join(folder, "setup")]);
        await cluster.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
        await cluster.kubectl([...apply, folder]);
      } else {
        await cluster.kubectl([...apply, folder, "--namespace", name]);
      }
      expect(ours).toEqual(await stored("kubectl"));
    },
    300_000,
  );
});
