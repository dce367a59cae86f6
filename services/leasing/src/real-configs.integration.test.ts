import { sharedFile } from "@paddock/testing";
import { expect, test } from "vitest";
import { startLeasing } from "./testing/harness.ts";

const CONFIGS = [
  { file: "kubernetes-test-infra.yaml", types: 9, named: 311, dynamicTypes: 0, made: 0 },
  { file: "openshift-release.yaml", types: 22, named: 603, dynamicTypes: 8, made: 1115 },
  { file: "istio-test-infra.yaml", types: 4, named: 13, dynamicTypes: 2, made: 9 },
  { file: "knative-infra-manifests.yaml", types: 1, named: 99, dynamicTypes: 0, made: 0 },
];

for (const { file, ...wanted } of CONFIGS) {
  const leasingConfig = sharedFile(`leasing/data/${file}`);

  test.skipIf(!leasingConfig)(
    `${file} is served whole, and a restart changes nothing`,
    async () => {
      const server = await startLeasing(undefined, { flags: { leasingConfig } });
      const before = await server.rpc.listTypeStatuses({});
      const ofKind = (dynamic) => before.statuses.filter((status) => status.dynamic === dynamic);
      const total = (statuses) => statuses.reduce((sum, status) => sum + status.total, 0);
      expect({
        types: before.statuses.length,
        named: total(ofKind(false)),
        dynamicTypes: ofKind(true).length,
        made: total(ofKind(true)),
      }).toEqual(wanted);

      await server.restart();
      expect(await server.rpc.listTypeStatuses({})).toEqual(before);
      for (const { type, states } of before.statuses) {
        const [state] = Object.keys(states);
        expect((await server.boskos.acquire(type, "ann", { state })).status, type).toBe(200);
      }
    },
  );
}
