import { expect } from "vitest";
import { ask } from "../stores/answers.ts";
import { hours, replayable, type Scene, until } from "./scene.ts";

/** Leases of one owner, who is named after what becomes of them. */
export async function acquire(scene: Scene, owner: string, clause: object, rest = {}) {
  const request = { owner, clauses: [clause], ...rest };
  for await (const { lease } of scene.paddock.leasing.acquireLease(request)) {
    if (lease!.phase !== "LEASE_PHASE_WAITING") return lease!;
  }
  throw new Error(`${owner} got no lease`);
}

/** The stream stays open, since a waiter that hangs up loses its place. */
async function queue(scene: Scene, owner: string, clause: object, rest = {}): Promise<void> {
  const request = { requestId: owner, owner, clauses: [clause], waitTimeout: hours(1), ...rest };
  const stream = scene.paddock.leasing.acquireLease(request)[Symbol.asyncIterator]();
  expect((await stream.next()).value.lease.phase).toBe("LEASE_PHASE_WAITING");
}

/** Ends the standby in which leasing starts. */
export async function importFleet({ paddock }: Scene): Promise<void> {
  const held = { name: "project-1", type: "project", state: "busy", owner: "imported" };
  await paddock.leasing.importFleet({ resources: [{ ...held, userData: { zone: "east" } }] });
}

export async function fillLeasing(scene: Scene): Promise<void> {
  const { leasing } = scene.paddock;
  const board = (number: number) => ({ type: "board", name: `board-${number}` });

  await replayable(scene, "leasing", "createResource", {
    resource: {
      name: "scope-1",
      type: "scope",
      state: "free",
      labels: { bench: "4" },
      userData: { note: 'it\'s "naïve" \\ 日本語\nsecond line' },
    },
  });
  await leasing.createDynamicType({
    dynamicType: {
      name: "runner",
      initialState: "free",
      minCount: 1,
      maxCount: 2,
      lifespan: hours(3),
    },
  });

  await leasing.releaseLease({
    id: (await acquire(scene, "released", board(1))).id,
    state: "free",
  });
  await leasing.revokeLease({
    id: (await acquire(scene, "revoked", board(1))).id,
    reason: "stuck",
  });
  await acquire(scene, "expired", board(2), { ttl: { seconds: 1 } });

  const held = await acquire(
    scene,
    "holder",
    { type: "rig" },
    { priority: 5, returnState: "free" },
  );
  await leasing.updateLease({ id: held.id, resource: "rig-1", userData: { job: "42" } });
  await queue(scene, "waiter", { type: "rig" });
  const impatient = acquire(scene, "timed-out", { type: "rig" }, { waitTimeout: { nanos: 1e8 } });
  await expect(impatient).rejects.toThrow("timed out");
  await until(() => leasing.listLeases({ owner: "expired" }), { leases: [] });

  const pair = { type: "board", selector: "arch=arm64", count: 2 };
  const charged = await acquire(scene, "charged", pair, { namespace: "team-a" });
  await leasing.revokeLease({ id: charged.id, notice: hours(1), reason: "needed back" });
  await queue(scene, "over-quota", { type: "board" }, { namespace: "team-a" });
  await acquire(scene, "on-node", { type: "gpu-node", name: "gpu-1" }, { namespace: "team-a" });
  await acquire(scene, "in-the-way", { type: "gpu-node", name: "gpu-2" });
  await scene.boskos("/acquire", { type: "project", state: "free", dest: "busy", owner: "boskos" });

  const request = { owner: "replayed", clauses: [{ type: "runner" }], requestId: "first-runner" };
  const question = { service: "leasing", method: "acquireLease", request, take: 1 };
  scene.replays.push({ ...question, answer: await ask(scene.paddock, question) });

  const resources = async () =>
    Object.fromEntries((await leasing.listResources({})).resources.map((one) => [one.type, one]));
  await until(resources, {
    broken: { state: "quarantined" },
    flaky: { failure: { attempts: 1 } },
    cluster: { state: "free" },
  });
}
