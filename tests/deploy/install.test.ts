// Real installs on the sandbox's API server, in namespaces that enforce the restricted level.
import { X509Certificate } from "node:crypto";
import { connect } from "@paddock/client";
import { connect as connectToCluster } from "@paddock/kube";
import { cleanUp, testCluster, testDatabase } from "@paddock/testing";
import { beforeAll, describe, expect, test } from "vitest";
import {
  CHART,
  filesOf,
  helm,
  named,
  NAMESPACE,
  objectsIn,
  render,
} from "../support/fleet/chart/helm.ts";
import { openRelease } from "../support/fleet/chart/release.ts";
import { until } from "../support/fleet/index.ts";
import { MONITORED, VARIANTS } from "./variants.ts";

const ONE_POD = {
  leasing: {
    config: {
      resources: [
        { type: "rig", names: ["rig-1"], paddock: { clean: { command: ["./janitor.sh"] } } },
      ],
    },
    files: { "janitor.sh": '#!/bin/sh\ntest "$CLOUD" = sandbox\n' },
    extraEnv: [{ name: "CLOUD", value: "sandbox" }],
    boskosService: { enabled: true },
  },
  auth: { insecure: ["webhook", "boskos"] },
  ...MONITORED,
};

let cluster;
const kubectl = (words: string) => cluster.kubectl(words.split(" "));
const get = async (words: string) => JSON.parse(await kubectl(`get ${words} -o json`));
const create = (...items: object[]) =>
  cluster.kubectl(["create", "-f", "-"], {
    input: JSON.stringify({ apiVersion: "v1", kind: "List", items }),
  });

beforeAll(async () => {
  cluster = await testCluster({ nodes: 1 });
  await create(...["PodMonitor", "PrometheusRule"].map(schemalessCrd), restricted(NAMESPACE));
  await kubectl("wait crd --all --for=condition=Established");
});

/** The Prometheus operator's own definitions are not at hand, so these accept any object. */
function schemalessCrd(kind: string) {
  const [group, plural] = ["monitoring.coreos.com", `${kind.toLowerCase()}s`];
  const openAPIV3Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }];
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: "Namespaced", names: { kind, plural }, versions },
  };
}

function restricted(name: string) {
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  return { apiVersion: "v1", kind: "Namespace", metadata: { name, labels } };
}

/** Installs or upgrades, and gives the release's objects. */
async function install(release: string, namespace: string, values: object, ...flags: string[]) {
  const options = { kubeconfig: cluster.kubeconfigPath, namespace };
  await helm(["upgrade", "--install", release, CHART, ...flags], { ...options, values });
  return objectsIn(await helm(["get", "manifest", release], options));
}

/** Pod Security refuses pods, and only warns about what makes them. */
function untilPodsRun(namespace: string) {
  return until(async () => {
    const { items } = await get(`deployments,statefulsets -n ${namespace}`);
    expect(items).not.toEqual([]);
    for (const { metadata, spec, status } of items) {
      expect(status.readyReplicas, `${metadata.name}: ${JSON.stringify(status)}`).toBe(
        spec.replicas,
      );
    }
  });
}

function clientOf({ network, caFile }, service: string, token: string) {
  const server = `127.0.0.1:${network.resolve(`${service}.${NAMESPACE}.svc`, 7400)}`;
  const paddock = connect({ server, token, tls: { caFile }, env: {} });
  cleanUp(() => paddock.close());
  return paddock;
}

describe("the life of one release", () => {
  const webhooks = async () =>
    (await get("validatingwebhookconfigurations,mutatingwebhookconfigurations")).items.flatMap(
      (configuration) => configuration.webhooks?.map(({ name }) => name) ?? "empty",
    );
  let objects;
  beforeAll(async () => {
    objects = await install("paddock", NAMESPACE, ONE_POD);
  });

  test("its one pod is admitted, and serves from its own arguments and account", async () => {
    await untilPodsRun(NAMESPACE);
    const release = await openRelease(cluster, objects);
    const { network, request } = release;
    await (await release.pod("paddock-nats")).start();
    await (await release.pod("paddock")).start();
    expect(await webhooks()).toContain("pods.quota.paddock.dev");

    // A tenant leases within its namespace, which takes leasing's link to quota, and no further.
    const token = await release.caller("ann", "paddock-user");
    await kubectl("create namespace team-a");
    await kubectl(
      `create rolebinding ann -n team-a --clusterrole=paddock-tenant --serviceaccount=${NAMESPACE}:ann`,
    );
    const { leasing } = clientOf(release, "paddock", token);
    await (await until(() => leasing.acquire({ type: "rig", namespace: "team-a" }))).release();
    await expect(leasing.acquire({ type: "rig", namespace: "default" })).rejects.toMatchObject({
      code: "PERMISSION_DENIED",
    });
    await expect(clientOf(release, "paddock", "").leasing.listLeases()).rejects.toMatchObject({
      code: "UNAUTHENTICATED",
    });

    // The cleaning command frees it again, for a Boskos client that has no credentials.
    const boskos = `http://127.0.0.1:${network.follow("boskos", 80)}`;
    await until(async () => {
      const url = `${boskos}/acquire?type=rig&state=free&dest=busy&owner=job`;
      expect((await request(url, { method: "POST" })).text).toContain("rig-1");
    });

    const page = await request(`https://127.0.0.1:${network.follow("paddock", 7403)}/`);
    expect(page.text).toContain("<script");

    const [scrape] = named(objects, "PodMonitor", "paddock").spec.podMetricsEndpoints;
    const { name, key } = scrape.authorization.credentials;
    const headers = { authorization: `Bearer ${filesOf(named(objects, "Secret", name))[key]}` };
    const url = `${scrape.scheme}://127.0.0.1:${network.portOf("paddock", scrape.port)}/metrics`;
    const servername = scrape.tlsConfig.serverName;
    expect((await request(url, { servername, headers })).text).toContain("paddock_leasing_");
    expect((await request(url)).status).toBe(401);
  });

  test("an upgrade keeps its secrets and webhooks, and reissues only for a new name", async () => {
    const secretsIn = (all) => all.filter(({ kind }) => kind === "Secret");
    const before = await webhooks();
    expect(secretsIn(await install("paddock", NAMESPACE, ONE_POD))).toEqual(secretsIn(objects));
    expect(await webhooks()).toEqual(before);

    const host = "paddock.example.com";
    const renamed = await install("paddock", NAMESPACE, { tls: { extraHosts: [host] } });
    const [was, is] = [objects, renamed].map((all) => filesOf(named(all, "Secret", "paddock-tls")));
    const certificate = new X509Certificate(is["tls.crt"]);
    expect(certificate.checkHost(host)).toBe(host);
    expect(certificate.verify(new X509Certificate(was["ca.crt"]).publicKey)).toBe(true);
  });

  test("a render that cannot read graph's key back cannot replace it", async () => {
    const key = named(
      await render({ tls: { existingSecret: "own" } }),
      "Secret",
      "paddock-graph-key",
    );
    await expect(
      cluster.kubectl(["apply", "-f", "-"], { input: JSON.stringify(key) }),
    ).rejects.toThrow(/immutable/);
  });

  test("an uninstall removes the webhooks, and leaves the data and the authority", async () => {
    await helm(["uninstall", "paddock"], { kubeconfig: cluster.kubeconfigPath });
    expect(await webhooks()).toEqual([]);
    const kept =
      "pvc/paddock secret/paddock-graph-key secret/paddock-ca crd/hierarchicalresourcequotas.hnc.x-k8s.io";
    const { items } = await get(`${kept} -n ${NAMESPACE}`);
    expect(items.filter(({ metadata }) => !metadata.deletionTimestamp)).toHaveLength(4);
  });
});

