import { eventually } from "@paddock/testing";
import { describe, expect, test } from "vitest";
import { configMap, sharedCluster, whoAmI } from "../test/cluster.ts";
import { CONFIG_MAP, open } from "../test/harness.ts";
import { microTime, refOf } from "./objects.ts";

const shared = sharedCluster();
const RBAC = "rbac.authorization.k8s.io";

function crd(group: string, schema: object, { plural = "widgets", scope = "Namespaced" } = {}) {
  const version = { name: "v1", served: true, storage: true, subresources: { status: {} } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { plural, kind: "Widget" },
      versions: [{ ...version, schema: { openAPIV3Schema: { type: "object", ...schema } } }],
    },
  };
}

describe("writes", () => {
  test("create, replace, patch and delete, with their preconditions", async () => {
    const { admin } = shared;
    const object = configMap(await shared.namespace(), "a");
    const ref = refOf(object);
    const conflict = { reason: "Conflict", status: 409, transient: false };
    const first = await admin.create(ref, object);
    const { uid, resourceVersion } = first.metadata;
    await expect(admin.create(ref, object)).rejects.toMatchObject({ reason: "AlreadyExists" });

    await admin.replace(ref, { ...first, data: { value: "2", other: "x" } });
    await expect(admin.replace(ref, first)).rejects.toMatchObject(conflict);
    await admin.patch(ref, { data: { other: null } });
    await admin.patch(ref, [{ op: "add", path: "/data/b", value: "3" }], { type: "json" });
    await admin.patch(ref, { data: { c: "4" } }, { type: "strategic" });
    expect((await admin.get(ref)).data).toEqual({ value: "2", b: "3", c: "4" });

    await expect(admin.delete(ref, { uid: "another" })).rejects.toMatchObject(conflict);
    await expect(admin.delete(ref, { resourceVersion })).rejects.toMatchObject(conflict);
    expect(await admin.delete(ref, { uid })).toBeUndefined();
    expect(await admin.find(ref)).toBeUndefined();
  });

  test("a dry run of any write stores nothing", async () => {
    const { admin } = shared;
    const namespace = await shared.namespace();
    const stored = await shared.apply(configMap(namespace, "a"));
    const [changed, fresh] = [configMap(namespace, "a", "2"), configMap(namespace, "b")];
    const dryRun = true;
    await admin.create(refOf(fresh), fresh, { dryRun });
    await admin.replace(refOf(stored), changed, { dryRun });
    await admin.patch(refOf(stored), changed, { dryRun });
    await admin.apply(refOf(stored), changed, { dryRun });
    await admin.delete(refOf(stored), { dryRun });
    expect((await admin.list(CONFIG_MAP, { namespace })).items).toEqual([stored]);
  });

  test("apply tells creation from change, and names the fields in conflict", async () => {
    const object = configMap(await shared.namespace(), "a");
    const apply = (value: string, options = {}) =>
      shared.admin.apply(refOf(object), { ...object, data: { value } }, options);
    expect([(await apply("1")).created, (await apply("1")).created]).toEqual([true, false]);
    await expect(apply("2", { fieldManager: "a & b" })).rejects.toMatchObject({
      causes: [{ reason: "FieldManagerConflict", field: ".data.value" }],
    });
    const forced = await apply("2", { fieldManager: "a & b", force: true });
    expect(forced.object.metadata.managedFields).toMatchObject([{ manager: "a & b" }]);
  });

  test("apply keeps the fields that client-node's object API drops", async () => {
    const metadata = { namespace: await shared.namespace(), name: "a" };
    const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
    const size = { type: "string", default: "s", enum: ["s", "l"] };
    const ingress = [{ from: [{ podSelector: { matchLabels: { app: "web" } } }] }];
    const limits = [{ type: "Container", default: { cpu: "1" } }];
    const widget = { apiVersion: "kept.example/v1", kind: "Widget", metadata, open: { any: [1] } };
    const lease = { renewTime: microTime(Date.UTC(2030, 0, 1)) };
    for (const object of [
      crd("kept.example", { properties: { size, open } }),
      { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", metadata, spec: { ingress } },
      { apiVersion: "v1", kind: "LimitRange", metadata, spec: { limits } },
      { apiVersion: "coordination.k8s.io/v1", kind: "Lease", metadata, spec: lease },
    ]) {
      expect(await shared.apply(object)).toMatchObject(object);
    }
    expect(await eventually(() => shared.apply(widget))).toMatchObject({ ...widget, size: "s" });
  });

  test("a Job's pods are not orphaned unless that is asked for", async () => {
    const namespace = await shared.namespace();
    const pod = { spec: { restartPolicy: "Never", containers: [{ name: "c", image: "i" }] } };
    const job = { apiVersion: "batch/v1", kind: "Job", metadata: { namespace, name: "a" } };
    await shared.apply({ ...job, spec: { template: pod } });
    await shared.admin.delete(refOf(job));
    expect(await shared.admin.find(refOf(job))).toBeUndefined();
    await shared.apply({ ...job, spec: { template: pod } });
    const left = await shared.admin.delete(refOf(job), { propagationPolicy: "Orphan" });
    expect(left?.metadata.finalizers).toEqual(["orphan"]);
  });

  test("a refused eviction comes back at once, and is not taken for overload", async () => {
    const { admin } = shared;
    const metadata = { namespace: await shared.namespace(), name: "a" };
    const spec = { containers: [{ name: "c", image: "i" }] };
    const ref = refOf(await shared.apply({ apiVersion: "v1", kind: "Pod", metadata, spec }));
    await admin.patch(ref, { status: { phase: "Running" } }, { subresource: "status" });
    const budget = { apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata };
    await shared.apply({ ...budget, spec: { minAvailable: 1, selector: {} } });
    const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata };
    await expect(admin.create(ref, eviction, { subresource: "eviction" })).rejects.toMatchObject({
      status: 429,
      causes: [{ reason: "DisruptionBudget" }],
    });
    expect(admin.concurrency).toBe(32);
  });

  test.each(["system:a:b", "a b?c=d#e&f+g", "é…"])("the name %j arrives whole", async (name) => {
    const role = { apiVersion: `${RBAC}/v1`, kind: "ClusterRole", metadata: { name } };
    await shared.apply(role);
    expect(await shared.admin.get(refOf(role))).toMatchObject(role);
  });

  test("surfaces each warning", async () => {
    const object = { ...configMap(await shared.namespace(), "a"), "é, b": 1, c: 2 };
    const warnings: string[] = [];
    await shared.admin.create(refOf(object), object, { onWarning: (text) => warnings.push(text) });
    expect(warnings.toSorted()).toEqual(['unknown field "c"', 'unknown field "é, b"']);
  });

  test.each([
    [{ data: { "a b": "1" } }, { reason: "Invalid", causes: [{ field: "data[a b]" }] }],
    [{ data: { a: 1 } }, { status: 500 }],
    [{ unknown: 1 }, { status: 500 }],
    [{ data: { a: "x".repeat(4e6) } }, { status: 413 }],
    [
      { metadata: { name: "a", namespace: "nil" } },
      { subject: { kind: "namespaces", name: "nil" } },
    ],
  ])("a bad object is a lasting failure (%#)", async (fields, error) => {
    await expect(shared.apply({ ...configMap("default", "a"), ...fields })).rejects.toMatchObject({
      ...error,
      transient: false,
    });
  });
});

