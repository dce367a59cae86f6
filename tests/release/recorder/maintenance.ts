import { hours, manifests, replayable, type Scene, unready, until } from "./scene.ts";

export async function fillMaintenance(scene: Scene): Promise<void> {
  const { maintenance } = scene.paddock;
  const reaches = (request: string, phase: string) =>
    until(() => maintenance.listHolds({ request }), { holds: [{ phase: `HOLD_PHASE_${phase}` }] });
  const request = async (node: string, reason: string, phase: string, rest = {}) => {
    const asked = await maintenance.requestMaintenance({ nodes: [node], reason, ...rest });
    await reaches(asked.request!.id, phase);
    return asked.request!.id;
  };

  await maintenance.putBudget({
    budget: { name: "cpu", selector: "karpenter.sh/nodepool=cpu", maxUnavailable: "75%" },
  });

  const finished = await request("cpu-1", "finished", "DRAINED");
  await maintenance.completeNodes({ nodes: ["cpu-1"], request: finished });
  await reaches(finished, "SUCCEEDED");

  const cancelled = await request("cpu-1", "cancelled", "QUEUED", { needsApproval: true });
  await maintenance.cancelRequest({ id: cancelled });

  const assigned = await request("cpu-2", "assigned", "QUEUED", {
    needsApproval: true,
    owner: "firmware",
    drain: { timeout: hours(1), gracePeriod: { seconds: 30 }, allowPending: true },
  });
  await scene.connectAs("erin").maintenance.approveRequest({ id: assigned });
  await reaches(assigned, "DRAINED");
  await maintenance.assignNodes({
    request: assigned,
    nodes: ["cpu-2"],
    worker: "w1",
    ttl: hours(1),
  });

  const failed = await request("cpu-3", "failed", "DRAINED");
  await maintenance.completeNodes({ nodes: ["cpu-3"], request: failed, failure: "no boot" });
  await reaches(failed, "QUARANTINED");

  const [run, verify] = ["flash", "check"].map((name) =>
    manifests(unready(`${name}-\${paddock.name}`)),
  );
  await request("cpu-4", "with bundles", "DRAINED", {
    work: { run, verify, namespace: "default" },
  });
  await until(() => scene.kube.get({ ...CONFIG_MAP, name: "flash-cpu-4" }), {});

  await request("gpu-2", "behind a lease", "WAITING", { drain: { revokeAfter: hours(4) } });
  await until(() => scene.paddock.leasing.listLeases({ owner: "in-the-way" }), {
    leases: [{ notice: { resource: "gpu-2" } }],
  });

  const labels = { "cloud.sap/maintenance-profile": "reboot", reboot: "needed" };
  await scene.kube.patch(
    { apiVersion: "v1", kind: "Node", name: "cpu-5" },
    { metadata: { labels } },
  );
  await until(() => maintenance.explainNode({ name: "cpu-5" }), {
    node: { state: "NODE_STATE_IN_MAINTENANCE", cordoned: true },
  });

  await replayable(scene, "maintenance", "requestMaintenance", {
    selector: "topology.kubernetes.io/zone=west",
    reason: "not approved",
    needsApproval: true,
    rollout: { maxUnavailable: "2", canary: 1, growth: 1.5, soak: hours(1), maxFailures: 1 },
  });
}

const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap", namespace: "default" };