describe("a release of separate replicas on PostgreSQL", () => {
  let objects;
  beforeAll(async () => {
    const stringData = { url: await testDatabase() };
    await create({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { namespace: NAMESPACE, name: "postgres" },
      stringData,
    });
    objects = await install("paddock", NAMESPACE, {
      layout: "separate",
      database: { existingSecret: "postgres" },
      nats: { enabled: false },
    });
  });

  test("one replica of graph has what another did, and the console reaches it", async () => {
    const release = await openRelease(cluster, [
      ...objects,
      await get(`secret postgres -n ${NAMESPACE}`),
    ]);
    const token = await release.caller("bob", "paddock-user", "edit");
    const { graph } = clientOf(release, "paddock-graph", token);
    const note = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "note" } };
    const set = {
      name: "notes",
      namespace: "default",
      manifests: [{ json: JSON.stringify(note) }],
    };

    const first = await release.pod("paddock-graph");
    await first.start();
    const { run } = await graph.applySet(set);
    await until(() => get("configmap note -n default"));
    await first.stop();

    // It has a new, empty file system, and would refuse to start with any other key.
    await (await release.pod("paddock-graph")).start();
    await (await release.pod("paddock-console")).start();
    const port = release.network.follow("paddock-console", 7403);
    const { text } = await release.request(`https://127.0.0.1:${port}/api/rpc/graph.getRun`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify({ id: run.id }),
    });
    expect(JSON.parse(text)).toMatchObject({ result: { run: { name: "notes" } } });
  });

  test("no service's account has another's powers", async () => {
    const kube = await connectToCluster({ kubeconfig: cluster.kubeconfigPath });
    cleanUp(() => kube.close());
    const REVIEW = { apiVersion: "authorization.k8s.io/v1", kind: "SubjectAccessReview" };
    async function whoMay(verb: string, resource: string, group = "") {
      const allowed: string[] = [];
      for (const name of ["leasing", "maintenance", "capacity", "graph", "quota", "console"]) {
        const user = `system:serviceaccount:${NAMESPACE}:paddock-${name}`;
        const spec = { user, resourceAttributes: { verb, resource, group } };
        if ((await kube.create(REVIEW, { ...REVIEW, spec })).status.allowed) allowed.push(name);
      }
      return allowed;
    }
    expect(await whoMay("patch", "nodes")).toEqual(["maintenance", "capacity"]);
    expect(await whoMay("impersonate", "users")).toEqual(["graph", "quota"]);
    expect(await whoMay("get", "secrets")).toEqual([]);
    expect(await whoMay("delegate", "runs", "graph.paddock.dev")).toEqual([
      "leasing",
      "maintenance",
    ]);
  });
});

test.each(["replicas", "boskos", "mesh"])("the %s variant's pods are admitted", async (name) => {
  const resources = { requests: { storage: "1Gi" } };
  await create(restricted(name), {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { namespace: name, name: VARIANTS.mesh.graph.persistence.existingClaim },
    spec: { accessModes: ["ReadWriteOnce"], resources },
  });
  // A cluster has one set of CRDs and webhooks, which each of these takes from the one before.
  await install(name, name, VARIANTS[name], "--take-ownership");
  await untilPodsRun(name);
});

test("a pod that is not restricted would be refused there", async () => {
  await create(restricted("loose"));
  const securityContext = { allowPrivilegeEscalation: true };
  await install("loose", "loose", { ...VARIANTS.boskos, fullnameOverride: "", securityContext });
  await until(async () => {
    const { status } = await get("deployment loose-paddock -n loose");
    expect(JSON.stringify(status.conditions)).toContain("violates PodSecurity");
  });
});
