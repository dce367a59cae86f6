// What each service goes on to do with what a release stored. The names are those of the recorder.
import type { Paddock } from "@paddock/client";
import type { KubeClient } from "@paddock/kube";
import { eventually } from "@paddock/testing";
import { expect } from "vitest";
import { PATIENTLY, type Served } from "./serve.ts";

const node = (name: string) => ({ apiVersion: "v1", kind: "Node", name });
const configMap = (name: string) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  namespace: "default",
  name,
});
const soon = (check: () => Promise<void>) => eventually(check, PATIENTLY);

export async function leaseOf({ leasing }: Paddock, owner: string) {
  const { leases } = await leasing.listLeases({ owner });
  expect(leases, `the lease of ${owner}`).toHaveLength(1);
  // A list leaves user data out.
  return (await leasing.getLease({ id: leases[0]!.id })).lease!;
}

/** Takes up the recorded waiters' calls again, or they would lose their places as the clock runs. */
export async function rejoinQueues({ paddock }: Served): Promise<void> {
  const waiters = [
    { owner: "waiter", clauses: [{ type: "rig" }] },
    { owner: "over-quota", clauses: [{ type: "board" }], namespace: "team-a" },
  ];
  for (const waiter of waiters) {
    const { id } = await leaseOf(paddock, waiter.owner);
    const request = { ...waiter, requestId: waiter.owner, waitTimeout: { seconds: 3600 } };
    const first = await paddock.leasing.acquireLease(request)[Symbol.asyncIterator]().next();
    expect(first.value.lease).toMatchObject({ id, phase: "LEASE_PHASE_WAITING" });
  }
}

async function leasesGoOn({ paddock, boskos }: Served): Promise<void> {
  const { leasing } = paddock;
  const { leases } = await leasing.listLeases({});
  const highest = Math.max(...leases.map(({ fencingToken }) => fencingToken));
  const { id, fencingToken } = await leaseOf(paddock, "holder");
  const check = () => leasing.checkToken({ resource: "rig-1", fencingToken });
  await leasing.renewLease({ id });
  expect(await check()).toEqual({ current: true });

  await leasing.releaseLease({ id });
  const granted = await leaseOf(paddock, "waiter");
  expect(granted.resources).toMatchObject([{ name: "rig-1", userData: { job: "42" } }]);
  expect(granted.fencingToken).toBeGreaterThan(highest);
  expect(await check()).toEqual({ current: false });

  await boskos("/release", { name: "project-1", dest: "free", owner: "imported" });
}

async function claimsAreReleased({ paddock }: Served, kube: KubeClient): Promise<void> {
  const taints = async () => (await kube.get(node("gpu-1"))).spec.taints ?? [];
  expect(await taints()).toMatchObject([{ key: "paddock.dev/lease" }]);
  for (const owner of ["on-node", "charged"]) {
    await paddock.leasing.releaseLease({ id: (await leaseOf(paddock, owner)).id, state: "free" });
  }
  await soon(async () => {
    expect(await taints()).toEqual([]);
    expect((await leaseOf(paddock, "over-quota")).phase).toBe("LEASE_PHASE_HELD");
  });
}

async function quotaStillBinds({ paddock: { quota } }: Served): Promise<void> {
  const claims = [{ name: "more", namespace: "lab", amounts: { "example.com/seats": "1" } }];
  const put = async () => (await quota.putClaims({ claims })).results;
  expect(await put()).toMatchObject([{ granted: false, violation: { quotaNamespace: "org" } }]);
  await quota.releaseClaims({ names: ["licence"] });
  expect(await put()).toMatchObject([{ granted: true }]);
}

async function runsFinish({ paddock: { graph } }: Served, kube: KubeClient): Promise<void> {
  await kube.patch(configMap("gate"), { data: { ready: "yes" } });
  const { run } = await graph.deleteSet({ name: "app" });
  await soon(async () => {
    const { runs } = await graph.listRuns({ name: "gate" });
    expect(runs.map(({ state }) => state)).toEqual(["RUN_STATE_SUCCEEDED", "RUN_STATE_SUCCEEDED"]);
    expect((await graph.getRun({ id: run!.id })).run!.progress).toMatchObject({ deleted: 3 });
  });
  expect((await kube.get(configMap("behind-gate"))).data).toEqual({ from: "a queued run" });
  expect(await kube.find(configMap("app"))).toBeUndefined();
}

async function nodesReturn({ paddock: { maintenance } }: Served, kube: KubeClient): Promise<void> {
  const cordoned = async () => {
    const nodes = await Promise.all(["cpu-2", "cpu-5"].map((name) => kube.get(node(name))));
    return nodes.map(({ spec }) => spec.unschedulable ?? false);
  };
  expect(await cordoned()).toEqual([true, true]);
  await maintenance.completeNodes({ nodes: ["cpu-2"], owner: "firmware", worker: "w1" });
  await kube.patch(node("cpu-5"), { metadata: { labels: { reboot: null } } });
  await kube.patch(configMap("flash-cpu-4"), { data: { ready: "yes" } });
  await soon(async () => {
    expect(await cordoned()).toEqual([false, false]);
    expect(await kube.find(configMap("check-cpu-4")), "the stored verification").toBeDefined();
  });
}

export async function expectWorkToGoOn(served: Served, kube: KubeClient): Promise<void> {
  await leasesGoOn(served);
  const rest = [claimsAreReleased, quotaStillBinds, runsFinish, nodesReturn];
  await Promise.all(rest.map((work) => work(served, kube)));
}
