// Work for capacity, graph, quota and maintenance, all of it under names that never come again.
import { durationFromMs } from "@paddock/api/common";
import { sleep, systemClock } from "@paddock/runtime/time";
import { expect } from "vitest";
import { POOLS } from "../../soak/limits.ts";
import { refusal } from "../../soak/workload/actor.ts";
import { addPool, addTeam, POOL_LABEL } from "../../support/fleet/index.ts";
import { SEATS } from "../scene.ts";
import { chore } from "./chore.ts";

/** So that scrapes see a pool and a team that will soon be gone. */
const STAY_MS = 15_000;
const ANCHOR = { apiVersion: "hnc.x-k8s.io/v1alpha2", kind: "SubnamespaceAnchor" };

export const questioner = chore("question", async ({ name, pick, fleet, observer }) => {
  const { capacity, maintenance } = fleet.paddock;
  const pool = pick(POOLS);
  const containers = [{ name, image: "none", resources: { requests: { cpu: "1" } } }];
  const metadata = { name, labels: { app: name } };
  const spec = { nodeSelector: { [POOL_LABEL]: pool }, containers };
  const pod = { apiVersion: "v1", kind: "Pod", metadata, spec };
  await capacity.fit({ manifestJson: JSON.stringify(pod) });
  await pick([capacity.getSizing, capacity.getAllocatable, capacity.getStranded])({ pool });
  const [node] = observer.pickNodes([pick([0, 1, 2, 3, 4, 5, 6])]);
  await Promise.all([
    capacity.simulateDrain({ nodes: [node] }),
    maintenance.explainNode({ name: node }),
  ]).catch((error: unknown) => refusal(error, "NODE_NOT_FOUND"));
});

/** A pool that is resized and goes, with a reservation in it. */
export const poolMaker = chore("pool", async ({ name, fleet, signal }) => {
  const { capacity } = fleet.paddock;
  await addPool(fleet, name, 0, { maxSize: 1 });
  await capacity.resizePool({ name, size: 1 });
  await sleep(systemClock, STAY_MS, signal);
  const reservation = { pool: name, name, resources: { cpu: "1" }, count: 1 };
  await capacity.putReservation({ reservation });
  await capacity.deleteReservation({ pool: name, name });
  await capacity.deletePool({ name });
  const machines = { apiVersion: "cluster.x-k8s.io/v1beta2", kind: "MachineDeployment" };
  await fleet.kube.delete({ ...machines, namespace: "default", name });
});

export const applier = chore("set", async ({ name, fleet }) => {
  const { graph } = fleet.paddock;
  const objects = ["ConfigMap", "Secret"].map((kind) => ({
    apiVersion: "v1",
    kind,
    metadata: { name },
  }));
  await graph.apply({ name, namespace: "default", objects });
  await graph.apply({ name, namespace: "default", objects: objects.slice(1) });
  await graph.delete({ name });
});

/** One claim is released, one is left to lapse, and one is denied. */
export const claimant = chore("claim", async ({ name: owner, fleet }) => {
  const { quota } = fleet.paddock;
  const claim = (name: string, seats: string) => ({
    name,
    namespace: "lab",
    amounts: { [SEATS]: seats, [`example.com/${owner}`]: "1" },
  });
  const lapsing = { ...claim("lapsing", "1"), ttl: durationFromMs(1000) };
  const claims = [claim("released", "1"), lapsing, claim("denied", "11")];
  const { results } = await quota.putClaims({ owner, claims });
  expect(results.map(({ granted }) => granted)).toEqual([true, true, false]);
  await quota.releaseClaims({ owner, names: ["released"] });
});

/** A subnamespace with a quota, which denies a claim. */
export const teamMaker = chore("team", async ({ name, fleet, signal }) => {
  await addTeam(fleet, name, { parent: "lab", hard: { [SEATS]: "1" } });
  const claims = [{ name, namespace: name, amounts: { [SEATS]: "2" } }];
  const { results } = await fleet.paddock.quota.putClaims({ owner: name, claims });
  expect(results[0].granted).toBe(false);
  await sleep(systemClock, STAY_MS, signal);
  await fleet.kube.delete({ ...ANCHOR, namespace: "lab", name });
});

/** It stays until the next is put, so that scrapes see it. */
export function budgeter() {
  let last: string | undefined;
  return chore("budget", async ({ name, fleet }) => {
    const { maintenance } = fleet.paddock;
    await maintenance.putBudget({ budget: { name, selector: `!${name}`, maxUnavailable: "100" } });
    if (last) await maintenance.deleteBudget({ name: last });
    last = name;
  });
}
