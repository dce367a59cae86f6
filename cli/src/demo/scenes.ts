import type { HeldLease, Notice } from "@paddock/client";
import { unlessMissing } from "@paddock/client/calls";
import type { Stage } from "./stage.ts";

export const TYPE = "gpu-node";
export const POOL = "gpu";
/** The least that the sample's rules allow. */
const SIZE = 3;

export async function leaseWithinQuota(stage: Stage): Promise<HeldLease> {
  const { narrator, paddock } = stage;
  await narrator.scene("Two teams share a pool of GPU nodes. Team A's quota is two of them.");
  await narrator.check(`the pool has ${SIZE} nodes, all free to lease`, async () => {
    const { status } = await paddock.leasing.getTypeStatus({ type: TYPE });
    return status?.total === SIZE && status.states.free === SIZE && status.unavailable === 0;
  });
  narrator.command(`paddock lease acquire ${TYPE} --namespace team-a   # three times`);
  const ask = (owner: string) => stage.ask({ type: TYPE, namespace: "team-a", owner });
  const [ann, amir] = [ask("ann"), ask("amir")];
  const held = await narrator.check("Ann has a node", () => ann.granted());
  const second = await narrator.check("Amir has another", () => amir.granted());
  await narrator.check("Ann's node is tainted, and her lease has the toleration", async () => {
    const { node } = await paddock.capacity.getNode({ name: nameOf(held) });
    return node?.taints.some(
      ({ key, value }) => key === held.toleration?.key && value === held.toleration.value,
    );
  });
  const ava = ask("ava");
  await narrator.check(
    "Ava waits for quota, though a node is free",
    () => ava.waitsFor() === "QUOTA_EXCEEDED",
  );
  const [waiting] = (await paddock.leasing.listLeases({ owner: "ava" })).leases;
  await stage.why(`lease/${waiting?.id}`);

  await narrator.scene("Amir finishes.");
  await second.release();
  const third = await narrator.check("Ava is granted a node at once", () => ava.granted());
  await third.release();
  return held;
}

export async function growForQueue(stage: Stage): Promise<void> {
  const { narrator, paddock } = stage;
  await narrator.scene(
    `Team B needs ${SIZE} nodes together, and Ann still holds one of the ${SIZE}.`,
  );
  narrator.command(`paddock lease acquire ${TYPE} --count ${SIZE} --namespace team-b`);
  const bo = stage.ask({ type: TYPE, count: SIZE, namespace: "team-b", owner: "bo" });
  await narrator.check(
    "the queue makes the pool grow by one node",
    async () => (await sizeOf(stage)) === SIZE + 1,
  );
  const lease = await narrator.check(`it boots, and Bo has all ${SIZE}`, () => bo.granted());
  await narrator.check("the organisation is charged for both teams' nodes", async () => {
    const { namespace } = await paddock.quota.getUsage({ namespace: "org" });
    return namespace?.allowances.some(
      ({ resource, used }) => resource.endsWith(`/${TYPE}`) && used === String(SIZE + 1),
    );
  });
  await lease.release();
}

export async function rollRoundLease(stage: Stage, held: HeldLease): Promise<void> {
  const { narrator, paddock } = stage;
  const { maintenance } = paddock;
  const leased = nameOf(held);
  await narrator.scene("An operator upgrades every GPU node's driver, one node at a time.");
  const selector = `karpenter.sh/nodepool=${POOL}`;
  narrator.command(
    `paddock maintenance request -l ${selector} --reason "driver 580" --exec ./upgrade.sh`,
  );
  const { request } = await maintenance.requestMaintenance({
    selector,
    reason: "driver 580",
    owner: "demo",
  });
  const id = request?.id ?? "";
  stage.atEnd(() => maintenance.cancelRequest({ id }));

  const upgraded: string[] = [];
  let notice: Notice | undefined;
  held.onNotice((wanted) => (notice = wanted));
  const stop = new AbortController();
  stage.atEnd(async () => stop.abort());
  // If it fails, the checks below do too.
  void maintenance
    .workOn(id, (node) => void upgraded.push(node), { signal: stop.signal })
    .catch(() => undefined);

  const others = (request?.progress?.total ?? 0) - 1;
  await narrator.check(
    `the ${others} idle nodes go first`,
    () => upgraded.length === others && !upgraded.includes(leased),
  );
  await narrator.check("Ann gets notice, and keeps her node", async () => {
    const { node } = await maintenance.explainNode({ name: leased });
    return notice?.resource === leased && !held.signal.aborted && node?.cordoned === false;
  });
  await stage.why(`node/${leased}`);

  await narrator.scene("Ann finishes.");
  await held.release();
  await narrator.check("her node is upgraded last, and the rollout succeeds", async () => {
    const { request: ended } = await maintenance.getRequest({ id });
    return ended?.state === "REQUEST_STATE_SUCCEEDED" && upgraded.at(-1) === leased;
  });
}

export async function scratchNamespace(stage: Stage): Promise<void> {
  const { narrator, paddock } = stage;
  await narrator.scene("A test job wants a namespace of its own, which a graph run makes for it.");
  narrator.command("paddock lease run scratch-namespace -- ./e2e.sh");
  const job = stage.ask({ type: "scratch-namespace", owner: "e2e" });
  const lease = await narrator.check("it is granted one", () => job.granted());
  const namespace = nameOf(lease);
  const exists = async (): Promise<boolean> =>
    (await unlessMissing(paddock.quota.getUsage({ namespace }))) !== undefined;
  await narrator.check("the cluster has that namespace", exists);
  await lease.release("dirty");
  await narrator.check("once released, the namespace is deleted", async () => !(await exists()));
}

export async function shrinkBack(stage: Stage): Promise<void> {
  const { narrator, paddock } = stage;
  await narrator.scene("Nobody waits any more.");
  await narrator.check(
    `after its cool-down the pool shrinks to ${SIZE} nodes`,
    async () => (await sizeOf(stage)) === SIZE,
  );
  await narrator.check("nothing is left charged, pinned or claimed", async () => {
    const lists = await Promise.all(
      [paddock.quota, paddock.capacity, paddock.leasing].map((service) => service.listClaims()),
    );
    return lists.every(({ claims }) => claims.length === 0);
  });
}

function nameOf({ resources }: HeldLease): string {
  return resources[0]?.name ?? "";
}

async function sizeOf({ paddock }: Stage): Promise<number | undefined> {
  return (await paddock.capacity.getPool({ name: POOL })).pool?.size;
}
