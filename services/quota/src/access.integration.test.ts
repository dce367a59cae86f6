import { writeFileSync } from "node:fs";
import { request as httpsRequest } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { createAuthority, issueCertificate } from "@paddock/certificates";
import { connect, refOf } from "@paddock/kube";
import { cleanUp, eventually, tempDir, testCluster } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { Metadata } from "nice-grpc";
import { beforeAll, expect, test } from "vitest";
import { startQuota } from "./testing/harness.ts";
import { PATHS, VALIDATING } from "./webhook/configurations.ts";

const ROLES = { ann: "operator", root: "admin", leasing: "leasing-service" };
const tokenOf = (name) => `${name}-has-this-long-token`;
const as = (name) => ({ metadata: Metadata({ authorization: `Bearer ${tokenOf(name)}` }) });
const reasonOf = async (call) => (await refusal(call)).reason;

let cluster;
let kube;
let authTokenFile;

function fileWith(content: string): string {
  const path = join(tempDir(), "file");
  writeFileSync(path, content);
  return path;
}

beforeAll(async () => {
  cluster = await testCluster();
  kube = await connect({ kubeconfig: cluster.kubeconfigPath });
  cleanUp(() => kube.close());
  const users = [
    ...Object.entries(ROLES).map(([name, role]) => ({ name, token: tokenOf(name), roles: [role] })),
    { name: "kube-apiserver", roles: ["webhook-caller"] },
  ];
  authTokenFile = fileWith(JSON.stringify({ users }));
});

const create = (object) => kube.create(refOf(object), object);

test("a call writes to the cluster with its caller's own rights, and says who that was", async () => {
  const { rpc } = await startQuota(cluster, { flags: { authTokenFile, insecure: "webhook" } });
  const set = (pods) =>
    rpc.setQuota({ namespace: "default", name: "q", hard: { pods } }, as("ann"));
  expect((await refusal(set("5"))).message).toContain('User "ann" cannot patch');

  const rbac = { apiVersion: "rbac.authorization.k8s.io/v1" };
  const metadata = { namespace: "default", name: "quotas" };
  const rule = { apiGroups: ["hnc.x-k8s.io"], resources: ["*"], verbs: ["*"] };
  await create({ ...rbac, kind: "Role", metadata, rules: [rule] });
  const binding = {
    roleRef: { kind: "Role", name: "quotas" },
    subjects: [{ kind: "User", name: "ann" }],
  };
  await create({ ...rbac, kind: "RoleBinding", metadata, ...binding });
  const { cursor } = await rpc.listQuotas({}, as("ann"));
  await eventually(() => set("5"));
  // RBAC allows this too, but the webhook lets nobody loosen their own namespace's quota.
  expect(await reasonOf(set("6"))).toBe("CLUSTER_REFUSED");

  for await (const { event } of rpc.watch({ cursor }, as("ann"))) {
    if (!event?.edit) continue;
    expect(event).toMatchObject({
      caller: { name: "ann" },
      edit: { method: "SetQuota", quota: "q" },
    });
    break;
  }
});

test("claims are their owner's, and an anonymous caller changes neither those nor the cluster", async () => {
  const first = await startQuota(cluster, { flags: { authTokenFile, insecure: "webhook" } });
  const claims = (name) => [{ name, namespace: "default", amounts: { "example.com/seats": "1" } }];
  const owner = "paddock-leasing";
  await first.rpc.putClaims({ owner, claims: claims("kept") }, as("leasing"));
  await first.rpc.putClaims({ owner, claims: claims("by-admin") }, as("root"));
  const others = [
    first.rpc.putClaims({ owner: "root", claims: claims("x") }, as("leasing")),
    first.rpc.releaseClaims({ owner: "root", names: ["x"] }, as("leasing")),
  ];
  expect(await Promise.all(others.map(reasonOf))).toEqual(others.map(() => "PERMISSION_DENIED"));
  await first.stop();

  const { rpc } = await startQuota(cluster, {
    flags: { ...first.flags, insecure: "webhook,grpc" },
  });
  expect(await reasonOf(rpc.releaseClaims({ owner, names: ["kept"] }))).toBe("NOT_OWNER");
  expect(await reasonOf(rpc.putClaims({ owner, claims: claims("kept") }))).toBe("NOT_OWNER");
  await rpc.putClaims({ owner, claims: claims("open") });
  await rpc.releaseClaims({ owner, names: ["open"] });
  expect((await rpc.listClaims({})).claims.map(({ name }) => name)).toEqual(["by-admin", "kept"]);

  const writes = [
    rpc.setQuota({ namespace: "default", name: "q", hard: { pods: "1" } }),
    rpc.deleteQuota({ namespace: "default", name: "q" }),
    rpc.createNamespace({ name: "child", parent: "default" }),
    rpc.moveNamespace({ name: "default", parent: "" }),
  ];
  expect(await Promise.all(writes.map(reasonOf))).toEqual(writes.map(() => "ANONYMOUS_CALLER"));
});

test("off loopback and under a Service's name, the webhooks answer only the API server", async () => {
  const [authority, stranger] = [await createAuthority("clients"), await createAuthority("other")];
  const serving = await issueCertificate(authority, { name: "paddock", hosts: ["localhost"] });
  const { portBase } = await startQuota(cluster, {
    flags: {
      authTokenFile,
      listen: "0.0.0.0",
      plaintext: "admin",
      tlsCertFile: fileWith(serving.cert),
      tlsKeyFile: fileWith(serving.key),
      tlsClientCaFile: fileWith(authority.cert),
      quotaWebhookService: "quota",
    },
  });
  const [{ clientConfig }] = (await kube.get(VALIDATING)).webhooks;
  const servername = `${clientConfig.service.name}.${clientConfig.service.namespace}.svc`;
  const review = JSON.stringify({
    apiVersion: "admission.k8s.io/v1",
    kind: "AdmissionReview",
    request: {
      uid: "u-1",
      operation: "CREATE",
      resource: { resource: "pods" },
      namespace: "default",
      userInfo: { username: "dev" },
      object: {
        metadata: { namespace: "default", name: "web", uid: "p-1" },
        spec: { containers: [{ name: "main" }] },
      },
    },
  });
  const post = (pair = {}) =>
    new Promise((resolve, reject) => {
      const target = { host: "127.0.0.1", port: portBase + 10, path: PATHS.pods, agent: false };
      const trust = { servername, ca: Buffer.from(clientConfig.caBundle, "base64"), ...pair };
      const headers = { host: servername, "content-type": "application/json" };
      httpsRequest({ ...target, ...trust, method: "POST", headers }, (reply) =>
        resolve(text(reply).then((body) => `${reply.statusCode} ${body}`)),
      )
        .on("error", reject)
        .end(review);
    });
  const from = async (issuer, name) => post(await issueCertificate(issuer, { name }));

  expect(await post()).toMatch(/^401 /);
  expect(await from(stranger, "kube-apiserver")).toMatch(/^401 /);
  expect(await from(authority, "someone")).toMatch(/^403 /);
  expect(await from(authority, "kube-apiserver")).toMatch(/^200 .*"allowed":true/);
});
