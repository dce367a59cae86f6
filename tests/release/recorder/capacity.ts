import { expect } from "vitest";
import { hours, replayable, type Scene } from "./scene.ts";

export async function fillCapacity(scene: Scene): Promise<void> {
  const { capacity } = scene.paddock;
  const resources = { cpu: "8", memory: "32Gi" };
  await replayable(scene, "capacity", "putMachineType", {
    machineType: { name: "standard-8", resources, labels: { family: "standard" } },
  });
  await capacity.createPool({
    pool: {
      name: "cpu",
      selector: "karpenter.sh/nodepool=cpu",
      shape: {
        resources,
        labels: { "karpenter.sh/nodepool": "cpu" },
        taints: [{ key: "spot", value: "yes", effect: "PreferNoSchedule" }],
      },
      machineTypes: ["standard-8"],
      rules: {
        minSize: 1,
        maxSize: 12,
        minIdle: 1,
        maxIdle: 9,
        minScaleUpStep: 2,
        autoScaling: false,
      },
      headroom: { chunk: { cpu: "2" }, chunks: 1, percent: 12.5 },
      target: { apiVersion: "apps/v1", kind: "Deployment", namespace: "default", name: "cpu" },
      bootstrapTimeout: hours(1),
      coolDown: hours(2),
      includeKubeletBackend: true,
    },
  });
  const lost = { apiVersion: "apps/v1", kind: "Deployment", namespace: "default", name: "lost" };
  await capacity.createPool({ pool: { name: "lost", shape: { resources }, target: lost } });
  await capacity.putReservation({
    reservation: { pool: "cpu", name: "databases", resources: { cpu: "1" }, count: 2 },
  });
  await capacity.resizePool({ name: "cpu", size: 9 });

  const demands = [
    { pool: "cpu", count: 1, resources: { cpu: "500m" }, ref: "job/1" },
    { pool: "lost", count: 2, wholeNodes: true, ref: "job/2" },
  ];
  const claims = demands.map((demand) => ({ name: demand.ref, demand, ttl: hours(1) }));
  const { results } = await replayable(scene, "capacity", "putClaims", { claims });
  expect(results).toMatchObject([{ granted: true }, { granted: true }]);
}
