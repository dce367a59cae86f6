// The service against a real API server. With no controller manager, a PodDisruptionBudget's status
// is the test's to set.
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { durationFromMs } from "@paddock/api/common";
import { TimeoutAction } from "@paddock/api/maintenance";
import { connect, Informer, type KubeClient } from "@paddock/kube";
import { cleanUp, eventually, sharedFile, type TestCluster, testCluster } from "@paddock/testing";
import { beforeAll, expect, test } from "vitest";
import { NODE, POD } from "./cluster/watcher.ts";
import { DATA_ANNOTATION } from "./domain/keys.ts";
import { type NodeObject, viewOf } from "./domain/node.ts";
import { configWith, cycle, names } from "./testing/configs.ts";
import { startMaintenance } from "./testing/harness.ts";

const PROFILE = "cloud.sap/maintenance-profile";
const STATE = "cloud.sap/maintenance-state";
const PDB = { apiVersion: "policy/v1", kind: "PodDisruptionBudget", namespace: "default" };
const EVENT = { apiVersion: "events.k8s.io/v1", kind: "Event" };
const flatcar = sharedFile("maintenance/data/flatcar-approval.yaml");

let cluster: TestCluster;
let kube: KubeClient;

beforeAll(async () => {
  cluster = await testCluster();
  kube = await connect({ kubeconfig: cluster.kubeconfigPath });
  cleanUp(() => kube.close());
  const account = { apiVersion: "v1", kind: "ServiceAccount", namespace: "default" };
  await eventually(() => kube.apply({ name: "default", ...account }, manifest(account, "default")));
});

function manifest({ apiVersion, kind }: typeof NODE, name: string, labels = {}, rest = {}) {
  return { apiVersion, kind, metadata: { name, labels }, ...rest };
}

async function addNode(name: string, labels = {}) {
  await kube.create(NODE, manifest(NODE, name, labels));
  cleanUp(() => kube.delete({ name, ...NODE }).then(() => undefined));
}

const node = async (name: string) => viewOf(await kube.get<NodeObject>({ name, ...NODE }));
const editNode = (name: string, metadata: object) => kube.patch({ name, ...NODE }, { metadata });
const podRef = (name: string) => ({ name, namespace: "default", ...POD });

const reaches = (name: string, state: string) =>
  eventually(async () => {
    const found = await node(name);
    expect(found.labels[STATE]).toBe(state);
    return found;
  });

/** With no kubelet, only a pod with no grace ever finishes terminating. */
async function addPod(name: string, nodeName: string, terminationGracePeriodSeconds = 0) {
  const containers = [{ name: "main", image: "example.invalid/main" }];
  const spec = { nodeName, containers, terminationGracePeriodSeconds };
  await kube.create(podRef(name), manifest(POD, name, { app: name }, { spec }));
  const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
  await kube.patch(podRef(name), { status }, { subresource: "status" });
}

async function addPdb(name: string, app: string) {
  const spec = { minAvailable: 1, selector: { matchLabels: { app } } };
  await kube.create(PDB, manifest(PDB, name, {}, { spec }));
  await allowDisruptions(name, 0);
}

function allowDisruptions(name: string, disruptionsAllowed: number) {
  const counts = { observedGeneration: 1, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1 };
  const status = { disruptionsAllowed, ...counts };
  return kube.patch({ name, ...PDB }, { status }, { subresource: "status" });
}

async function eventsAbout(name: string) {
  const fieldSelector = `regarding.name=${name}`;
  const { items } = await kube.list(EVENT, { fieldSelector });
  return items.toSorted((a, b) => String(a.eventTime).localeCompare(String(b.eventTime)));
}