test("lists in pages, by selector, whole or as metadata", async () => {
  const { admin } = shared;
  const namespace = await shared.namespace();
  for (const name of "abcde")
    await shared.apply(configMap(namespace, name, "1", { "x.io/n": name }));
  const { items } = await admin.list(CONFIG_MAP, {
    namespace,
    labelSelector: "x.io/n notin (b, z)",
    fieldSelector: "metadata.name!=c",
    pageSize: 2,
  });
  expect(items).toMatchObject(
    ["a", "d", "e"].map((name) => configMap(namespace, name, "1", { "x.io/n": name })),
  );

  const bare = await admin.list(CONFIG_MAP, { namespace, metadataOnly: true, pageSize: 2 });
  expect(bare.items).toHaveLength(5);
  expect(bare.items[0]).toEqual({ ...CONFIG_MAP, metadata: items[0]!.metadata });
  expect(await admin.get(refOf(items[0]!), { metadataOnly: true })).toEqual(bare.items[0]);
});

describe("discovery", () => {
  test("gives a kind's resource and scope, or says where else it is served", async () => {
    const { discovery } = shared.admin;
    expect(await discovery.resolve({ group: "apps", kind: "Deployment" })).toMatchObject({
      apiVersion: "apps/v1",
      plural: "deployments",
      namespaced: true,
      subresources: ["scale", "status"],
    });
    await expect(discovery.resolve({ apiVersion: "batch/v1beta1", kind: "Job" })).rejects.toThrow(
      "the cluster serves no kind Job in batch/v1beta1: it has one in batch/v1",
    );
  });

  test("follows a CRD that comes back with another plural and scope", async () => {
    const { admin } = shared;
    const widget = { apiVersion: "moved.example/v1", kind: "Widget" };
    await expect(admin.list(widget)).rejects.toMatchObject({ reason: "NotServed" });
    const first = await shared.apply(crd("moved.example", {}));
    await eventually(() => admin.list(widget));
    await admin.delete(refOf(first));
    await eventually(async () => expect(await admin.find(refOf(first))).toBeUndefined());
    await shared.apply(crd("moved.example", {}, { plural: "gadgets", scope: "Cluster" }));
    await eventually(() => shared.apply({ ...widget, metadata: { name: "a" } }));
    expect(admin.discovery.cached(widget)).toMatchObject({ plural: "gadgets", namespaced: false });
  });

  test("an aggregated API that is down fails only its own kinds", async () => {
    const service = { namespace: "default", name: "absent" };
    const api = await shared.apply({
      apiVersion: "apiregistration.k8s.io/v1",
      kind: "APIService",
      metadata: { name: "v1.down.example" },
      spec: {
        group: "down.example",
        version: "v1",
        groupPriorityMinimum: 9,
        versionPriority: 9,
        service,
      },
    });
    const client = await open({ kubeconfig: shared.cluster.kubeconfigPath });
    await eventually(() =>
      expect(client.list({ apiVersion: "down.example/v1", kind: "Any" })).rejects.toMatchObject({
        reason: "ServiceUnavailable",
        transient: true,
      }),
    );
    expect(await client.discovery.find(CONFIG_MAP)).toMatchObject({ plural: "configmaps" });
    await client.delete(refOf(api));
  });
});

