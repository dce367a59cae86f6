import { expect } from "vitest";
import { create, hours, pod, replayable, type Scene, until } from "./scene.ts";

const SEATS = "example.com/seats";

export async function fillQuota(scene: Scene): Promise<void> {
  const { quota } = scene.paddock;
  await quota.setQuota({
    namespace: "org",
    name: "quota",
    hard: { cpu: "4", configmaps: "9", [SEATS]: "3" },
  });
  for (const name of ["team-a", "team-b"]) await quota.createNamespace({ name, parent: "org" });
  await create(scene.kube, { apiVersion: "v1", kind: "Namespace", metadata: { name: "lab" } });
  await until(() => quota.getUsage({ namespace: "lab" }), {});
  await quota.moveNamespace({ name: "lab", parent: "team-b" });
  const hard = { "leases.paddock.dev/board": "2", "leases.paddock.dev/gpu-node": "1" };
  await quota.setQuota({ namespace: "team-a", name: "quota", hard });
  await quota.setQuota({
    namespace: "team-b",
    name: "watched",
    hard: { pods: "0" },
    audit: true,
    scoping: {
      scopes: ["NotTerminating"],
      scopeSelector: [{ scopeName: "PriorityClass", operator: "NotIn", values: ["high"] }],
    },
  });
  const active = { state: "QUOTA_STATE_ACTIVE" };
  await until(() => quota.listQuotas({}), { quotas: [active, active, active] });

  await create(scene.kube, pod("team-a", "web", "1", { nodeName: "cpu-8" }));
  await create(scene.kube, pod("team-b", "audited", "500m", { nodeName: "cpu-8" }));
  await expect(create(scene.kube, pod("team-a", "big", "9"))).rejects.toThrow("exceeded");
  // Admitted, and then refused for its name: what stays is a reservation.
  await expect(create(scene.kube, pod("team-a", "web", "2"))).rejects.toThrow("already exists");
  const settings = { namespace: "team-a", name: "settings" };
  // It is refused until the controller manager has counted the namespace.
  await until(
    () => create(scene.kube, { apiVersion: "v1", kind: "ConfigMap", metadata: settings }),
    {},
  );

  const claims = [
    { name: "licence", namespace: "team-a", amounts: { [SEATS]: "2" } },
    { name: "trial", namespace: "team-b", amounts: { [SEATS]: "1" }, ttl: hours(1) },
  ];
  const { results } = await replayable(scene, "quota", "putClaims", { claims });
  expect(results).toMatchObject([{ granted: true }, { granted: true }]);
}