async function slackHook() {
  const messages: unknown[] = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      messages.push(JSON.parse(body));
      response.end("ok");
    });
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  cleanUp(() => void server.close());
  return { messages, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook` };
}

test.skipIf(!flatcar)("flatcar-approval.yaml takes a node through its whole cycle", async () => {
  const [NEEDED, OK] = ["reboot-needed", "reboot-ok"].map(
    (key) => `flatcar-linux-update.v1.flatcar-linux.net/${key}`,
  ) as [string, string];
  const APPROVED = "cloud.sap/maintenance-approved";
  const slack = await slackHook();
  const config = readFileSync(flatcar ?? "", "utf8").replaceAll("Your hook", slack.url);
  await addNode("flatcar-1", { [PROFILE]: "flatcar" });
  const { client, info } = await startMaintenance(cluster, { config });
  await reaches("flatcar-1", "operational");

  await editNode("flatcar-1", { annotations: { [NEEDED]: "true" } });
  await reaches("flatcar-1", "maintenance-required");
  await eventually(() => expect(slack.messages).toHaveLength(1));
  expect((await client.explainNode({ name: "flatcar-1" })).node?.blockers).toMatchObject([
    { reason: "CHECK", ref: "check/check_approval" },
  ]);
  expect(await (await fetch(`${info}/api/v1/info`)).json()).toMatchObject([
    { node: "flatcar-1", profiles: [{ name: "flatcar", state: "maintenance-required" }] },
  ]);

  await editNode("flatcar-1", { annotations: { [APPROVED]: "true" } });
  const { annotations } = await reaches("flatcar-1", "in-maintenance");
  expect([annotations[OK], annotations[APPROVED]]).toEqual(["true", undefined]);
  await eventually(() => expect(slack.messages).toHaveLength(2));

  await editNode("flatcar-1", { annotations: { [NEEDED]: "false" } });
  const back = await reaches("flatcar-1", "operational");
  expect(Object.keys(back.annotations).toSorted()).toEqual(["cloud.sap/maintenance-data", NEEDED]);
  expect(slack.messages).toEqual([
    {
      channel: "Your channel",
      text: expect.stringMatching(/^The node flatcar-1 requires maintenance/),
    },
    { channel: "Your channel", text: "Maintenance for node flatcar-1 has started.\n" },
  ]);
  await eventually(async () => {
    expect(await eventsAbout("flatcar-1")).toMatchObject(
      ["maintenance-required", "in-maintenance", "operational"].map((state) => ({
        type: "Normal",
        reportingController: "maintenance",
        reason: "ChangedMaintenanceState",
        note: `The node is now in the ${state} state caused by profile flatcar`,
      })),
    );
    const { entries } = await client.listHistory({ node: "flatcar-1" });
    expect(entries.map(({ type }) => type).toSorted()).toEqual([
      ...Array<string>(3).fill("node.transitioned"),
      "slot.freed",
      "slot.taken",
    ]);
  });
});

test("a profile's drain waits for a PDB across a restart, and reaps a stuck pod", async () => {
  await addNode("worker-1", { due: "yes" });
  await Promise.all([
    addPod("web", "worker-1"),
    addPod("stuck", "worker-1", 1),
    addPdb("web", "web"),
  ]);
  const config = configWith(cycle({ enter: "force && reboot" }));
  const first = await startMaintenance(cluster, { config });
  await eventually(async () => {
    expect((await first.client.explainNode({ name: "worker-1" })).node?.blockers).toMatchObject([
      { reason: "PDB", ref: "poddisruptionbudget/default/web" },
    ]);
  });
  expect(await node("worker-1")).toMatchObject({
    unschedulable: true,
    cordonedFor: ["profile/default"],
  });
  await first.stop();
  // As after a move back to maintenance-controller: the managed fields still tell whose it is.
  await editNode("worker-1", { annotations: { "paddock.dev/cordoned-for": null } });

  await startMaintenance(cluster, { config, dataDir: first.dataDir });
  await allowDisruptions("web", 1);
  await eventually(async () => expect((await node("worker-1")).labels.reboot).toBe("now"));
  expect(await Promise.all(["web", "stuck"].map((name) => kube.find(podRef(name))))).toEqual([
    undefined,
    undefined,
  ]);
  await eventually(async () => {
    expect(await eventsAbout("web")).toMatchObject([
      { reason: "Evicting", action: "Drain", related: { kind: "Node", name: "worker-1" } },
    ]);
  });
  await editNode("worker-1", { labels: { due: null } });
  expect((await reaches("worker-1", "operational")).unschedulable).toBe(false);
});

test("a pre-flight evicts nothing and names both of a pod's PDBs, which force gets past", async () => {
  await addNode("worker-2");
  await Promise.all([addPod("shop", "worker-2"), addPod("plain", "worker-2")]);
  await Promise.all([addPdb("front", "shop"), addPdb("sales", "shop")]);
  const before = await node("worker-2");
  const { client } = await startMaintenance(cluster);
  await client.requestMaintenance({ nodes: ["worker-2"], reason: "a new kernel" });
  await eventually(async () => {
    expect((await client.explainNode({ name: "worker-2" })).node?.blockers).toMatchObject([
      {
        reason: "OVERLAPPING_PDBS",
        message: expect.stringMatching(/default\/shop .*front, sales$/),
      },
    ]);
  });
  expect((await node("worker-2")).resourceVersion).toBe(before.resourceVersion);
  expect((await kube.get(podRef("plain"))).metadata.deletionTimestamp).toBeUndefined();

  const drain = { timeout: durationFromMs(1000), onTimeout: TimeoutAction.TIMEOUT_ACTION_FORCE };
  await client.requestMaintenance({ nodes: ["worker-2"], reason: "at any cost", drain });
  await eventually(async () => expect(await kube.find(podRef("shop"))).toBeUndefined());
});

test("no version of any node exceeds a budget while a fleet rolls", async () => {
  const fleet = names(24, "rack-");
  await Promise.all(
    fleet.map((name, index) => addNode(name, { zone: `z${index % 3}`, due: "yes" })),
  );
  const out = new Map<string, string | undefined>();
  const seen = new Set<string>();
  const watching = new AbortController();
  cleanUp(() => watching.abort());
  const watcher = new Informer(kube, NODE, {
    trim: viewOf,
    onChange: ({ object: { name, labels, unschedulable } }) => {
      if (unschedulable) out.set(name, labels.zone);
      else out.delete(name);
      seen.add(`${out.size} in ${new Set(out.values()).size}`);
      if (labels.reboot && labels.due) void editNode(name, { labels: { due: null } });
    },
  });
  void watcher.run(watching.signal);
  await watcher.untilSynced();

  const budgets = [{ name: "zones", groupBy: "zone", maxUnavailable: 3, maxDomains: 1 }];
  const profile = cycle({ check: "two", enter: "drain && reboot" });
  await startMaintenance(cluster, { config: configWith(profile, { budgets }) });
  await eventually(
    async () => {
      const { items } = await kube.list(NODE, { labelSelector: `reboot,${STATE}=operational` });
      expect([items.length, out.size]).toEqual([fleet.length, 0]);
    },
    { timeoutMs: 45_000 },
  );
  expect(["0 in 0", "1 in 1", "2 in 1"]).toEqual(expect.arrayContaining([...seen]));
  expect(seen).toContain("1 in 1");
});

test("fault 11: a bad config is reported, and the last good one goes on until it is mended", async () => {
  await addNode("worker-3");
  const config = configWith(cycle({ check: "go" }));
  const { client, configPath } = await startMaintenance(cluster, { config });
  writeFileSync(configPath, config.replace('"check":"go"', '"check":"missing"'));
  await eventually(async () => {
    expect(JSON.stringify(await client.getFleet({}))).toMatch(/maintenance\.yaml:\d+.*missing/);
  });
  await editNode("worker-3", { labels: { due: "yes" } });
  await reaches("worker-3", "maintenance-required");

  writeFileSync(configPath, configWith(cycle()));
  await reaches("worker-3", "in-maintenance");
  expect(JSON.stringify(await client.getFleet({}))).not.toMatch(/missing/);
});

test("of two cordons found in maintenance, only maintenance-controller's is lifted", async () => {
  const record = { Current: "in-maintenance", Previous: "in-maintenance" };
  const annotations = { [DATA_ANNOTATION]: JSON.stringify({ Profiles: { default: record } }) };
  const setters = ["manager", "kubectl"];
  for (const name of setters) {
    const ref = { name, ...NODE };
    // The API server tracks no managed fields on an object that was created without any.
    await addNode(name, { [STATE]: "in-maintenance" });
    await kube.patch(ref, { metadata: { annotations } }, { fieldManager: "manager" });
    await kube.patch(ref, { spec: { unschedulable: true } }, { fieldManager: name });
  }
  await startMaintenance(cluster, { config: configWith(cycle()) });
  const nodes = await Promise.all(setters.map((name) => reaches(name, "operational")));
  expect(nodes.map(({ unschedulable }) => unschedulable)).toEqual([false, true]);
});