test("impersonates with the other's powers, and never falls back to its own", async () => {
  const { admin } = shared;
  const extra = { "x.io/Scope é": ["a", "b"] };
  const dana = admin.as({ user: "dana@é.example", uid: "7", groups: ["a, b", "c"], extra });
  expect(await whoAmI(dana)).toEqual({
    username: "dana@é.example",
    uid: "7",
    groups: ["a, b", "c", "system:authenticated"],
    extra,
  });
  await expect(dana.list(CONFIG_MAP)).rejects.toMatchObject({ reason: "Forbidden" });
  await expect(dana.watch(CONFIG_MAP, {}, () => {})).rejects.toThrow("dana@é.example");
  expect(await whoAmI(admin)).toMatchObject({ username: "admin" });
  for (const user of ["", " ", "a\nb"]) expect(() => admin.as({ user })).toThrow("impersonate");
});

test("gets every write past priority and fairness, by slowing down", async () => {
  const namespace = await shared.namespace();
  const apiVersion = "flowcontrol.apiserver.k8s.io/v1";
  const metadata = { name: "narrow" };
  const limited = {
    nominalConcurrencyShares: 1,
    borrowingLimitPercent: 0,
    limitResponse: { type: "Reject" },
  };
  const any = { verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"] };
  const rule = { subjects: [{ kind: "User", user: { name: "busy" } }], resourceRules: [any] };
  await shared.apply({
    apiVersion,
    kind: "PriorityLevelConfiguration",
    metadata,
    spec: { type: "Limited", limited },
  });
  const flow = { matchingPrecedence: 50, priorityLevelConfiguration: metadata, rules: [rule] };
  await shared.apply({ apiVersion, kind: "FlowSchema", metadata, spec: flow });
  await shared.apply({
    apiVersion: `${RBAC}/v1`,
    kind: "RoleBinding",
    metadata: { namespace, name: "busy" },
    subjects: [{ kind: "User", name: "busy" }],
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "cluster-admin" },
  });

  const client = await open({ kubeconfig: await shared.cluster.kubeconfigFor("busy") });
  await eventually(() => client.list(CONFIG_MAP, { namespace }));
  let created = 0;
  let lowest = client.concurrency;
  const create = async () => {
    await client.create({ ...CONFIG_MAP, namespace }, { metadata: { generateName: "a" } });
    created++;
    lowest = Math.min(lowest, client.concurrency);
  };
  while (lowest === 32 && created < 2000) await Promise.all(Array.from({ length: 20 }, create));
  expect(lowest).toBeLessThan(32);
  expect((await client.list(CONFIG_MAP, { namespace })).items).toHaveLength(created);
});
